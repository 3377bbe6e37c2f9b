"""`train`: from datasets to a run."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from virtualdome.errors import InputError, reading, unknown
from virtualdome_trainer.config import LAYERED_KEYS, LAYERED_PRESETS, Config, overridden
from virtualdome_trainer.data import read_examples
from virtualdome_trainer.loop import fit
from virtualdome_trainer.runs import CHECKPOINT, Run, begin_run, read_checkpoint, read_run
from virtualdome_trainer.tasks import TASKS, Task


def train(
    model: str,
    data: Sequence[Path],
    out: Path,
    preset: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    init: Path | None = None,
) -> Run:
    """Train, or resume the run in `out`."""
    config = settings_of(model, preset, overrides or {})
    run, examples = TASKS[model].survey(model, config, read_examples(data))
    fresh = not (out / CHECKPOINT).exists()
    torch.manual_seed(config.seed)
    task = TASKS[model](run, pretrained=config.pretrained and fresh and init is None)
    if fresh and init:
        _initialise(task, init)
    begin_run(out, run)
    fit(task, examples, out)
    return run


def settings_of(model: str, preset: str | None, overrides: Mapping[str, Any], source: Path | None = None) -> Config:
    """Errors name the file `source`, or else the option."""
    if model not in TASKS:
        raise InputError("train", unknown("model", model, TASKS))
    presets, preset = TASKS[model].presets, preset or ("gpu" if torch.cuda.is_available() else "cpu")
    if preset not in presets:
        raise InputError(source or "--preset", unknown("preset", preset, presets))
    with reading(source or "--set"):
        if presets is not LAYERED_PRESETS and (idle := [key for key in overrides if key in LAYERED_KEYS]):
            raise ValueError(f"{idle[0]} is a setting of gss and dss, and not of {model}")
        return overridden(presets[preset], overrides)


def _initialise(task: Task, source: Path) -> None:
    """Take every weight of the run `source` that has a place of its shape."""
    old, new = read_run(source), task.run
    if bool(old.layering) != bool(new.layering):
        raise InputError(source, f"is a run of {old.model}, whose weights have no place in {new.model}")
    if old.layering and new.layering and old.model == "gss" and old.layering.groups != new.layering.groups:
        own = ", ".join(old.layering.groups)
        raise InputError(source, f"has the groups {own}, which are not the data's or have other classes")
    unet = old.layering and old.config.network == "unet"
    for key in ["network", "channels"] * bool(old.layering) + ["backbone"] * (not unet):
        if (had := getattr(old.config, key)) != (has := getattr(new.config, key)):
            raise InputError(source, f"has the {key} {had}, not {has}; use the same preset and settings")
    networks = torch.nn.ModuleDict(task.networks)
    shapes = {name: value.shape for name, value in networks.state_dict().items()}
    weights = read_checkpoint(source, "weights")
    networks.load_state_dict(
        {name: value for name, value in weights.items() if shapes.get(name) == value.shape}, strict=False
    )
