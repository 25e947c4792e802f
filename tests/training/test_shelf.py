"""The shelf of scenes, and the workers that fill it."""

from functools import partial

import numpy as np
import pytest
import torch

from lfsr_cli.training.shelf import FIRST_SCENES, Shelf
from lfsr_cli.training.workers import scene_workers

CPU = torch.device("cpu")
NUMBERED = partial(np.full, (1, 3))  # a scene of one array, which holds the scene's number


def drawn(shelf: Shelf, step: int) -> list[int]:
    return shelf.draw(np.random.default_rng(step), step, 200, CPU)[0][:, 0].tolist()


def test_the_shelf_starts_small_grows_and_holds_the_latest_scenes():
    made = []
    shelf = Shelf(lambda number: made.append(number) or NUMBERED(number), 20, 0.5)
    held = [set(drawn(shelf, step)) for step in range(21)]
    assert (held[0], held[8], held[20]) == (set(range(FIRST_SCENES)), set(range(20)), set(range(6, 26)))
    assert sorted(made) == list(range(26))


@pytest.mark.parametrize("killed", [False, True])
def test_workers_and_resuming_change_no_draw(killed):
    alone, shelf = Shelf(NUMBERED, 20, 1.5), Shelf(NUMBERED, 20, 1.5)
    expected = [drawn(alone, step) for step in range(40)]
    with scene_workers(1) as workers:
        if killed:
            next(iter(workers.pool._processes.values())).terminate()
        assert [drawn(shelf, step) for step in range(10, 40)] == expected[10:]
    assert workers.waited > 0
