"""`evaluate`: a run's scores on labelled data."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

import msgspec
import numpy as np
from tqdm import tqdm

from virtualdome.errors import InputError
from virtualdome.files import replacing
from virtualdome_trainer.data import Example, Examples, read_examples
from virtualdome_trainer.filling import filled_layers
from virtualdome_trainer.frames import Frame
from virtualdome_trainer.layer_metrics import Tally, depth_sums
from virtualdome_trainer.layering import (
    SAMPLED,
    STATED_SLACK,
    groups_of,
    median_depth,
    read_frame,
    require_depths,
)
from virtualdome_trainer.metrics import confusion, measure
from virtualdome_trainer.predictor import Predictor
from virtualdome_trainer.runs import Layering
from virtualdome_trainer.scores import LayerScores, Scores
from virtualdome_trainer.tasks.layers import Layered

BLOCKS = 300  # of consecutive instants, for the bootstrap


def evaluate(run: Path, data: Path, baseline: Path | None = None) -> Scores:
    """Also writes the scores to `run`/metrics.json. A layered run is compared with the `baseline`, if there is one."""
    predictor = Predictor(run)
    if predictor.run.layering:
        scores: Scores = _layer_scores(
            Trial([predictor] if baseline is None else [Predictor(baseline), predictor], data)
        )
    elif baseline:
        raise InputError("--baseline", "is for runs of gss and dss")
    else:
        scores = _visible_scores(predictor, data)
    with replacing(run / "metrics.json") as scratch:
        scratch.write_bytes(msgspec.json.format(msgspec.json.encode(scores)))
    return scores


class Trial:
    """Layered runs, and the frames of the instants that none of them was trained on; or if there are none, of all."""

    def __init__(self, predictors: Sequence[Predictor], data: Path) -> None:
        self.predictors, self.run = predictors, predictors[-1].run
        for own in predictors:
            if not own.run.layering:
                raise InputError(own.folder, f"is a run of {own.run.model}, which has no layers")
            if (own.run.classes, own.run.layering.groups) != (
                self.run.classes,
                cast(Layering, self.run.layering).groups,
            ):
                raise InputError(own.folder, f"has other classes or groups than {predictors[-1].folder}")
        layerings = [cast(Layering, own.run.layering) for own in predictors]
        self.examples: Examples = read_examples([data], self.run.classes, "val")
        self.groups, origin = list(groups_of(self.examples, layerings[-1].groups)), self.examples.origins[0]
        seen = max(own.seen.get(origin.series, 0) for own in layerings)
        self.unseen = [own for own in self.examples.items if own.instant >= seen]
        self.items = self.unseen or self.examples.items
        self._inputs = layerings[0].input if len({own.input for own in layerings}) == 1 else "both"
        self._depths = self.run.config.layer_depth > 0 and origin.header.has_layer_depths
        self.examples.gather_cutouts()
        frames = map(self.frame, self.items[:: len(self.items) // SAMPLED + 1])
        medians = [median_depth(own.depth) for own in frames if own.depth is not None]
        for usual in (own.depths for own in layerings if own.depths and own.input != "rgb"):
            require_depths(medians, usual, STATED_SLACK, data, "check depth_unit in its dataset.json")

    def frame(self, example: Example) -> Frame:
        """A photo is always given the same pasted objects."""
        return read_frame(example, self.groups, self._inputs, self._depths, np.random.default_rng([7, example.instant]))


def _layer_scores(trial: Trial) -> LayerScores:
    """The fill starts from the visible labels of the first run, which is the baseline if there is one."""
    models = [own.run.model.upper() for own in trial.predictors]
    names = [*models, "fill"] if len(set(models)) == len(models) else ["baseline", models[-1], "fill"]
    members, blocks = cast(Layered, trial.predictors[-1].task).grouping.members, _blocks(trial.items)
    tallies = [Tally(trial.run.classes, trial.groups, members, max(blocks) + 1) for _ in names]
    sums = np.zeros(4)
    for example, block in zip(tqdm(trial.items, desc="evaluating", unit="image", delay=1), blocks):
        frame = trial.frame(example)
        found = [own(frame.rgb, frame.depth) for own in trial.predictors]
        guesses = [(own["semantic"], np.array([own[f"layer-{group}"] for group in trial.groups])) for own in found]
        for tally, guess in zip(tallies, [*guesses, (guesses[0][0], filled_layers(guesses[0][0], members))]):
            tally.add(block, frame, *guess)
        if frame.layer_depths is not None:
            sums += depth_sums(frame, guesses[-1][1], np.array([found[-1][f"depth-{group}"] for group in trial.groups]))
    methods, root = {name: tally.measures() for name, tally in zip(names, tallies)}, trial.examples.origins[0].root
    if "visible" not in methods["fill"]:
        raise InputError(root, "has no labelled pixel")
    return LayerScores(
        **msgspec.structs.asdict(methods[names[-2]]["visible"]),
        data=str(root),
        images=len(trial.items),
        is_training_data=not trial.unseen,
        instants=len({example.instant for example in trial.items}),
        left_out=len(trial.examples.items) - len(trial.items),
        methods=methods,
        hidden_depth_error=float(sums[0] / sums[1]) if sums[1] else None,
        right_order=float(sums[2] / sums[3]) if sums[3] else None,
    )


def _visible_scores(predictor: Predictor, data: Path) -> Scores:
    classes = predictor.run.classes
    examples = read_examples([data], classes, "val")
    blocks = _blocks(examples.items)
    matrices = np.zeros((max(blocks) + 1, len(classes), len(classes)))
    for example, block in zip(tqdm(examples.items, desc="evaluating", unit="image", delay=1), blocks):
        image, truth = example.read()
        matrices[block] += confusion(truth, predictor(image)["semantic"], len(classes))
    if not matrices.any():
        raise InputError(data, "has no labelled pixel")
    return Scores(
        **msgspec.structs.asdict(measure(matrices[matrices.any(axis=(1, 2))], classes)),
        data=str(data),
        images=len(examples.items),
        is_training_data=examples.name == predictor.run.data,
    )


def _blocks(examples: Sequence[Example]) -> list[int]:
    instants, ranks = np.unique([example.instant for example in examples], return_inverse=True)
    return (ranks * min(len(instants), BLOCKS) // len(instants)).tolist()
