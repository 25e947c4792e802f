"""Generated scenes, kept on the training device and reused: making one costs far more than learning from it."""

import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor

from lfsr_cli.synthesis.device import upload
from lfsr_cli.training.workers import current_workers

Scene = tuple[NDArray[Any], ...]

FIRST_SCENES = 16
STEPS_AHEAD = 200  # the workers make the scenes of this many steps in advance


class Shelf:
    """The latest `size` scenes. It starts with a few, and `renew` new ones enter in each step.

    `make(number)` gives a scene as arrays, whose shapes and types are the same for every number. It is pickled for
    each scene, so it should name its data, not hold it. torch cannot index uint16 on every device: use another type.
    """

    def __init__(self, make: Callable[[int], Scene], size: int, renew: float) -> None:
        self.make, self.size, self.renew = make, size, renew
        self._stores: list[Tensor] = []  # (size, ...) for each array; scene n lies in slot n % size
        self._held = np.full(size, -1)  # the scene in each slot
        self._ordered: dict[int, Future[Scene]] = {}
        self._next_order = 0

    def numbers(self, step: int) -> range:
        """The scenes on the shelf at that step. Nothing else decides them, so a run resumes exactly."""
        end = min(self.size, FIRST_SCENES) + int(self.renew * step)
        return range(max(0, end - self.size), end)

    def draw(self, rng: Generator, step: int, count: int, device: torch.device) -> tuple[Tensor, ...]:
        """`count` random scenes, with each of their arrays stacked (count, ...). The host waits for no GPU."""
        numbers = self.numbers(step)
        drawn = rng.integers(numbers.start, numbers.stop, count)
        self._order(numbers.start, min(self.numbers(step + STEPS_AHEAD).stop, numbers.stop + self.size))
        for number in np.unique(drawn[self._held[drawn % self.size] != drawn]).tolist():
            self._store(number, device)
        slots = upload(drawn % self.size, device)
        return tuple(store.index_select(0, slots) for store in self._stores)

    def _order(self, first: int, end: int) -> None:
        while self._ordered and (oldest := next(iter(self._ordered))) < first:
            self._ordered.pop(oldest).cancel()
        if pool := current_workers().pool:
            with suppress(BrokenExecutor):  # as in `_store`
                for number in range(max(first, self._next_order), end):
                    self._ordered[number] = pool.submit(self.make, number)
            self._next_order = max(self._next_order, end)

    def _store(self, number: int, device: torch.device) -> None:
        began, order = time.monotonic(), self._ordered.pop(number, None)
        # A scheduler's SIGTERM ends the workers at once, while the trainer has some steps to go before it can save.
        made = order is not None and not isinstance(order.exception(), BrokenExecutor)
        scene = order.result() if order and made else self.make(number)
        current_workers().waited += time.monotonic() - began
        arrays = [upload(array, device) for array in scene]
        self._stores = self._stores or [array.new_empty(self.size, *array.shape) for array in arrays]
        for store, array in zip(self._stores, arrays, strict=True):
            store[number % self.size].copy_(array)
        self._held[number % self.size] = number
