from dataclasses import replace

import numpy as np
import pytest
from rig.captures import HEIGHT, WIDTH, capture, field_of, median_shift, shot, turned

from lfsr_cli.errors import LfsrError
from lfsr_cli.metrics import psnr
from lfsr_cli.rig import calibrate
from lfsr_cli.rig.reconstruction import reconstruct
from lfsr_cli.scenes import generate_light_field

SQUARE = [[0, 0], [0, 1], [1, 0], [1, 1]]


@pytest.mark.parametrize("grid", [(2, 2), (3, 3)])
def test_a_perfect_rig_is_exactly_square(grid):
    views = capture(grid)
    rig = calibrate(field_of(views))
    for place in np.ndindex(grid[0] - 1, grid[1] - 1):
        assert rig.cell(*place).cameras.positions.tolist() == SQUARE
        assert not rig.cell(*place).cameras.offsets.any()
    assert np.array_equal(rig.field.array(), views)
    assert (rig.resampled, rig.notes) == (False, ())


@pytest.mark.parametrize("disparities", [(-4, 1, 6), (-20, 0, 22), (12,)])
@pytest.mark.parametrize("aspect", [0.33, 0.85, 1.13])
def test_unequal_baselines_are_measured(aspect, disparities):
    rig = calibrate(field_of(capture(aspect=aspect, disparities=disparities)))
    assert rig.cell(0, 0).cameras.positions == pytest.approx(
        np.multiply(SQUARE, [aspect, 1]) / max(aspect, 1), abs=0.01
    )
    assert not rig.cell(0, 0).cameras.offsets.any()
    assert (rig.orientation.name, rig.resampled) == ("upright", False)


def test_a_cluttered_scene_with_wide_parallax_is_measured():
    rig = calibrate(generate_light_field((2, 2), (256, 256), shift=64, seed=102, aspect=0.33)[0])
    assert rig.cell(0, 0).cameras.positions[3] == pytest.approx([0.33, 1], abs=0.02)
    assert (rig.orientation.name, rig.resampled) == ("upright", False)


def test_an_irregular_rig_is_measured():
    positions = [(0, 0), (0.1, 1.05), (0.8, -0.1), (0.9, 0.85)]
    rig = calibrate(field_of([[shot(positions[0]), shot(positions[1])], [shot(positions[2]), shot(positions[3])]]))
    assert rig.cell(0, 0).cameras.positions == pytest.approx(np.array(positions), abs=0.02)
    assert not rig.resampled


def test_a_pair_out_of_level_gets_an_offset_and_stays_as_it_is():
    views = capture((1, 2))
    views[0, 1] = np.roll(views[0, 1], 1, 0)
    rig = calibrate(field_of(views))
    assert rig.cell(0, 0).cameras.offsets[1] == pytest.approx([1, 0], abs=0.1)
    assert np.array_equal(rig.field.array(), views)


@pytest.mark.parametrize("corner", [(0, 0), (0, 1), (1, 0), (1, 1)])
@pytest.mark.parametrize("shift", [(0, 1), (-1, 0), (1, 1)])
def test_one_knocked_corner_is_moved_back(corner, shift):
    clean, views = capture(), capture()
    views[corner] = np.roll(views[corner], shift, (0, 1))
    rig = calibrate(field_of(views))
    for place in np.ndindex(2, 2):
        inner = rig.field.view(*place)[4:-4, 4:-4], clean[place][4:-4, 4:-4]
        assert psnr(*inner) > 45 if place == corner else np.array_equal(*inner)
    assert rig.resampled
    assert "Aligned 1 of the 4" in rig.notes[0]


def test_without_alignment_a_knock_is_an_offset():
    views = capture()
    views[1, 1] = np.roll(views[1, 1], 1, 1)
    rig = calibrate(field_of(views), align=False)
    assert np.array_equal(rig.field.array(), views)
    assert np.dot([1, -1, -1, 1], rig.cell(0, 0).cameras.offsets) == pytest.approx([0, 1], abs=0.1)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_rolled_zoomed_and_tinted_photos_are_restored(dtype):
    clean, views = capture(), capture()
    views[0, 1] = turned(clean[0, 1], roll=2, zoom=1.02, gain=1.1)
    views[1, 0] = turned(clean[1, 0], roll=-1.5, zoom=0.98, gain=(0.8, 0.9, 1))
    views[1, 1] = turned(clean[1, 1], roll=1, gain=0.8)
    rig = calibrate(field_of(views.astype(dtype) * dtype({np.uint8: 1, np.uint16: 257, np.float32: 1 / 255}[dtype])))
    top, left, height, width = rig.crop
    assert 0.8 * HEIGHT * WIDTH < height * width < HEIGHT * WIDTH
    assert rig.field.array().dtype == dtype
    for place in np.ndindex(2, 2):
        assert psnr(rig.field.view(*place), clean[place][top : top + height, left : left + width]) > 40
    assert "exposure" in rig.notes[0]


@pytest.mark.parametrize("roll", [1, 15])
def test_panned_photos_in_any_order_end_up_as_a_level_rig(roll):
    views = capture()
    photos = [
        [views[1, 0], turned(views[0, 1], pan=3, tilt=-1, roll=roll)],
        [turned(views[0, 0], pan=-2, tilt=2), turned(views[1, 1], tilt=-3, roll=-2)],
    ]
    rig = calibrate(field_of(photos, ordered=False))
    assert rig.record["order"] == [[2, 1], [0, 3]]
    assert rig.cell(0, 0).cameras.positions == pytest.approx(np.array(SQUARE), abs=0.05)
    again = calibrate(rig.field)
    assert (again.orientation.name, again.resampled) == ("upright", False)


def test_dimming_leaves_a_clipped_highlight_white():
    views = capture()
    views[:, :, 40:60, 60:90] = 255
    views[1, 1] = turned(views[1, 1], roll=2, gain=1.25)
    rig = calibrate(field_of(views))
    top, left, _, _ = rig.crop
    assert rig.field.view(1, 1)[50 - top, 75 - left].tolist() == [255, 255, 255]


def test_exposure_alone_is_matched_only_for_photos():
    clean, views = capture(), capture()
    views[1, 0] = turned(views[1, 0], gain=0.7)
    assert np.array_equal(calibrate(field_of(views)).field.array(), views)
    assert psnr(calibrate(field_of(views, ordered=False)).field.array(), clean) > 45


def test_max_size_scales_down_and_never_up():
    views = capture(disparities=(-4,))
    rig = calibrate(field_of(views), max_size=WIDTH // 2)
    halved = views.reshape(2, 2, HEIGHT // 2, 2, WIDTH // 2, 2, 3).mean((3, 5))
    assert np.abs(rig.field.array() - halved).max() <= 0.5
    assert rig.resampled
    assert median_shift(rig) == pytest.approx(-2, abs=0.2)
    assert not calibrate(field_of(views), max_size=1000).resampled
    with pytest.raises(LfsrError, match="--max-size"):
        calibrate(field_of(views), max_size=0)


def test_views_larger_than_the_working_size_are_measured_in_their_own_pixels(monkeypatch):
    monkeypatch.setattr("lfsr_cli.rig.views.WORKING_SIDE", WIDTH)
    clean = capture().repeat(2, 2).repeat(2, 3)
    views = clean.copy()
    views[0, 1] = np.roll(views[0, 1], 6, 0)
    rig = calibrate(field_of(views))
    assert median_shift(rig) == pytest.approx(-8, abs=0.2)
    assert rig.crop == (0, 0, 2 * HEIGHT - 6, 2 * WIDTH)
    assert psnr(rig.field.array(), clean[:, :, :-6]) > 45


@pytest.mark.parametrize("axes", [(1, 0.5), (-1, 1)])
def test_a_reconstruction_that_the_pixels_contradict_is_dropped(monkeypatch, axes):
    def misled(views):
        sfm, related = reconstruct(views)
        warps = sfm.warps.copy()
        warps[:, :2, 2] *= axes
        return replace(sfm, positions=sfm.positions * axes[::-1], warps=warps), related

    monkeypatch.setattr("lfsr_cli.rig.calibration.reconstruct", misled)
    rig = calibrate(field_of(capture()))
    assert (rig.orientation.name, rig.cell(0, 0).cameras.positions.tolist(), rig.notes) == ("upright", SQUARE, ())


@pytest.mark.parametrize("orientation", ["auto", "upright"])
def test_rectified_views_are_not_warped_on_the_tracks_word(monkeypatch, orientation):
    def misled(views):
        sfm, related = reconstruct(views)
        warps = sfm.warps.copy()
        warps[3, :2, :2] = [[1, 0.004], [-0.004, 1]]
        return replace(sfm, warps=warps, turned=True), related

    monkeypatch.setattr("lfsr_cli.rig.calibration.reconstruct", misled)
    rig = calibrate(field_of(capture()), orientation=orientation)
    assert np.array_equal(rig.field.array(), capture())
    assert (rig.resampled, rig.notes) == (False, ())
