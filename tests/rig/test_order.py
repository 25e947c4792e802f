from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rig.captures import capture, field_of

from lfsr_cli import read
from lfsr_cli.errors import LfsrError
from lfsr_cli.rig import ORIENTATIONS, Orientation, calibrate
from lfsr_cli.rig.depth_order import DECISIVE, cues
from lfsr_cli.scenes import generate_light_field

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
    assert rig.zero_parallax == pytest.approx(-4, abs=0.25)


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
    assert rig.cell(0, 0).positions.tolist() == [[0, 0], [0, 1], [0, 0], [0, 1]]


@pytest.mark.parametrize("disparities", [(0,), (5,), (-5,), (-0.3, 0, 0.3)])
def test_without_occlusions_the_given_order_stands(disparities):
    views = capture(disparities=disparities)
    assert calibrate(field_of(views)).orientation.name == "upright"
    assert calibrate(field_of(views[::-1, ::-1])).orientation.name == "upright"


def test_a_stated_orientation_is_obeyed_even_against_the_pictures():
    views = capture()
    rig = calibrate(field_of(views), orientation="mirror-rows")
    assert np.array_equal(rig.field.array(), views[::-1])
    assert not rig.cell(0, 0).offsets.any()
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
    assert rig.cell(2, 3).positions[3] == pytest.approx([0.5, 1], abs=0.02)
    assert rig.zero_parallax == pytest.approx(-4, abs=0.25)


@pytest.mark.parametrize("seed", [1, 4])
def test_near_is_told_from_far_when_the_far_layers_were_not_tracked(seed):
    views = generate_light_field((2, 2), (160, 200), shift=20, seed=seed, colour=False)[0].array()[..., 0]
    ring = list(views[[0, 0, 1, 1], [0, 1, 1, 0]].astype(np.float32) / 255)
    positions = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) - 0.5
    assert cues(ring, positions, np.array([-2.0, 9]))[0] > DECISIVE
