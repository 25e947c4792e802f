"""Views outside the inputs."""

import re
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from core.flat import load_views, save_views, square_rig, wall
from hypothesis import given, settings
from hypothesis import strategies as st

import lfsr_cli
from lfsr_cli.cameras import Cameras, lattice, views_around
from lfsr_cli.errors import LfsrError
from lfsr_cli.metrics import psnr
from lfsr_cli.pipeline import grids
from lfsr_cli.rig.motion import Moved
from lfsr_cli.synthesis import Engine, render_views

INSIDE = np.s_[..., 10:-10, 10:-10, :]


@pytest.mark.parametrize(
    ("grid", "margin", "rows", "columns"),
    [((5, 7), 1, [1, 3], [1, 5]), ((1, 8), 2, [0], [2, 5]), ((7, 1), 1, [1, 3, 5], [0])],
)
def test_a_wall_goes_on_moving_past_the_inputs(grid, margin, rows, columns):
    truth = wall(grid, (48, 56))
    made = lfsr_cli.upscale(truth[np.ix_(rows, columns)], grid, margin=margin, model="flow", orientation="upright")
    views = made.array()
    assert made.record["originals"] == [list(place) for place in product(rows, columns)]
    assert np.array_equal(views[np.ix_(rows, columns)], truth[np.ix_(rows, columns)])
    assert min(psnr(views[place][INSIDE], truth[place][INSIDE]) for place in np.ndindex(grid)) > 40


def test_sweep_extrapolates_by_whole_steps_too():
    truth = wall((1, 4), (40, 48), step=2)
    made = dict(render_views(square_rig(truth[:, 1:3]), [(0, -1), (0, 2)], Engine.load("sweep", device="cpu")))
    assert psnr(made[0][INSIDE], truth[0, 0][INSIDE]) > 35 < psnr(made[1][INSIDE], truth[0, 3][INSIDE])


def test_a_moved_subject_comes_from_the_nearest_input_outside_too():
    truth = wall((1, 4), (40, 48), step=2)
    everywhere = Moved(mask=np.ones((40, 48), np.float32), disparity=np.full((40, 48), 2 / 48, np.float32))
    rig = replace(square_rig(truth[:, 1:3]), moved={(0, 0): everywhere, (0, 1): everywhere})
    ((_, made),) = render_views(rig, [(0, 2)], Engine.load("flow", device="cpu"))
    assert np.array_equal(made[INSIDE], truth[0, 3][INSIDE])


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.integers(2, 5), st.integers(1, 20), st.integers(0, 4))
def test_the_inputs_fall_on_views_or_the_advice_makes_them(inputs, views, margin):
    try:
        grids.check_holds((1, views), (1, inputs), "scene", margin)
    except LfsrError as refusal:
        assert views <= 2 * margin + 1 or (views - 2 * margin - 1) % (inputs - 1)
        views = int(re.findall(r"1x(\d+)", str(refusal))[0])
    columns = [column for _, column in grids.input_places((1, inputs), (1, views), margin)]
    assert (columns[0], columns[-1]) == (margin, views - 1 - margin)
    assert np.allclose(grids.viewpoints_of((1, views), margin)[columns, 1], np.linspace(0, 1, inputs))


def test_cameras_outside_a_grid_continue_its_steps():
    places, shares = views_around(np.array([-0.5, 2.25]), (2, 3))
    assert np.allclose(shares @ places, [-0.5, 2.25])
    assert np.allclose(Cameras.regular((2, 3)).interpolated((5, 7), 1).positions, (lattice((5, 7)) - 1) / 2)


def test_the_commands_count_the_margin_within_the_views(lfsr, tmp_path):
    truth = wall((1, 7), (56, 64))
    pair, row = save_views(truth[:, [1, 5]], tmp_path / "pair"), save_views(truth, tmp_path / "row")
    flags = "--margin", 1, "--model", "flow", "--json"
    assert lfsr("upscale", pair, tmp_path / "out", *flags).json()["grid"] == [1, 7]
    assert psnr(load_views(tmp_path / "out", (1, 7))[INSIDE], truth[INSIDE]) > 40
    (scores,) = lfsr("eval", row, "--views", "1x7", *flags).json()["results"]
    assert scores["psnr"] > 40


@pytest.mark.parametrize(("made_with", "scored_with"), [(1, 0), (0, 2)])
def test_a_result_is_not_scored_under_another_margin(tmp_path, made_with, scored_with):
    truth = wall((1, 7), (56, 60))
    made = truth + np.uint8(4 * (np.indices(truth.shape[:-1]).sum(0) % 2))[..., None]
    made[:, [made_with, 6 - made_with]] = truth[:, [made_with, 6 - made_with]]
    result = save_views(made, tmp_path / "result")
    assert lfsr_cli.score(result, truth, views="1x7", margin=made_with).psnr < 45
    with pytest.raises(LfsrError, match=f"Score it with --margin {made_with}"):
        lfsr_cli.score(result, truth, views="1x7", margin=scored_with)


def test_a_dense_field_is_rebuilt_from_its_inner_corners():
    truth = wall((8, 8), (24, 32))
    record = lfsr_cli.upscale(truth, 8, margin=2, model="flow").record
    assert record["originals"] == [[2, 2], [2, 5], [5, 2], [5, 5]]
    assert record["psnr"] > 25


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"model": "blend", "margin": 1}, "blend cannot make views outside its inputs"),
        ({"model": "multirep", "margin": 1}, "train it with --margin"),
        ({"views": 4, "margin": 2}, "Use --views 6x6, or a smaller --margin"),
        ({"margin": 40, "model": "flow"}, "outside the limit"),
        ({"margin": -1}, "whole number"),
        ({"margin": 0.5}, "whole number"),
    ],
)
def test_a_margin_that_cannot_be_made_is_refused(keywords, message):
    with pytest.raises(LfsrError, match=message):
        lfsr_cli.upscale(wall((2, 2), (17, 23)), **keywords)
