"""`evaluate`: a run's scores on a labelled dataset."""

from collections import defaultdict
from pathlib import Path

import msgspec
import numpy as np
from tqdm import tqdm

from virtualdome.arrays import Array
from virtualdome.errors import InputError
from virtualdome.files import replacing
from virtualdome_trainer.data import read_examples
from virtualdome_trainer.metrics import class_iou, confusion, mean_iou_interval
from virtualdome_trainer.prediction import Predictor


class Scores(msgspec.Struct):
    data: str
    images: int
    is_training_data: bool
    mean_iou: float
    mean_iou_interval: tuple[float, float]  # 95%, bootstrapped over instants
    pixel_accuracy: float
    class_iou: dict[str, float]  # of the classes that occur in the truth

    def table(self) -> str:
        low, high = self.mean_iou_interval
        rows = [f"{'class':<16}IoU", *(f"{name:<16}{iou:.3f}" for name, iou in self.class_iou.items())]
        rows += [
            f"{'mean IoU':<16}{self.mean_iou:.3f}  (95%: {low:.3f} to {high:.3f})",
            f"{'pixel accuracy':<16}{self.pixel_accuracy:.3f}",
        ]
        return "\n".join(
            [*rows, f"on {self.images} images" + ", which the model was trained on" * self.is_training_data]
        )


def evaluate(run: Path, data: Path) -> Scores:
    """Also writes the scores to `run`/metrics.json."""
    predictor = Predictor(run)
    classes = predictor.run.classes
    examples = read_examples([data], classes)
    by_instant: dict[Path, Array] = defaultdict(lambda: np.zeros((len(classes),) * 2))
    for example in tqdm(examples.items, desc="evaluating", unit="image", delay=1):
        image, truth = example.read()
        by_instant[example.sample.folder] += confusion(truth, predictor(image)["semantic"], len(classes))
    matrices = np.array([matrix for matrix in by_instant.values() if matrix.any()])
    if not len(matrices):
        raise InputError(data, "has no labelled pixel")
    total = matrices.sum(axis=0)
    ious = class_iou(total)
    scores = Scores(
        data=str(data),
        images=len(examples.items),
        is_training_data=examples.name == predictor.run.data,
        mean_iou=float(np.nanmean(ious)),
        mean_iou_interval=mean_iou_interval(matrices),
        pixel_accuracy=float(total.trace() / total.sum()),
        class_iou={name: float(iou) for name, iou in zip(classes, ious) if np.isfinite(iou)},
    )
    with replacing(run / "metrics.json") as scratch:
        scratch.write_bytes(msgspec.json.format(msgspec.json.encode(scores)))
    return scores
