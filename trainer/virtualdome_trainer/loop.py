"""The training loop that every model shares.

A step's batch and random numbers are functions of the seed and the step alone, so a resumed run is the same run.
"""

import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import torch
from accelerate import Accelerator
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from virtualdome.arrays import Array
from virtualdome.errors import JobError
from virtualdome_trainer.data import Example
from virtualdome_trainer.hardware import has_bfloat16, keep_freed_memory
from virtualdome_trainer.runs import CHECKPOINT, Run, read_checkpoint, write_checkpoint
from virtualdome_trainer.tasks.task import Task

SAVE_SECONDS, WARM_UP, POLY = 60, 0.03, 0.9


class Draws(Dataset[dict[str, Array]]):
    """An endless stream of augmented examples, in a new order on each pass."""

    def __init__(self, kind: type[Task], run: Run, examples: Sequence[Example]) -> None:
        self._kind, self._run, self._items = kind, run, examples

    def __getitem__(self, index: int) -> dict[str, Array]:
        seed, (epoch, place) = self._run.config.seed, divmod(index, len(self._items))
        example = self._items[_order(seed, epoch, len(self._items))[place]]
        return self._kind.draw(self._run, example, np.random.default_rng([seed, 1, index]))


@lru_cache(maxsize=2)
def _order(seed: int, epoch: int, count: int) -> Array:
    return np.random.default_rng([seed, 0, epoch]).permutation(count)


def fit(task: Task, examples: Sequence[Example], folder: Path) -> None:
    """Train to the configured step, from the folder's checkpoint if it has one."""
    config = task.run.config
    keep_freed_memory()
    accelerator = Accelerator(mixed_precision="bf16" if has_bfloat16() else "no", cpu=not torch.cuda.is_available())
    networks = torch.nn.ModuleDict(task.networks).to(accelerator.device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimisers = {name: task.optimiser(name) for name in task.networks}
    start = _restore(folder, networks, optimisers) if (folder / CHECKPOINT).exists() else 0
    rates = [(group, group["lr"]) for optimiser in optimisers.values() for group in optimiser.param_groups]
    task.networks = {name: accelerator.prepare_model(network) for name, network in task.networks.items()}

    processes, rank = accelerator.num_processes, accelerator.process_index
    firsts = ((step * processes + rank) * config.batch for step in range(start, config.steps))
    loader = DataLoader(
        Draws(type(task), task.run, examples),
        batch_sampler=(list(range(first, first + config.batch)) for first in firsts),
        num_workers=min(cv2.getNumberOfCPUs() // processes - 1, 12) if accelerator.device.type == "cuda" else 0,
        pin_memory=accelerator.device.type == "cuda",
    )
    saved = time.monotonic()
    average: dict[str, torch.Tensor] = {}
    with (
        _interruption() as stop,
        tqdm(total=config.steps, initial=start, desc="training", unit="step", disable=rank > 0) as bar,
    ):
        for step, batch in enumerate(loader, start):
            torch.manual_seed(int(np.random.default_rng([config.seed, 2, step, rank]).integers(2**62)))
            for group, rate in rates:
                group["lr"] = rate * min((step + 1) / (WARM_UP * config.steps), 1) * (1 - step / config.steps) ** POLY
            for name, loss in task.losses(
                {key: value.to(accelerator.device, non_blocking=True) for key, value in batch.items()}
            ):
                optimisers[name].zero_grad()
                accelerator.backward(loss)
                optimisers[name].step()
                average[name] = torch.lerp(average.get(name, loss), loss, 0.05).detach()
            if step % 10 == 0:
                bar.set_postfix({name: f"{value:.3f}" for name, value in average.items()}, refresh=False)
            bar.update()
            stopping = stop.is_set()
            if stopping or step + 1 == config.steps or time.monotonic() - saved > SAVE_SECONDS:
                if not all(value.isfinite().all() for value in networks.parameters()):
                    raise JobError(f"training diverged before step {step + 1}; start again with a lower --set rate=")
                if accelerator.is_main_process:
                    _save(folder, networks, optimisers, step + 1)
                saved = time.monotonic()
            if stopping:
                raise KeyboardInterrupt


def _save(folder: Path, networks: torch.nn.Module, optimisers: dict[str, torch.optim.Optimizer], step: int) -> None:
    moments = {
        f"optimiser-{name}": {
            f"{index}/{key}": value
            for index, own in optimiser.state_dict()["state"].items()
            for key, value in own.items()
        }
        for name, optimiser in optimisers.items()
    }
    write_checkpoint(folder, {"weights": networks.state_dict(), "progress": {"step": torch.tensor(step)}, **moments})


def _restore(folder: Path, networks: torch.nn.Module, optimisers: dict[str, torch.optim.Optimizer]) -> int:
    networks.load_state_dict(read_checkpoint(folder, "weights"))
    for name, optimiser in optimisers.items():
        parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
        state: dict[int, dict[str, torch.Tensor]] = {}
        for path, value in read_checkpoint(folder, f"optimiser-{name}").items():
            index, key = path.split("/")
            # A fused optimiser needs each moment laid out in memory as its parameter is.
            like = parameters[int(index)]
            state.setdefault(int(index), {})[key] = (
                torch.empty_like(like).copy_(value) if value.shape == like.shape else value
            )
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return int(read_checkpoint(folder, "progress")["step"])


@contextmanager
def _interruption() -> Iterator[threading.Event]:
    """An event that Ctrl-C, or a scheduler's notice, sets, so that the step can be finished and saved."""
    stop = threading.Event()
    kinds = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {kind: signal.signal(kind, lambda *_: stop.set()) for kind in kinds}
    try:
        yield stop
    finally:
        for kind, handler in handlers.items():
            signal.signal(kind, handler)
