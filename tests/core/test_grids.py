import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import LightField
from lfsr_cli.pipeline import grids
from lfsr_cli.pipeline.options import Options
from lfsr_cli.pipeline.selection import corners_if_dense


def select(field, views=None, crop=None):
    return corners_if_dense(field, Options(views=views, crop=crop))


def numbered(rows, columns, dark_rings=0):
    """A field whose pixels give their view's row and column."""
    views = np.full((rows, columns, 17, 23, 3), 200, np.uint8)
    views[..., 0], views[..., 1] = np.indices((rows, columns))[..., None, None]
    lit = np.zeros((rows, columns), bool)
    lit[dark_rings : rows - dark_rings, dark_rings : columns - dark_rings] = True
    views[~lit, ..., 2] = 5
    return LightField.from_array(views)


def places(field):
    numbers = field.array()[:, :, 0, 0]
    return numbers[:, 0, 0].tolist(), numbers[0, :, 1].tolist()


@pytest.mark.parametrize(
    ("inputs", "views"), [((2, 2), (7, 7)), ((3, 3), (7, 7)), ((1, 2), (1, 7)), ((5, 6), (9, 11)), ((4, 1), (7, 1))]
)
def test_the_default_grid_is_the_smallest_of_seven_or_more(inputs, views):
    assert grids.default_grid(inputs) == views


@settings(derandomize=True, deadline=None)
@given(st.tuples(st.integers(1, 9), st.integers(2, 9)), st.tuples(st.integers(1, 65), st.integers(1, 65)))
def test_a_grid_is_taken_if_it_contains_the_inputs_and_else_the_advice_does(inputs, views):
    def contains(grid):
        return all(
            fine == 1 if coarse == 1 else fine > 1 and (fine - 1) % (coarse - 1) == 0
            for coarse, fine in zip(inputs, grid, strict=True)
        )

    if contains(views):
        grids.check_holds(views, inputs, "scene")
        return
    with pytest.raises(LfsrError) as refusal:
        grids.check_holds(views, inputs, "scene")
    advice = [(int(rows), int(columns)) for rows, columns in re.findall(r"(\d+)x(\d+)", str(refusal.value))]
    assert advice and all(contains(grid) and grid[0] * grid[1] <= 65 * 65 for grid in advice)


def test_the_error_names_the_nearest_grids():
    with pytest.raises(LfsrError, match="--views 7x7 or 9x9"):
        select(numbered(3, 3), (8, 8))


@pytest.mark.parametrize(
    ("side", "views", "crop", "used"),
    [
        (14, None, None, [4, 10]),
        (9, None, None, [1, 7]),
        (9, (7, 7), None, [1, 7]),
        (9, (4, 4), None, [1, 7]),
        (9, (9, 9), None, [0, 8]),
        (9, (17, 17), None, range(9)),
        (9, (13, 13), (7, 7), range(1, 8)),
        (9, None, (3, 3), range(3, 6)),
        (5, None, None, range(5)),
    ],
)
def test_a_dense_input_is_kept_for_a_finer_grid_and_otherwise_rebuilt(side, views, crop, used):
    selection = select(numbered(side, side), views, crop)
    assert places(selection.inputs) == (list(used), list(used))
    assert (selection.truth is not None) == (len(used) == 2)


def test_dark_outer_views_are_never_used():
    lytro = numbered(14, 14, dark_rings=2)
    assert places(select(lytro, (19, 19)).inputs)[0] == list(range(2, 12))
    with pytest.raises(LfsrError, match="--crop 10x10"):
        select(lytro, (27, 27), (14, 14))
    with pytest.raises(LfsrError, match="--crop 7x7 --views 13x13"):
        select(lytro, (13, 13))
    assert places(select(numbered(9, 9, dark_rings=2)).inputs)[0] == list(range(2, 7))


@pytest.mark.parametrize(("grid", "views"), [((1, 1), None), ((2, 2), (66, 65)), ((2, 2), (0, 7)), ((7, 7), (1, 1))])
def test_impossible_grids_are_refused(grid, views):
    with pytest.raises(LfsrError):
        select(numbered(*grid), views)
