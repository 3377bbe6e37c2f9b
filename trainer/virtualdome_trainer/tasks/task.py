"""What a model gives the training loop."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from virtualdome.arrays import Array
from virtualdome_trainer.data import Example
from virtualdome_trainer.runs import Run


class Task(ABC):
    """Networks, each with an optimiser of the same name, and the losses that train them."""

    networks: dict[str, nn.Module]

    def __init__(self, run: Run, pretrained: bool) -> None:
        self.run = run

    @staticmethod
    @abstractmethod
    def draw(run: Run, example: Example, rng: np.random.Generator) -> dict[str, Array]:
        """One augmented item of a batch."""

    @abstractmethod
    def losses(self, batch: dict[str, Tensor]) -> Iterator[tuple[str, Tensor]]:
        """Each network's name and loss. The loop steps that network before it asks for the next, as a GAN needs."""

    @abstractmethod
    def predict(self, image: Tensor, size: tuple[int, int]) -> dict[str, Array]:
        """Label images of (height, width) `size`, by part name, from a (1, 3, h, w) image at the training scale."""

    def optimiser(self, name: str) -> torch.optim.Optimizer:
        config, parameters = self.run.config, dict(self.networks[name].named_parameters())
        groups = [
            {
                "params": [value for key, value in parameters.items() if key.startswith("backbone.") == old],
                "lr": config.rate * factor,
            }
            for old, factor in ((True, 1), (False, config.head_rate))
        ]
        if config.optimiser == "sgd":
            return torch.optim.SGD(groups, momentum=0.9, weight_decay=config.decay)
        return torch.optim.AdamW(groups, weight_decay=config.decay, fused=True)
