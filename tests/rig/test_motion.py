"""A subject that moved between the shots."""

import cv2
import numpy as np
import pytest
from rig.captures import capture, field_of, texture

import lfsr_cli
from lfsr_cli.metrics import psnr
from lfsr_cli.rig import calibrate

SUBJECT = (texture(5)[:30, :30] + 80).clip(0, 255).astype(np.uint8)
PATHS = {  # its top left (y, x) in each view
    "wanders": [(40, 60), (52, 68), (30, 80), (60, 50)],
    "walks": [(45, 30), (45, 55), (45, 80), (45, 105)],
    "moves once": [(40, 60), (62, 90), (40, 60), (40, 60)],
    "leaves": [(40, 60), None, None, None],
}


def with_subject(views, path):
    views = views.copy()
    for view, place in zip(views.reshape(-1, *views.shape[2:]), path, strict=False):
        if place:
            view[place[0] :, place[1] :][:30, :30] = SUBJECT
    return views


def sightings(view):
    """The subject's best correlation with the view, and where."""
    _, best, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(view, SUBJECT, cv2.TM_CCOEFF_NORMED))
    return best, (y, x)


@pytest.mark.parametrize(("name", "step"), [("wanders", -1), ("walks", 1), ("moves once", -1), ("leaves", 1)])
def test_new_views_show_it_whole_and_once_as_the_nearest_input_does(name, step):
    still, turn = capture(disparities=(-3, 3)), np.s_[::step, ::step]
    made, clean = (
        lfsr_cli.upscale(views[turn], (4, 4), model="flow") for views in (with_subject(still, PATHS[name]), still)
    )
    assert made.record["rig"]["moved"]
    assert "moved between the shots" in made.record["notes"][-1]
    for (row, column), place in zip([(1, 1), (1, 2), (2, 1), (2, 2)], PATHS[name], strict=True):
        view, background = (field.array()[turn][row, column].copy() for field in (made, clean))
        if place:
            likeness, (y, x) = sightings(view)
            assert likeness > 0.9
            assert (y, x) == pytest.approx(place, abs=2)
            view[y - 2 : y + 32, x - 2 : x + 32] = background[y - 2 : y + 32, x - 2 : x + 32]
        assert psnr(view, background) > 27  # no ghost


def test_it_is_found_in_a_pair_and_in_the_middle_of_a_rail():
    assert calibrate(field_of(with_subject(capture((1, 2)), PATHS["wanders"]))).moved
    assert calibrate(field_of(with_subject(capture((1, 5)), [(40, 60), (55, 70), *[(40, 60)] * 3]))).moved


@pytest.mark.parametrize("grid", [(2, 2), (1, 2)])
@pytest.mark.parametrize("disparities", [(-20, 0, 22), (-3, 30)])
def test_occlusion_and_noise_are_not_motion(disparities, grid):
    views = capture(grid, disparities=disparities)
    noisy = (views + np.random.default_rng(0).normal(0, 6, views.shape)).clip(0, 255).astype(np.uint8)
    assert not calibrate(field_of(noisy)).moved


def test_a_plain_surface_that_changes_its_shade_has_not_moved():
    views = capture((1, 2), disparities=(0, 3))
    ramp = np.linspace(0, 30, 50)[:, None]
    views[0, 0, 30:80, 50:100], views[0, 1, 30:80, 50:100] = 40 + ramp, 70 + ramp
    noisy = views + np.random.default_rng(0).integers(0, 3, views.shape, np.uint8)
    assert not calibrate(field_of(noisy)).moved
