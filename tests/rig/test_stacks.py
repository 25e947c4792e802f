"""GivenViews from one place are no light field."""

import cv2
import numpy as np
import pytest
from formats.samples import save
from rig.captures import capture, field_of, shot, turned

from lfsr_cli.errors import LfsrError
from lfsr_cli.rig import calibrate


def focused(view, row, zoom=1.0):
    """Sharp at one height of the picture, as a floor is."""
    blur = np.clip(np.abs(np.arange(len(view)) - row) / 50, 0, 1)[:, None, None]
    return turned(view + blur * (cv2.GaussianBlur(view, (0, 0), 2.5) - view.astype(float)), zoom=zoom)


STACKS = {
    "focal stack": lambda view, k: focused(view, 40 * k),
    "a focal stack does": lambda view, k: focused(view, 40 * k, zoom=1 + 0.01 * k),
    "exposure bracket": lambda view, k: turned(view, gain=0.5 + 0.4 * k),
    "an exposure bracket does": lambda view, k: turned(view, roll=k, pan=0.5 * k * k, gain=0.5 + 0.3 * k),
    "camera was turned": lambda view, k: turned(view, roll=k, pan=0.5 * k * k),
}


@pytest.mark.parametrize(("grid", "ordered"), [((2, 2), True), ((1, 3), False)])
@pytest.mark.parametrize("cause", STACKS)
def test_a_stack_is_refused_with_its_cause(cause, grid, ordered):
    views = np.array([STACKS[cause](shot((0, 0)), k) for k in range(grid[0] * grid[1])])
    with pytest.raises(LfsrError, match=f"no parallax.*{cause}"):
        calibrate(field_of(views.reshape(*grid, *views.shape[1:]), ordered))


@pytest.mark.parametrize("count", [2, 3, 6])
@pytest.mark.parametrize("cause", ["focal stack", "exposure bracket"])
def test_every_command_refuses_a_numbered_stack_alike(lfsr, tmp_path, cause, count):
    source, out = tmp_path / "in", tmp_path / "out"
    for number, k in enumerate(np.linspace(0, 3, count)):
        save(source / f"{number}.png", STACKS[cause](shot((0, 0)), k))
    commands = ("info", source), ("convert", source, out), ("upscale", source, out, "--model", "blend")
    (message,) = {lfsr(*command).error() for command in commands}
    assert "no parallax" in message and cause in message
    assert lfsr(*commands[2], "--allow-unrelated").status == 0


def test_identical_views_pass():
    views = capture(disparities=(0,))
    assert np.array_equal(calibrate(field_of(views)).field.array(), views)


@pytest.mark.parametrize("disparities", [(-4, 1, 6), (5,)], ids=["deep", "flat"])
@pytest.mark.parametrize("flaw", [lambda view: cv2.GaussianBlur(view, (0, 0), 1.5), lambda view: view // 2])
def test_a_pair_with_one_soft_or_dark_camera_passes(flaw, disparities):
    views = capture((1, 2), disparities=disparities)
    views[0, 1] = flaw(views[0, 1])
    assert calibrate(field_of(views)).field.grid == (1, 2)
