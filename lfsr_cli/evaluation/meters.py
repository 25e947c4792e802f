"""Clocks and memory meters that are right on a GPU too."""

import gc
import platform
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread
from time import perf_counter

import psutil
import torch

from lfsr_cli.allocator import release_freed_memory
from lfsr_cli.synthesis.device import synchronise

MIB = 2**20
SAMPLING_SECONDS = 0.005


class Stopwatch:
    """`with stopwatch(name):` adds to `seconds[name]`, waiting for the device before each reading of the clock."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.seconds: dict[str, float] = defaultdict(float)

    @contextmanager
    def __call__(self, name: str) -> Iterator[None]:
        synchronise(self.device)
        start = perf_counter()
        yield
        synchronise(self.device)
        self.seconds[name] += perf_counter() - start


class PeakMemory:
    """The most that the process, and torch on a GPU, held inside a `with` block.

    The process is sampled, since the system's own high-water mark would remember earlier blocks.
    """

    def __init__(self, device: torch.device) -> None:
        self.device, self.mib = device, 0.0
        self.gpu_mib: float | None = None
        self._done, self._sampler = Event(), Thread(target=self._sample)

    def __enter__(self) -> "PeakMemory":
        gc.collect()
        release_freed_memory()
        if self.device.type == "cuda":
            torch.cuda.reset_peak_memory_stats(self.device)
        self._sampler.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._done.set()
        self._sampler.join()
        if self.device.type == "cuda":
            self.gpu_mib = torch.cuda.max_memory_allocated(self.device) / MIB

    def _sample(self) -> None:
        process, done = psutil.Process(), False
        while not done:
            done = self._done.wait(SAMPLING_SECONDS)
            self.mib = max(self.mib, process.memory_info().rss / MIB)


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    if device.type == "mps":
        return torch.backends.mps.get_name()
    return f"{torch.cpu.get_capabilities().get('cpu_name') or platform.machine()}, {torch.get_num_threads()} threads"
