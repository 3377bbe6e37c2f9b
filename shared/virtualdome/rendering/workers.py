"""Spreading instants over processes. Any worker can make any instant, so their number never changes the result."""

import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
from threadpoolctl import threadpool_limits

from virtualdome.errors import JobError
from virtualdome.rendering.job import Job
from virtualdome.rendering.studio import Studio

Batch = dict[int, Path]
_studio: Studio


def run_batches(job: Job, batches: Iterable[Batch], workers: int) -> Iterator[int]:
    """Yields how many instants each finished batch had."""
    if workers == 1:
        with threadpool_limits(1):
            studio = Studio(job)
            for batch in batches:
                studio.write(batch)
                yield len(batch)
        return
    waiting = iter(batches)
    running: set[Future[int]] = set()
    # Through a pipe, the job would make each worker wait for the one before it to start.
    scratch = TemporaryDirectory()
    (parcel := Path(scratch.name) / "job").write_bytes(pickle.dumps(job))
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start, (parcel,))
    try:
        while running := running | {
            pool.submit(_write, batch) for batch in islice(waiting, workers + 1 - len(running))
        }:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)
    except BrokenProcessPool as error:
        raise JobError(
            "a worker died, perhaps out of memory; run again to resume, with fewer --workers if so"
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)
        scratch.cleanup()


def _start(parcel: Path) -> None:
    global _studio
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hears Ctrl-C, and lets running instants finish.
    threading.Thread(target=_follow_parent, daemon=True).start()
    threadpool_limits(1)
    cv2.setNumThreads(0)
    _studio = Studio(pickle.loads(parcel.read_bytes()))


def _follow_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _write(batch: Batch) -> int:
    _studio.write(batch)
    return len(batch)
