"""Spreading instants over processes. Any worker can make any instant, so their number never changes the result."""

from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from virtualdome.processes import Launcher, Worker
from virtualdome.rendering.job import Job
from virtualdome.rendering.studio import Studio

Batch = dict[int, Path]
_studio: Studio


def run_batches(job: Job, batches: Iterable[Batch], workers: int, launcher: Launcher) -> Iterator[int]:
    """Yields how many instants each finished batch had."""
    if workers == 1:
        with threadpool_limits(1):
            studio = Studio(job)
            for batch in batches:
                studio.write(batch)
                yield len(batch)
        return
    waiting = iter(batches)
    with ThreadPoolExecutor(workers) as threads, ExitStack() as stack:
        crew = [stack.enter_context(Worker(launcher)) for _ in range(workers)]
        running: dict[Future[int], Worker] = {threads.submit(worker.call, _start, job): worker for worker in crew}
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                worker = running.pop(future)
                yield future.result()
                if following := next(waiting, None):
                    running[threads.submit(worker.call, _write, following)] = worker


def _start(job: Job) -> int:
    global _studio
    threadpool_limits(1)
    cv2.setNumThreads(0)
    _studio = Studio(job)
    return 0


def _write(batch: Batch) -> int:
    _studio.write(batch)
    return len(batch)
