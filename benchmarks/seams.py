"""Whether a GSS run on real streets has learnt the seams of its pastes: `python benchmarks/seams.py RUN DATA`."""

import sys
from pathlib import Path

import numpy as np

from virtualdome_trainer.evaluation import Trial
from virtualdome_trainer.pasting import ROAD, SIDEWALK, Ground
from virtualdome_trainer.predictor import Predictor
from virtualdome_trainer.streets import MOBILE

predictor, rng = Predictor(sys.argv[1]), np.random.default_rng(0)
trial, found = Trial([predictor], Path(sys.argv[2])), {}
for example in trial.items:
    (photo, labels), frame = example.read(), trial.frame(example)
    # Each object's outline, filled with the ground of another photo, and with no blending at all.
    other, its = trial.items[rng.integers(len(trial.items))].read()
    ground = np.isin(labels, [ROAD, SIDEWALK])
    outline = MOBILE[frame.semantic] & ground & (its == labels)
    plain, seamed, pasted = (predictor(own) for own in (photo, np.where(outline[..., None], other, photo), frame.rgb))
    low = np.arange(len(labels))[:, None] > Ground.of(photo, labels).horizon + 0.1 * len(labels)
    for title, values in {
        "ground called an object, untouched": MOBILE[plain["semantic"][outline]],
        "ground called an object, inside a hard seam": MOBILE[seamed["semantic"][outline]],
        "pasted objects found": MOBILE[pasted["semantic"][MOBILE[frame.semantic] & ~MOBILE[labels]]],
        "real objects found": MOBILE[plain["semantic"][MOBILE[labels]]],
        "ground seen behind pasted objects' feet": np.isin(pasted["layer-background"], [ROAD, SIDEWALK])[
            MOBILE[frame.semantic] & ~MOBILE[labels] & low
        ],
        "ground seen behind real objects' feet": np.isin(plain["layer-background"], [ROAD, SIDEWALK])[
            MOBILE[labels] & low
        ],
    }.items():
        found.setdefault(title, []).append(values)
for title, values in found.items():
    print(f"{title}: {np.concatenate(values).mean():.1%}")
