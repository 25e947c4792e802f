import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from two_planes import FAR, INSIDE, NEAR, two_planes

from lfsr_cli.lightfield import LightField, ViewStream
from lfsr_cli.metrics import psnr
from lfsr_cli.rig import Rig
from lfsr_cli.visuals import tables
from lfsr_cli.visuals.animation import camera_path, views_between
from lfsr_cli.visuals.details import most_central_new_view, worst_regions
from lfsr_cli.visuals.disparity import rough_disparity
from lfsr_cli.visuals.epi import EpiCollector
from lfsr_cli.visuals.figures import epi_figure
from lfsr_cli.visuals.refocus import focus_on

VIEWS = np.random.default_rng(0).integers(0, 65536, (3, 5, 17, 23, 3), np.uint16)


def test_the_collector_finds_the_middle_lines_in_any_order_of_views():
    order = list(np.ndindex(3, 5))[::-1]
    collector = EpiCollector(ViewStream((3, 5), (17, 23), 3, VIEWS.dtype, ((*at, VIEWS[at]) for at in order)))
    assert np.array_equal(collector.stream.collect().array(), VIEWS)
    images = collector.images()
    assert np.array_equal(images["epi/horizontal.png"], VIEWS[1, :, 8].repeat(12, 0))
    assert np.array_equal(images["epi/vertical.png"], VIEWS[:, 2, :, 11].swapaxes(0, 1).repeat(21, 1))


def test_the_epi_figure_shows_result_truth_and_difference():
    truth = (VIEWS[..., :1] >> 9).astype(np.uint8)
    result = truth.copy()
    result[1, 4, 6, 20] += 51
    sheet = epi_figure(LightField.from_array(result), LightField.from_array(truth), [6], [])
    panels = {axes.get_title(): axes.images[0].get_array() for axes in sheet.figure.axes if axes.images}
    assert np.array_equal(panels["y = 6: result"][..., :1], result[1, :, 6])
    assert np.array_equal(panels["y = 6: truth"][..., :1], truth[1, :, 6])
    assert np.argwhere(panels["y = 6: difference"]).tolist() == [[4, 20]]
    assert panels["y = 6: difference"].max() == pytest.approx(51 * 219 / 255)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.floats(-30, 30), st.floats(0, 1))
def test_refocusing_keeps_a_plain_colour_to_the_very_edge(disparity, aperture):
    plain = np.full_like(VIEWS, 40000)
    (picture,) = focus_on(Rig.ideal(LightField.from_array(plain)), [disparity], aperture)
    assert np.array_equal(picture, plain[0, 0])


def test_a_closed_aperture_gives_the_central_view():
    assert np.array_equal(focus_on(Rig.ideal(LightField.from_array(VIEWS)), [1.3], 0)[0], VIEWS[1, 2])


def test_refocusing_follows_the_cameras_true_places():
    views = two_planes().array()[::3, 2:5]  # three times as far apart down as across
    views[0, 0] = np.roll(views[0, 0], 2, axis=1)
    rig = Rig.ideal(LightField.from_array(views))
    rig.cameras.positions[..., 0] *= 3
    rig.cameras.offsets[0, 0] = 0, 2
    assert np.array_equal(focus_on(rig, [NEAR])[0][INSIDE[NEAR]], views[1, 1][INSIDE[NEAR]])


@pytest.mark.parametrize("grid", [(7, 7), (1, 7), (8, 1)])
def test_disparity_is_in_pixels_between_neighbours_and_larger_is_nearer(grid):
    disparity = rough_disparity(Rig.ideal(two_planes(grid)))
    for plane, inside in INSIDE.items():
        assert (np.abs(disparity[inside] - plane) < 0.1).mean() > 0.95


def test_dark_outer_views_do_not_bend_disparity():
    views = two_planes().array()
    views[[0, -1]] = views[[0, -1]] * 0.75
    disparity = rough_disparity(Rig.ideal(LightField.from_array(views)))
    assert np.abs(disparity[INSIDE[FAR]] - FAR).mean() < 0.02


def test_a_view_between_views_has_no_ghosts():
    fine = two_planes((13, 13))
    rig = Rig.ideal(fine.select(range(0, 13, 2), range(0, 13, 2)))
    (view,) = views_between(rig, np.array([[5, 7]]) / 12)
    assert all(psnr(view[inside], fine.view(5, 7)[inside]) > 40 for inside in INSIDE.values())


@pytest.mark.parametrize("path", ["orbit", "sweep"])
@pytest.mark.parametrize("grid", [(7, 7), (1, 7), (7, 1)])
def test_a_path_loops_without_a_jump_and_spans_the_views(path, grid):
    points = camera_path(path, 48, grid)
    assert np.abs(points - np.roll(points, 1, 0)).max() < 0.07
    moves = [grid[0] > 1 and (path == "orbit" or grid[1] == 1), grid[1] > 1]
    assert np.ptp(points, axis=0).tolist() == moves


def test_the_worst_regions_are_apart_and_inside_the_border():
    error = np.zeros((60, 90), np.float32)
    error[:4], error[20:30, 60:70], error[40:50, 10:20] = 9, 3, 2
    assert worst_regions(error, 10, border=5) == [(20, 60), (40, 10)]


def test_an_input_view_is_not_shown_as_the_error_map():
    psnrs = np.ones((7, 7), np.float32)
    assert most_central_new_view(psnrs) == (3, 3)
    psnrs[::3, ::3] = np.nan
    assert most_central_new_view(psnrs) == (2, 3)


ROWS = [
    {"scene": "=1+1", "model": "a_b|<i>", "psnr": 30.004, "ssim": 0.9, "seconds": None},
    {"scene": "[50%], \\x", "model": "a_b|<i>", "psnr": 33.0, "ssim": 0.95, "seconds": None},
]


def test_names_stay_text_in_csv():
    assert list(csv.reader(io.StringIO(tables.to_csv(ROWS)))) == [
        ["scene", "model", "psnr", "ssim"],
        ["'=1+1", "a_b|<i>", "30.004", "0.9"],
        ["[50%], \\x", "a_b|<i>", "33.0", "0.95"],
    ]


def test_names_stay_text_in_markdown_and_latex():
    assert tables.to_markdown(ROWS).splitlines()[3:] == [
        r"| \[50%\], \\x | a\_b\|\<i\> | 33.00 | 0.9500 |",
    ]
    expected = r"{[}50\%], \textbackslash{}x & a\_b\textbar{}\textless{}i\textgreater{} & 33.00 & 0.9500 \\"
    assert expected in tables.to_latex(ROWS).splitlines()
