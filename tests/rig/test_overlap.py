import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rig.captures import capture, field_of, shot

from lfsr_cli.errors import LfsrError
from lfsr_cli.rig import calibrate

Y, X = np.indices((140, 140))
PATTERNS = {
    "black": 0 * X,
    "grey": 0 * X + 90,
    "ramp": X + Y // 2,
    "stripes": 128 + 100 * np.sin(0.6 * X),
    "slanted stripes": 128 + 100 * np.sin(0.4 * X + 0.3 * Y),
    "checkerboard": (X // 8 + Y // 8) % 2 * 200,
}


def assert_left_alone(views):
    rig = calibrate(field_of(views))
    assert np.array_equal(rig.field.array().reshape(views.shape), views)
    assert (rig.orientation.name, rig.notes) == ("upright", ())
    assert np.isfinite(rig.cell(0, 0).cameras.positions).all()


@pytest.mark.parametrize("place", [(0, 0), (1, 1)])
def test_a_photo_of_another_scene_is_refused_unless_allowed(place):
    views = capture()
    views[place] = shot((0, 0), disparities=(0,), seed=7)
    with pytest.raises(LfsrError, match=r"same scene.*--allow-unrelated"):
        calibrate(field_of(views))
    assert np.array_equal(calibrate(field_of(views), allow_unrelated=True).field.array(), views)


def test_two_pairs_of_different_scenes_are_refused():
    with pytest.raises(LfsrError, match="same scene"):
        calibrate(field_of(np.concatenate([capture((1, 2)), capture((1, 2), disparities=(3,), seed=7)]), ordered=False))


@pytest.mark.parametrize("noise", [1, 3, 8])
def test_a_dark_noisy_capture_passes(noise):
    views = capture()
    assert_left_alone((views / 12 + np.random.default_rng(0).normal(0, noise, views.shape)).clip(0).astype(np.uint8))


@pytest.mark.parametrize("shift", [0, 3, 7, 24])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_flat_and_repeated_patterns_pass(pattern, shift):
    image = PATTERNS[pattern].astype(np.uint8)
    assert_left_alone(np.array([[image[row:, column:][:96, :112] for column in (0, shift)] for row in (0, shift)]))


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(1, 70), st.integers(1, 168), st.sampled_from([(1, 2), (2, 1), (2, 2), (3, 2)]))
def test_any_crop_of_an_upright_capture_passes(height, width, grid):
    assert_left_alone(capture(grid)[:, :, :height, :width])


def test_views_of_a_repeated_pattern_that_share_only_a_strip_pass():
    tile = shot((0, 0))[:12, :12]
    wall = np.concatenate([shot((0, 0), seed=1)[:96, :60], np.tile(tile, (8, 3, 1)), shot((0, 0), seed=2)[:96, :60]], 1)
    assert calibrate(field_of(np.array([[wall[:, :96], wall[:, 60:]]]))).field.grid == (1, 2)


def test_a_sliver_of_a_repeated_pattern_passes():
    views = np.tile(capture((1, 2))[:, :, :40, :40], (1, 1, 1, 32, 1))
    assert calibrate(field_of(views)).field.size == (40, 1280)
