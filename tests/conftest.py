"""Fixtures for every room's tests."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from lfsr_cli.commands import main

MOST_WORKERS = 4


def pytest_xdist_auto_num_workers(config: pytest.Config) -> int:
    """The whole suite is spread over the cores. Named tests stay in one process, since each must import torch."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if config.args_source == pytest.Config.ArgsSource.ARGS or cores == 1:
        return 0
    os.environ["OMP_NUM_THREADS"] = "1"  # tests are too small for threads to pay
    return min(cores, MOST_WORKERS)


class Outcome(NamedTuple):
    status: int
    stdout: str
    stderr: str

    def json(self) -> Any:
        assert self.status == 0, self.stderr
        return json.loads(self.stdout)

    def error(self) -> str:
        """The message of a run that refused its input: the last line, and the only error."""
        assert self.status == 1, self.stderr
        assert self.stderr.count("error: ") == 1, self.stderr
        message = self.stderr.splitlines()[-1]
        assert message.startswith("error: "), self.stderr
        return message


@pytest.fixture
def lfsr(capfd: pytest.CaptureFixture[str]) -> Callable[..., Outcome]:
    """Runs the command line in this process: `lfsr("upscale", source, out, "--json")`."""

    def run(*arguments: object) -> Outcome:
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(int(stop.value.code or 0), *capfd.readouterr())

    return run


@pytest.fixture
def real_data() -> Path:
    """Real light fields, from a `shared` folder beside the checkout. The test is skipped without one."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("no real light fields beside the checkout")
    return folder
