"""A trained run, as a function of an image of any size."""

from pathlib import Path

import cv2
import numpy as np
import torch

from virtualdome.arrays import Array
from virtualdome.errors import InputError
from virtualdome_trainer.frames import scaling, warped_depth
from virtualdome_trainer.hardware import has_bfloat16, keep_freed_memory
from virtualdome_trainer.runs import CHECKPOINT, read_checkpoint, read_run
from virtualdome_trainer.tasks import TASKS

LONGEST = 4096  # pixels; the network's input is never larger


class Predictor:
    def __init__(self, folder: Path | str) -> None:
        self.folder = folder = Path(folder)
        self.run = read_run(folder)
        if self.run.model not in TASKS:
            raise InputError(folder, f"is a run of {self.run.model!r}, which this release does not know")
        self.task = TASKS[self.run.model](self.run, pretrained=False)
        self.input = self.run.layering.input if self.run.layering else "rgb"
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        networks, weights = torch.nn.ModuleDict(self.task.networks), read_checkpoint(folder, "weights")
        if {name: value.shape for name, value in weights.items()} != {
            n: v.shape for n, v in networks.state_dict().items()
        }:
            raise InputError(folder / CHECKPOINT, "does not hold the model that run.json describes")
        networks.load_state_dict(weights)
        networks.to(self._device, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
        keep_freed_memory()

    def __call__(self, image: Array | None, depth: Array | None = None) -> dict[str, Array]:
        """Images by part name, at the size of the (H, W, 3) sRGB `image` or of the (H, W) `depth` in metres."""
        given = [own for own, unused in ((image, "depth"), (depth, "rgb")) if self.input != unused]
        inputs = [own for own in given if own is not None]
        if len(inputs) < len(given) or len({own.shape[:2] for own in inputs}) > 1:
            raise InputError(self.folder, f"takes {self.input.replace('both', 'rgb and depth of one size')} as input")
        size = inputs[0].shape[:2]

        def scaled(factor: float, longest: int) -> tuple[int, int]:
            height, width = (max(round(side * min(factor, longest / max(size))), 1) for side in size)
            return height, width

        small = np.dstack([_resized(own, scaled(self.run.short_side / min(size), LONGEST)[::-1]) for own in inputs])
        with torch.inference_mode(), torch.autocast(self._device, torch.bfloat16, enabled=has_bfloat16()):
            tensor = torch.from_numpy(small).to(self._device).permute(2, 0, 1)[None]
            parts = self.task.predict(tensor, scaled(1, self.task.finest))
        return {
            name: cv2.resize(part, size[::-1], interpolation=cv2.INTER_NEAREST_EXACT) for name, part in parts.items()
        }


def _resized(image: Array, size: tuple[int, ...]) -> Array:
    width, height = size
    if image.ndim == 2:
        return warped_depth(image.astype(np.float32), scaling(np.divide(size, image.shape[::-1])), (width, height))
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if height < len(image) else cv2.INTER_LINEAR)
