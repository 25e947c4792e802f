from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rig.captures import capture, field_of, median_shift, shot

from lfsr_cli import read
from lfsr_cli.errors import LfsrError
from lfsr_cli.ops.tracking import grey_of
from lfsr_cli.rig import ORIENTATIONS, Orientation, calibrate
from lfsr_cli.rig.figure_ground import figure_votes
from lfsr_cli.rig.stereo import match_rows

BY_HAND = {
    "upright": lambda views: views,
    "mirror-rows": lambda views: views[::-1],
    "mirror-columns": lambda views: views[:, ::-1],
    "mirror-both": lambda views: views[::-1, ::-1],
    "swap": lambda views: views.swapaxes(0, 1),
    "swap-mirror-rows": lambda views: views[::-1].swapaxes(0, 1),
    "swap-mirror-columns": lambda views: views[:, ::-1].swapaxes(0, 1),
    "swap-mirror-both": lambda views: views[::-1, ::-1].swapaxes(0, 1),
}


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.sampled_from(list(ORIENTATIONS)), st.integers(1, 5), st.integers(1, 5))
def test_an_orientation_maps_any_grid_both_ways(name, rows, columns):
    upright = np.arange(rows * columns, dtype=np.uint8).reshape(rows, columns, 1, 1, 1)
    turn, theirs = ORIENTATIONS[name], BY_HAND[name](upright)
    assert np.array_equal(turn.to_upright(field_of(theirs)).array(), upright)
    assert np.array_equal(turn.to_given(field_of(upright)).array(), theirs)


@pytest.mark.parametrize("grid", [(2, 2), (2, 3)])
@pytest.mark.parametrize("name", ORIENTATIONS)
def test_every_orientation_is_found(name, grid):
    views = capture(grid)
    rig = calibrate(field_of(BY_HAND[name](views)))
    assert rig.orientation.name == name
    assert np.array_equal(rig.field.array(), views)
    assert bool(rig.notes) == (name != "upright")
    assert median_shift(rig) == pytest.approx(-4, abs=0.25)


@pytest.mark.parametrize("order", list(permutations(range(4)))[::3])
def test_four_photos_find_their_corners(order):
    views = capture()
    rig = calibrate(field_of(views.reshape(4, *views.shape[2:])[list(order)].reshape(views.shape), ordered=False))
    assert np.array_equal(rig.field.array(), views)
    assert rig.orientation == Orientation()
    assert np.ravel(rig.record.get("order", range(4))).tolist() == np.argsort(order).tolist()


def test_four_photos_in_a_line_make_a_rail():
    rail = capture((1, 4), disparities=(-12, 0, 12))
    rig = calibrate(field_of(rail[0, [2, 0, 3, 1]].reshape(2, 2, *rail.shape[2:]), ordered=False))
    assert np.array_equal(rig.field.array(), rail)


@pytest.mark.parametrize("grid", [(1, 2), (1, 3)])
@pytest.mark.parametrize("name", ["upright", "mirror-columns", "swap"])
def test_pairs_and_rails_are_oriented(name, grid):
    views = capture(grid, contrast=0.25)  # a pair tells near from far only by outlines that stand out
    rig = calibrate(field_of(BY_HAND[name](views)))
    assert rig.orientation.name == name
    assert rig.cell(0, 0).cameras.positions.tolist() == [[0, 0], [0, 1], [0, 0], [0, 1]]


@pytest.mark.parametrize("disparities", [(0,), (5,), (-5,), (-0.3, 0, 0.3)])
def test_without_occlusions_the_given_order_stands(disparities):
    views = capture(disparities=disparities)
    assert calibrate(field_of(views)).orientation.name == "upright"
    assert calibrate(field_of(views[::-1, ::-1])).orientation.name == "upright"


def test_a_stated_orientation_is_obeyed_even_against_the_pictures():
    views = capture()
    rig = calibrate(field_of(views), orientation="mirror-rows")
    assert np.array_equal(rig.field.array(), views[::-1])
    assert not rig.cell(0, 0).cameras.offsets.any()
    assert "do not fit" in rig.notes[0]


def test_an_unknown_orientation_lists_the_known():
    with pytest.raises(LfsrError, match="mirror-both"):
        calibrate(field_of(capture()), orientation="sideways")


@pytest.mark.parametrize("scene", ["toy", "transistor", "translucent"])
@pytest.mark.parametrize("inputs", [(0, 6), (2, 4), (3, 4)])
def test_an_upright_lytro_capture_is_left_alone(real_data, scene, inputs):
    rig = calibrate(read(real_data / "train" / scene).select(inputs, inputs))
    assert (rig.orientation.name, rig.resampled) == ("upright", False)


def test_the_stanford_gantry_is_mirrored_both_ways(real_data):
    rig = calibrate(read(real_data / "layouts" / "lego_gantry").select((0, 16), (0, 16)))
    assert (rig.orientation.name, rig.resampled) == ("mirror-both", False)


def test_a_large_grid_is_judged_by_its_corners():
    views, decoded = capture((5, 7), aspect=0.5)[:, ::-1], set()
    field = replace(field_of(views), view=lambda row, column: decoded.add((row, column)) or views[row, column])
    rig = calibrate(field)
    assert decoded == {(0, 0), (0, 6), (4, 0), (4, 6)}
    assert np.array_equal(rig.field.array(), views[:, ::-1])
    assert rig.cell(2, 3).cameras.positions[3] == pytest.approx([0.5, 1], abs=0.02)
    assert median_shift(rig) == pytest.approx(-4, abs=0.25)


def test_a_tie_is_told_and_the_given_order_stands(monkeypatch):
    monkeypatch.setattr("lfsr_cli.rig.depth_order.evidence", lambda *_: [-1.0])
    rig = calibrate(field_of(capture()))
    assert rig.orientation.name == "upright"
    assert "--orientation mirror-both" in rig.notes[0]


@pytest.mark.parametrize("max_size", [30, 64, 120])
def test_near_and_far_do_not_depend_on_max_size(max_size):
    views = capture((1, 2), contrast=0.25)
    rig = calibrate(field_of(views[:, ::-1]), max_size=max_size)
    assert rig.orientation.name == "mirror-columns"
    assert median_shift(rig) == pytest.approx(-4 * max_size / views.shape[3], abs=0.1)


@pytest.mark.parametrize("name", ["mirror-rows", "swap-mirror-both"])
def test_without_tracked_points_the_pixels_find_the_orientation(monkeypatch, name):
    monkeypatch.setattr("lfsr_cli.rig.calibration.reconstruct", lambda views: (None, {0}))
    assert calibrate(field_of(BY_HAND[name](capture()))).orientation.name == name


def test_cameras_that_form_no_grid_are_refused():
    views = np.array([[shot((0, 0)), shot((1, 1))], [shot((0.1, 0.9)), shot((0.4, 0.6))]])
    with pytest.raises(LfsrError, match="not shot from the places of a grid"):
        calibrate(field_of(views))


@pytest.mark.parametrize("seed", range(3))
def test_figure_and_ground_favour_neither_order(seed):
    """Swapping a pair negates the vote, and a pair in its true order gets a positive one."""
    left, right = (grey_of(view, 200) for view in capture((1, 2), seed=seed)[0])
    votes = []
    for match in (match_rows(left, right, -8, 8), match_rows(right, left, -8, 8)):
        votes.append(figure_votes(match).sum() - figure_votes(match.reversed()).sum())
    assert votes[0] > 3
    assert votes[1] == pytest.approx(-votes[0], rel=0.2)


def test_near_is_told_from_far_when_a_layer_was_not_tracked(monkeypatch):
    monkeypatch.setattr("lfsr_cli.rig.estimation.span_around", lambda disparities, pose: (-24.0, -14.0))
    views = capture(disparities=(-20, 4, 16))
    rig = calibrate(field_of(views))
    assert (rig.orientation.name, rig.notes) == ("upright", ())
