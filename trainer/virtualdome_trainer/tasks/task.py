"""What a model gives the training loop."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from virtualdome.arrays import Array
from virtualdome_trainer.config import PRESETS, Config
from virtualdome_trainer.data import Example, Examples
from virtualdome_trainer.runs import FORMAT, Run


class Task(ABC):
    """Networks, each with an optimiser of the same name, and the losses that train them."""

    networks: dict[str, nn.Module]
    presets: ClassVar[Mapping[str, Config]] = PRESETS
    finest: ClassVar[int] = 4096  # pixels; logits are never larger, and a larger image's labels are enlarged from them

    def __init__(self, run: Run, pretrained: bool) -> None:
        self.run = run

    @staticmethod
    def survey(model: str, config: Config, examples: Examples) -> tuple[Run, list[Example]]:
        """Read everything once, so that a bad file is reported before training. Also returns what to train on."""
        side = int(np.median(examples.each(lambda example: min(example.read()[1].shape))))
        return Run(FORMAT, model, config, examples.classes, examples.atlas, side, examples.name), examples.items

    @staticmethod
    @abstractmethod
    def draw(run: Run, example: Example, rng: np.random.Generator) -> dict[str, Array]:
        """One augmented item of a batch."""

    @abstractmethod
    def losses(self, batch: dict[str, Tensor]) -> Iterator[tuple[str, Tensor]]:
        """Each network's name and loss. The loop steps that network before it asks for the next, as a GAN needs."""

    @abstractmethod
    def predict(self, image: Tensor, size: tuple[int, int]) -> dict[str, Array]:
        """Label images of (height, width) `size`, by part name, from a (1, C, h, w) image at the training scale."""

    def optimiser(self, name: str) -> torch.optim.Optimizer:
        config, parameters = self.run.config, dict(self.networks[name].named_parameters())
        groups = [
            {
                "params": [value for key, value in parameters.items() if ("backbone." in key) == old],
                "lr": config.rate * factor,
            }
            for old, factor in ((True, 1), (False, config.head_rate))
        ]
        if config.optimiser == "sgd":
            return torch.optim.SGD(groups, momentum=0.9, weight_decay=config.decay)
        return (torch.optim.Adam if config.optimiser == "adam" else torch.optim.AdamW)(
            groups, weight_decay=config.decay, fused=True
        )
