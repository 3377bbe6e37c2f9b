"""`train`: from datasets to a run."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from virtualdome.errors import InputError, unknown
from virtualdome_trainer.config import configure
from virtualdome_trainer.data import read_examples
from virtualdome_trainer.loop import fit
from virtualdome_trainer.runs import CHECKPOINT, FORMAT, Run, begin_run, read_checkpoint, read_run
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
    if model not in TASKS:
        raise InputError("train", unknown("model", model, TASKS))
    config = configure(preset or ("gpu" if torch.cuda.is_available() else "cpu"), overrides or {})
    examples = read_examples(data)
    run = Run(FORMAT, model, config, examples.classes, examples.atlas, examples.verify(), examples.name)
    fresh = not (out / CHECKPOINT).exists()
    torch.manual_seed(config.seed)
    task = TASKS[model](run, pretrained=config.pretrained and fresh and init is None)
    if fresh and init:
        _initialise(task, init)
    begin_run(out, run)
    fit(task, examples, out)
    return run


def _initialise(task: Task, source: Path) -> None:
    """Take every weight of the run `source` that has a place of its shape."""
    if (backbone := read_run(source).config.backbone) != task.run.config.backbone:
        raise InputError(source, f"has the backbone {backbone}, not {task.run.config.backbone}; use the same preset")
    networks = torch.nn.ModuleDict(task.networks)
    shapes = {name: value.shape for name, value in networks.state_dict().items()}
    weights = read_checkpoint(source, "weights")
    networks.load_state_dict(
        {name: value for name, value in weights.items() if shapes.get(name) == value.shape}, strict=False
    )
