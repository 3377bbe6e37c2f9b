"""Calling functions in another process, which may be a Python or a Blender."""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, Self

from virtualdome.errors import InputError, JobError

Launcher = Sequence[str]  # a command that runs its one further argument as Python
PYTHON = (sys.executable, "-P", "-c")
_READY = b"virtualdome worker\n"


class Worker:
    """It ends at once when it is closed, and when the process that started it ends in any way."""

    def __init__(self, launcher: Launcher, log: IO[bytes] | None = None) -> None:
        self._scratch, self._ready = TemporaryDirectory(ignore_cleanup_errors=True), False
        packages = str(Path(__file__).parents[1])
        code = f"import sys; sys.path.insert(0, {packages!a}); from {__name__} import serve; serve()"
        # A Blender that starts without the user's preferences must not tidy the user's extensions away.
        private = dict.fromkeys(("TMPDIR", "TEMP", "BLENDER_USER_RESOURCES"), self._scratch.name)
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("BLENDER_USER_")}
        self.process = subprocess.Popen(
            [*launcher, code], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, env=inherited | private
        )
        assert self.process.stdin and self.process.stdout
        self._calls, self._results = self.process.stdin, self.process.stdout

    def send(self, function: Callable[..., Any], *arguments: Any) -> None:
        with suppress(OSError):  # `receive` reports a worker that has died.
            pickle.dump(pickle.dumps((function, arguments)), self._calls)
            self._calls.flush()

    def receive(self) -> Any:
        """Wait for the result of the call that was sent, or raise what it raised."""
        self._ready = self._ready or any(line.endswith(_READY) for line in self._results)
        try:
            failed, value = pickle.load(self._results)
        except (EOFError, pickle.UnpicklingError) as error:
            raise JobError(
                "a worker died, perhaps out of memory; run again to resume, with fewer --workers if so"
            ) from error
        if failed:
            raise value
        return value

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        self.send(function, *arguments)
        return self.receive()

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        for pipe in (self._calls, self._results):
            with suppress(OSError):
                pipe.close()
        self._scratch.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def serve() -> None:
    """The worker's side. Its standard output is kept for results, so Blender's chatter goes nowhere."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hears Ctrl-C.
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    results.write(_READY)
    calls: queue.Queue[bytes] = queue.Queue()
    threading.Thread(target=_listen, args=(os.fdopen(os.dup(0), "rb"), calls), daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    while True:
        try:
            function, arguments = pickle.loads(calls.get())
            reply = pickle.dumps((False, function(*arguments)))
        except Exception as error:
            if not isinstance(error, InputError | JobError):
                error.add_note(f"In the worker:\n{traceback.format_exc()}")
            reply = pickle.dumps((True, error))
        with suppress(OSError):
            results.write(reply)
            results.flush()


def _listen(pipe: IO[bytes], calls: queue.Queue[bytes]) -> None:
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            calls.put(pickle.load(pipe))
    os._exit(1)
