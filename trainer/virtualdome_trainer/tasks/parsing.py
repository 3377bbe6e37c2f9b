"""Human parsing with PSPNet (PanoSynth, section 3.2)."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from virtualdome.arrays import Array
from virtualdome.classes import UNKNOWN
from virtualdome_trainer.augmentation import crop, degrade
from virtualdome_trainer.data import Example
from virtualdome_trainer.models.pspnet import PSPNet, resize
from virtualdome_trainer.runs import Run
from virtualdome_trainer.tasks.task import Task


class Parsing(Task):
    def __init__(self, run: Run, pretrained: bool) -> None:
        super().__init__(run, pretrained)
        self.networks = {"parser": PSPNet(len(run.classes), run.config, pretrained)}

    @staticmethod
    def draw(run: Run, example: Example, rng: np.random.Generator) -> dict[str, Array]:
        image, labels = example.read()
        low, high = np.multiply(run.config.zoom, run.short_side / min(labels.shape))
        image, labels = crop(image, labels, run.config.crop, (low, high), rng)
        return {"image": degrade(image, labels, run.classes, rng).transpose(2, 0, 1), "labels": labels}

    def losses(self, batch: dict[str, Tensor]) -> Iterator[tuple[str, Tensor]]:
        labels = batch["labels"].long()
        errors = [
            weight
            * functional.cross_entropy(
                resize(logits.float(), labels.shape[1:]), labels, ignore_index=UNKNOWN, reduction="sum"
            )
            for logits, weight in zip(self.networks["parser"](batch["image"]), (1, self.run.config.auxiliary))
        ]
        yield "parser", torch.stack(errors).sum() / (labels != UNKNOWN).sum().clamp(min=1)

    def predict(self, image: Tensor, size: tuple[int, int]) -> dict[str, Array]:
        logits = resize(self.networks["parser"](image)[0].float(), size)
        return {"semantic": logits[0].max(dim=0).indices.byte().cpu().numpy()}
