"""A run's folder: run.json says what is trained, and checkpoint.safetensors holds how far it has come."""

from pathlib import Path
from typing import Literal

import msgspec
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from virtualdome.errors import InputError, reading
from virtualdome.files import read_text, replacing, require_empty
from virtualdome_trainer.config import Config

FORMAT = 1
CHECKPOINT = "checkpoint.safetensors"


class Layering(msgspec.Struct, frozen=True):
    """What gss and dss keep of their training data."""

    groups: dict[str, list[str]]
    input: Literal["depth", "rgb", "both"]
    size: tuple[int, int]  # width and height of the training frames
    open_background: bool  # whether it is absent anywhere
    shares: list[float]  # of each class in the visible labels
    depths: tuple[float, float] | None  # metres; nearly every training image's median depth lies between
    seen: dict[str, int]  # how many of the first instants of each series it was trained on


class Run(msgspec.Struct, frozen=True):
    format: int
    model: str
    config: Config
    classes: list[str]
    atlas: str | None
    short_side: int  # of the training images; others are scaled to it for prediction
    data: str  # a digest of the training data
    layering: Layering | None = None


def read_run(folder: Path) -> Run:
    path = folder / "run.json"
    with reading(path):
        run = msgspec.json.decode(read_text(path, limit_mb=4), type=Run)
    if run.format > FORMAT:
        raise InputError(path, f"has format {run.format}, and this release reads up to {FORMAT}; upgrade it")
    return run


def begin_run(folder: Path, run: Run) -> None:
    """Start a run, or confirm that `folder` holds this one. Only its number of steps may change."""
    if (folder / CHECKPOINT).exists():
        old, new = (msgspec.to_builtins(own) | msgspec.to_builtins(own.config) for own in (read_run(folder), run))
        if changed := [key for key in new if key not in ("config", "steps") and old[key] != new[key]]:
            raise InputError(
                folder,
                f"was begun with different {', '.join(changed)}; choose another folder, with --init to build on it",
            )
    elif (folder / "run.json").exists():
        read_run(folder)
    else:
        require_empty(folder, "training run", besides=("run.json",))
    with reading(folder), replacing(folder / "run.json") as scratch:
        scratch.write_bytes(msgspec.json.format(msgspec.json.encode(run)))


def write_checkpoint(folder: Path, sections: dict[str, dict[str, Tensor]]) -> None:
    tensors = {
        f"{section}/{name}": value.contiguous() for section, own in sections.items() for name, value in own.items()
    }
    with replacing(folder / CHECKPOINT) as scratch:
        save_file(tensors, scratch)


def read_checkpoint(folder: Path, section: str) -> dict[str, Tensor]:
    path, prefix = folder / CHECKPOINT, f"{section}/"
    with reading(path):
        path.stat()
        try:
            with safe_open(path, "pt") as file:
                names = [name for name in list(file.keys()) if name.startswith(prefix)]
                return {name.removeprefix(prefix): file.get_tensor(name) for name in names}
        except SafetensorError as error:
            raise ValueError(f"not a checkpoint, or truncated ({error})") from error
