"""`predict`: a trained run on files."""

from pathlib import Path

import numpy as np
from tqdm import tqdm

from virtualdome.arrays import Array
from virtualdome.dataset import FORMAT, Dataset, Header, write_header
from virtualdome.errors import InputError
from virtualdome.files import fingerprint
from virtualdome.images import to_steps
from virtualdome.pictures import write_picture
from virtualdome_trainer.figures import layers_picture
from virtualdome_trainer.predictor import Predictor
from virtualdome_trainer.runs import CHECKPOINT, Run
from virtualdome_trainer.shots import Shot, find_shots, require_unit


def predict(run: Path, images: Path, out: Path, depth: Path | None = None, depth_unit: float | None = None) -> int:
    """Write `<stem>.<part>.png` for an image or a folder of them, and return their number. Call it again to resume."""
    predictor = Predictor(run)
    shots, layering = find_shots(images, predictor.input, depth, depth_unit), predictor.run.layering
    shots[0].read()
    if layering and layering.depths and predictor.input != "rgb":
        require_unit(shots, layering.depths)
    inputs = {"run": fingerprint(run / CHECKPOINT), "images": str(images.resolve())}
    inputs |= {key: str(value) for key, value in (("depth", depth and depth.resolve()), ("unit", depth_unit)) if value}
    unit = _depth_unit(predictor.run)
    _begin(out, Header(FORMAT, predictor.run.classes, layering.groups if layering else {}, unit, inputs=inputs), shots)
    since = (out / "dataset.json").stat().st_mtime_ns
    for shot in tqdm(shots, desc="predicting", unit="image", delay=1):
        stem = shot.paths[0].stem
        done = out / f"{stem}.semantic.png"
        if not (
            done.exists() and done.stat().st_mtime_ns > max(since, *(own.stat().st_ctime_ns for own in shot.paths))
        ):
            given = shot.read()
            parts = predictor(*given)
            if layering:
                parts["layers"] = layers_picture([("", *given, parts)], predictor.run.classes, list(layering.groups))
            for name in sorted(parts, key=lambda name: name == "semantic"):  # It comes last, and marks the rest done.
                write_picture(out / f"{stem}.{name}.png", _stored(parts[name], unit))
    return len(shots)


def _depth_unit(run: Run) -> float | None:
    """Of the layers' depths: a millimetre, unless the training scenes were too large for that."""
    if not (run.config.layer_depth and run.layering and run.layering.depths):
        return None
    return float(np.ceil(8 * run.layering.depths[1] / 65.535)) / 1000


def _stored(part: Array, unit: float | None) -> Array:
    return part if part.dtype == np.uint8 or unit is None else to_steps(part, unit)


def _begin(out: Path, header: Header, shots: list[Shot]) -> None:
    begun = Dataset(out).header if (out / "dataset.json").exists() else None
    if begun is None:
        parts = ["semantic", *(f"{kind}-{group}" for group in header.groups for kind in ("layer", "depth"))]
        paths = (
            out / f"{shot.paths[0].stem}.{part}.png"
            for shot in shots
            for part in parts + ["layers"] * bool(header.groups)
        )
        if taken := next(filter(Path.exists, paths), None):
            raise InputError(taken, "exists, and is not a prediction; choose another folder")
    elif begun.recipe or begun.atlas or (begun.classes, begun.groups) != (header.classes, header.groups):
        raise InputError(out, "holds a dataset, or another model's classes; choose another folder")
    if begun != header:
        write_header(out, header)
