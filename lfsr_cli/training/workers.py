"""The processes that make scenes ahead of the trainer. All the shelves of a run share them."""

import multiprocessing
import os
import signal
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from threading import Thread

SPARE_CORES = 2  # for the trainer, and for the thread that takes the scenes in
NICENESS = 5  # a GPU stands still whenever the trainer lacks a core


@dataclass
class Workers:
    pool: ProcessPoolExecutor | None = None  # without one, a scene is made when it is first drawn
    waited: float = 0.0  # seconds in which the trainer had no scene


_current: ContextVar[Workers] = ContextVar("workers")


def current_workers() -> Workers:
    return _current.get(Workers())


def default_count(on_gpu: bool) -> int:
    """This process's share of the cores that training leaves free. On a CPU it leaves none."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(0, cores // int(os.environ.get("LOCAL_WORLD_SIZE", 1)) - SPARE_CORES) if on_gpu else 0


@contextmanager
def scene_workers(count: int) -> Iterator[Workers]:
    """Within this, shelves have their scenes made by that many processes."""
    # A forked child would inherit the locks of OpenCV's and OpenMP's threads, but not the threads.
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _set_up_worker) if count else None
    token = _current.set(Workers(pool))
    try:
        if pool:
            for _ in range(count):  # a pool starts a process only for a task; now they load beside the model
                pool.submit(int)
        yield _current.get()
    finally:
        _current.reset(token)
        if pool:
            pool.shutdown(cancel_futures=True)


def _set_up_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process, and the trainer must save first
    Thread(target=_exit_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    # Libraries read these as they load, so this module imports none of them before.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    import cv2

    cv2.setNumThreads(1)


def _exit_with_parent() -> None:
    """The workers of a pool whose owner is killed would wait for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
