"""Long work in other processes, which a timer watches so that Blender stays responsive."""

import re
import subprocess
import tempfile
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import bpy
from bpy.props import StringProperty

from virtualdome.errors import InputError, JobError, exit_after
from virtualdome.processes import Worker
from virtualdome_blender.launching import launcher
from virtualdome_blender.ui.widgets import Operator, in_panel_words, paragraph

INTERVAL = 0.25  # seconds
_BAR = re.compile(r"([\w ]+): +\d+%\|.*\| *(\d+)/(\d+) \[[\d:]+<([\d:]+|\?)")  # as tqdm writes it
# A task's steps yield each process to wait for, and return what to say at the end.
Steps = Generator[subprocess.Popen[bytes], None, str]


class Task:
    def __init__(self, steps: Callable[["Task"], Steps]) -> None:
        self.share, self.progress, self.message, self.state = 0.0, "Starting", "", "running"
        self.cleanup = ExitStack()
        self.folder = Path(self.cleanup.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        self._log = self.cleanup.enter_context((self.folder / "log").open("ab"))
        self._steps, self._cancelled = steps(self), False
        try:
            self._process = next(self._steps)
        except BaseException:
            self.cleanup.close()
            raise

    def command(self, *arguments: str | Path) -> subprocess.Popen[bytes]:
        self._log.truncate(0)
        return subprocess.Popen(arguments, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=self._log)

    def call(self, function: Callable[..., Any], *arguments: Any) -> subprocess.Popen[bytes]:
        """In a Blender of its own."""
        worker = self.cleanup.enter_context(Worker(launcher(), self._log))
        worker.send(exit_after, function, *arguments)
        return worker.process

    def cancel(self) -> None:
        """The trainer saves before it ends. A render loses only the instants that it had begun."""
        self._cancelled, self.progress = True, "Stopping"
        self._process.terminate()

    def poll(self) -> None:
        status, lines = self._process.poll(), self._last_lines()
        if status is None:
            if not self._cancelled and (bars := [found for line in lines if (found := _BAR.match(line))]):
                title, done, total, left = bars[-1].groups()
                self.share = int(done) / max(int(total), 1)
                self.progress = f"{title.capitalize()} {done}/{total}" + f", {left} left" * (left != "?")
        elif self._cancelled:
            self._finish("stopped", "Stopped. What was finished is kept.")
        elif status:
            said = [line for line in lines if not _BAR.match(line)] or [f"It ended with status {status}"]
            print(*said, sep="\n")
            reason = next((line[7:] for line in said[::-1] if line.startswith("error: ")), said[-1])
            self._finish("failed", in_panel_words(reason))
        else:
            self._advance([line for line in lines if line.startswith("note: ")])

    def wait(self) -> None:
        while self.state == "running":
            self._process.wait()
            self.poll()

    def _advance(self, notes: Sequence[str]) -> None:
        try:
            self._process = next(self._steps)
        except StopIteration as end:
            self._finish("done", " ".join([end.value, *(f"{note[6].upper()}{note[7:]}." for note in notes)]))
        except (InputError, JobError, OSError) as error:
            self._finish("failed", in_panel_words(str(error)))

    def _finish(self, state: str, message: str) -> None:
        self.state, self.message = state, message
        self._steps.close()
        self.cleanup.close()

    def _last_lines(self) -> list[str]:
        """Its first lines hold its notes, and its last its progress."""
        with (self.folder / "log").open("rb") as log:
            head = log.read(4096)
            log.seek(max(log.seek(0, 2) - 4096, len(head)))
            return [line.strip() for line in (head + log.read()).decode(errors="replace").splitlines() if line.strip()]


tasks: dict[str, Task] = {}


def start(name: str, steps: Callable[[Task], Steps]) -> None:
    """Without a window there are no timers, so it is waited for."""
    task = tasks[name] = Task(steps)
    if bpy.app.background:
        task.wait()
        if task.state == "failed":
            raise JobError(task.message)
    elif not bpy.app.timers.is_registered(_watch):
        bpy.app.timers.register(_watch, first_interval=INTERVAL, persistent=True)


def running(name: str) -> bool:
    return name in tasks and tasks[name].state == "running"


def forget_finished() -> None:
    for name in [name for name in tasks if not running(name)]:
        del tasks[name]


def stop_all() -> None:
    if bpy.app.timers.is_registered(_watch):
        bpy.app.timers.unregister(_watch)
    for name in filter(running, tasks):
        tasks[name].cancel()
        tasks[name].wait()


def draw_task(layout: Any, context: Any, name: str) -> bool:
    """Its progress or its outcome. Returns whether it is running."""
    task = tasks.get(name)
    if task and running(name):
        row = layout.row(align=True)
        row.scale_y = 1.4
        row.progress(factor=task.share, text=task.progress, translate=False)
        layout.operator(Cancel.bl_idname, icon="CANCEL").task = name
    elif task:
        box = layout.box()
        box.alert = task.state == "failed"
        paragraph(box, context, task.message, {"done": "CHECKMARK", "stopped": "PAUSE", "failed": "ERROR"}[task.state])
    return running(name)


def _watch() -> float | None:
    for name in list(filter(running, tasks)):
        tasks[name].poll()
    for area in (area for window in bpy.context.window_manager.windows for area in window.screen.areas):
        for region in area.regions:
            if area.type == "VIEW_3D" and region.type == "UI":
                region.tag_redraw()
    return INTERVAL if any(map(running, tasks)) else None


class Cancel(Operator, bpy.types.Operator):
    """Stop. What is finished is kept, and starting again resumes from there"""

    bl_idname, bl_label, bl_options = "virtualdome.cancel", "Cancel", {"INTERNAL"}
    task: StringProperty(description="Which work to stop")

    def run(self, context: Any) -> None:
        if running(self.task):
            tasks[self.task].cancel()


CLASSES = (Cancel,)
