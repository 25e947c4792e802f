"""What bench reports and how it counts. No test here depends on how fast anything is."""

from itertools import count

import numpy as np
import pytest
import torch
from core.flat import save_views, wall

from lfsr_cli.evaluation import meters, timing
from lfsr_cli.models.blend import Blend

CPU = torch.device("cpu")


@pytest.fixture
def ticking(monkeypatch):
    """A clock that gains a second at each reading, and a cheap network in place of Qeg."""
    monkeypatch.setattr(meters, "perf_counter", count().__next__)
    monkeypatch.setattr(timing, "build_model", lambda name: Blend())


def test_speedup_is_over_all_the_recipes_tiles(lfsr, ticking):
    said = lfsr("bench", "--size", 130, "--model", "blend", "--repeats", 2, "--json").json()
    (result,) = said["results"]
    assert said["baseline"] == {"seconds": 9, "tiles": 9, "tiles_timed": 3}
    assert (result["model"], result["seconds"], result["speedup"]) == ("blend", 1, 9)
    assert list(result["stages"]) == ["read", "rig", "match", "render", "colour", "write"]
    assert all(result["stages"].values()) and result["stages"]["render"] == 45
    assert result["peak_mib"] > 50


def test_a_job_that_the_recipe_cannot_do_has_no_speedup(lfsr, ticking, tmp_path):
    pair = save_views(wall((1, 2)), tmp_path / "pair")
    arguments = "bench", pair, "--model", "blend", "--model", "flow", "--repeats", 1, "--grey"
    assert [result["speedup"] for result in lfsr(*arguments, "--json").json()["results"]] == [None, None]
    assert "1×2 to 1×7 views of 67×59, grey" in lfsr(*arguments).stdout


def test_the_clock_waits_for_the_device_before_each_reading(monkeypatch):
    events = []
    monkeypatch.setattr(meters, "synchronise", lambda device: events.append("wait"))
    monkeypatch.setattr(meters, "perf_counter", lambda: events.append("read") or 0)
    with meters.Stopwatch(CPU)("work"):
        events.append("work")
    assert events == ["wait", "read", "work", "wait", "read"]


def test_peak_memory_forgets_earlier_blocks():
    with meters.PeakMemory(CPU) as heavy:
        held = np.ones(100 * 2**20, np.uint8)
    del held
    with meters.PeakMemory(CPU) as light:
        pass
    assert heavy.mib > light.mib + 50
