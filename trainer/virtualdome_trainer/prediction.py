"""`predict`: a trained run on images of any size."""

from pathlib import Path

import cv2
import torch
from tqdm import tqdm

from virtualdome.arrays import Array
from virtualdome.dataset import FORMAT, Dataset, Header, write_header
from virtualdome.errors import InputError
from virtualdome.files import fingerprint, listing, require_distinct_stems
from virtualdome.images import IMAGE_SUFFIXES, read_photo
from virtualdome.pictures import write_picture
from virtualdome_trainer.hardware import has_bfloat16
from virtualdome_trainer.runs import CHECKPOINT, read_checkpoint, read_run
from virtualdome_trainer.tasks import TASKS

LONGEST = 4096  # pixels; logits are never larger, and a larger image's labels are enlarged from them


class Predictor:
    def __init__(self, folder: Path | str) -> None:
        folder = Path(folder)
        self.run = read_run(folder)
        if self.run.model not in TASKS:
            raise InputError(folder, f"is a run of {self.run.model!r}, which this release does not know")
        self._task, self._device = (
            TASKS[self.run.model](self.run, pretrained=False),
            "cuda" if torch.cuda.is_available() else "cpu",
        )
        networks, weights = torch.nn.ModuleDict(self._task.networks), read_checkpoint(folder, "weights")
        if {name: value.shape for name, value in weights.items()} != {
            n: v.shape for n, v in networks.state_dict().items()
        }:
            raise InputError(folder / CHECKPOINT, "does not hold the model that run.json describes")
        networks.load_state_dict(weights)
        networks.to(self._device, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]

    def __call__(self, image: Array) -> dict[str, Array]:
        """Label images by part name, at the size of the (H, W, 3) sRGB `image`."""
        size = image.shape[:2]

        def scaled(factor: float) -> tuple[int, int]:
            height, width = (max(round(side * min(factor, LONGEST / max(size))), 1) for side in size)
            return height, width

        factor = self.run.short_side / min(size)
        small = cv2.resize(
            image, scaled(factor)[::-1], interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR
        )
        with torch.inference_mode(), torch.autocast(self._device, torch.bfloat16, enabled=has_bfloat16()):
            parts = self._task.predict(torch.from_numpy(small).to(self._device).permute(2, 0, 1)[None], scaled(1))
        return {
            name: cv2.resize(part, size[::-1], interpolation=cv2.INTER_NEAREST_EXACT) for name, part in parts.items()
        }


def predict(run: Path, images: Path, out: Path) -> int:
    """Write `<stem>.<part>.png` for an image or a folder of them, and return their number. Call it again to resume."""
    photos = listing(images, IMAGE_SUFFIXES) if images.is_dir() else [images]
    photos = [
        path for path in photos if path.name.endswith(".rgb.png")
    ] or photos  # An instant's folder has labels too.
    photos = [path for path in photos if not path.name.endswith(".semantic.png")]
    if not photos:
        raise InputError(images, f"holds no images ({', '.join(sorted(IMAGE_SUFFIXES))})")
    require_distinct_stems(photos)
    predictor = Predictor(run)
    header = Header(
        FORMAT, predictor.run.classes, inputs={"run": fingerprint(run / CHECKPOINT), "images": str(images.resolve())}
    )
    begun = Dataset(out).header if (out / "dataset.json").exists() else None
    if begun is None:
        if taken := [path for photo in photos if (path := out / f"{photo.stem}.semantic.png").exists()]:
            raise InputError(taken[0], "exists, and is not a prediction; choose another folder")
    elif begun.recipe or begun.classes != header.classes:
        raise InputError(out, "holds a dataset, or another model's classes; choose another folder")
    read_photo(photos[0])
    if begun != header:
        write_header(out, header)
    since = (out / "dataset.json").stat().st_mtime_ns
    for path in tqdm(photos, desc="predicting", unit="image", delay=1):
        done = out / f"{path.stem}.semantic.png"
        if not (done.exists() and done.stat().st_mtime_ns > max(since, path.stat().st_ctime_ns)):
            for name, part in predictor(read_photo(path)).items():
                write_picture(out / f"{path.stem}.{name}.png", part)
    return len(photos)
