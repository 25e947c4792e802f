import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageSequence
from two_planes import FAR, INSIDE, NEAR, PIXEL, SIZE, sharpness, two_planes

import lfsr_cli
from lfsr_cli.formats import decode_image
from lfsr_cli.metrics import psnr
from lfsr_cli.rig import ORIENTATIONS, Rig
from lfsr_cli.visuals.refocus import focus_on

DENSE = two_planes()
CORNERS = DENSE.select([0, 6], [0, 6])
OUTPUTS = {"epi": "out.png", "view": "out.html", "animate": "out.webp", "refocus": "out.png", "depth": "out.pfm"}


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    lfsr_cli.write(DENSE, folder / "dense")
    lfsr_cli.write(CORNERS, folder / "corners")
    return folder


def assert_finds_the_planes(disparity, unit=1):
    for plane, inside in INSIDE.items():
        assert np.median(disparity[inside]) == pytest.approx(plane * unit, abs=0.07 * unit)


def test_refocusing_on_each_plane_makes_that_plane_sharpest():
    disparities = [-2, -1, 0, 1, 2, 3]
    pictures = [lfsr_cli.refocus(DENSE, disparity=disparity) for disparity in disparities]
    for plane in (FAR, NEAR):
        assert disparities[np.argmax([sharpness(picture, plane) for picture in pictures])] == plane


@pytest.mark.parametrize("plane", [FAR, NEAR])
def test_refocusing_at_a_pixel_restores_its_plane(lfsr, scenes, tmp_path, plane):
    x, y = PIXEL[plane]
    assert lfsr("refocus", scenes / "dense", tmp_path / "out.png", "--at", f"{x},{y}").status == 0
    assert psnr(decode_image(tmp_path / "out.png")[INSIDE[plane]], DENSE.view(3, 3)[INSIDE[plane]]) > 40


def test_a_focal_stack_runs_from_far_to_near(lfsr, scenes, tmp_path):
    assert lfsr("refocus", scenes / "dense", tmp_path / "stack.png", "--stack", 3).status == 0
    far, middle, near = map(decode_image, sorted(tmp_path.iterdir()))
    assert sharpness(far, FAR) > sharpness(middle, FAR)
    assert sharpness(near, NEAR) > sharpness(middle, NEAR)


def test_four_views_are_made_dense_so_that_the_blur_has_no_ghosts():
    truth, inside = lfsr_cli.refocus(DENSE, disparity=NEAR), np.s_[8:-8, 8:-8]
    alone = Rig.ideal(CORNERS)
    (ghostly,) = focus_on(replace(alone, cameras=alone.cameras.map(lambda values: 6 * values)), [NEAR])
    filled = lfsr_cli.refocus(CORNERS, disparity=NEAR)
    assert psnr(filled[inside], truth[inside]) > psnr(ghostly[inside], truth[inside]) + 8


def test_depth_writes_a_pfm_that_is_read_bottom_row_first(lfsr, scenes, tmp_path):
    assert lfsr("depth", scenes / "dense", tmp_path / "out.pfm", "--model", "flow").status == 0
    kind, size, scale, data = (tmp_path / "out.pfm").read_bytes().split(b"\n", 3)
    assert (kind, size.split(), float(scale)) == (b"Pf", [b"128", b"96"], -1)
    assert np.array_equal(np.frombuffer(data, "<f4").reshape(SIZE)[::-1], lfsr_cli.depth(DENSE, model="flow"))
    assert decode_image(tmp_path / "out.png").shape[2] >= 3


def test_depth_from_corners_is_in_steps_of_the_dense_grid():
    assert_finds_the_planes(lfsr_cli.depth(CORNERS))
    assert_finds_the_planes(lfsr_cli.depth(CORNERS, views=(2, 2), model="flow"), unit=6)
    assert_finds_the_planes(lfsr_cli.depth(DENSE.select([0, 6], [0, 3, 6]), model="flow"))
    assert_finds_the_planes(lfsr_cli.depth(DENSE.select([3], [0, 6]), model="flow"))


def test_depth_from_a_dense_field_does_not_hang_on_its_corners():
    views = DENSE.array()
    views[::6, ::6, 16:80, 6:52] = views[3, 3, 16:80, 6:52]  # to the corners, the wall stands still
    field = lfsr_cli.LightField.from_array(views)
    assert np.median(lfsr_cli.depth(field.select([0, 6], [0, 6]))[INSIDE[FAR]]) > FAR / 2
    assert_finds_the_planes(lfsr_cli.depth(field))


@pytest.mark.parametrize("grid", [(8, 10), (1, 7), (9, 1), (4, 3)])
def test_depth_is_of_the_central_view_on_any_grid(grid):
    disparity = lfsr_cli.depth(two_planes(grid), views=grid, model="flow", orientation="upright")
    assert_finds_the_planes(disparity)


@pytest.mark.parametrize("name", ["mirror-columns", "mirror-both", "swap-mirror-rows"])
def test_depth_has_the_same_sign_however_the_views_are_numbered(name):
    assert_finds_the_planes(lfsr_cli.depth(ORIENTATIONS[name].to_given(DENSE), model="flow"))
    assert_finds_the_planes(lfsr_cli.depth(ORIENTATIONS[name].to_given(CORNERS), model="flow"))


@pytest.mark.parametrize("scene", ["dense", "corners"])
def test_a_sweep_passes_through_the_true_views(lfsr, scenes, tmp_path, scene):
    options = "--path", "sweep", "--frames", 4, "--focus", 0, "--model", "flow"
    assert lfsr("animate", scenes / scene, tmp_path / "out.webp", *options).status == 0
    with Image.open(tmp_path / "out.webp") as animation:
        frames = [np.array(frame.convert("RGB")) for frame in ImageSequence.Iterator(animation)]
    assert [np.argmax([psnr(frame, DENSE.view(3, column)) for column in range(7)]) for frame in frames] == [0, 3, 6, 3]


@pytest.mark.parametrize("command", OUTPUTS)
def test_grey_16_bit_views_of_a_rail_with_an_odd_name_are_drawn(lfsr, tmp_path, command):
    source = tmp_path / "$\\frac$ 光.npy"
    np.save(source, DENSE.array()[3:4, :, 30:47, 50:73, 0].astype(np.uint16) * 257)
    assert lfsr(command, source, tmp_path / OUTPUTS[command]).status == 0
    assert (tmp_path / OUTPUTS[command]).stat().st_size > 200


@pytest.mark.parametrize("command", OUTPUTS)
def test_an_existing_file_stays_unless_overwrite_is_given(lfsr, scenes, tmp_path, command):
    out = tmp_path / OUTPUTS[command]
    out.write_text("mine")
    assert "--overwrite" in lfsr(command, scenes / "dense", out).error()
    assert (out.read_text(), list(tmp_path.iterdir())) == ("mine", [out])


def test_no_input_is_replaced_even_with_overwrite(lfsr, scenes, tmp_path):
    lfsr_cli.write(DENSE, tmp_path / "copy")
    view = tmp_path / "copy" / "view_03_03.png"
    before = view.read_bytes()
    for arguments in (
        ("refocus", tmp_path / "copy", view),
        ("depth", tmp_path / "copy", view.with_suffix(".pfm")),
        ("epi", scenes / "dense", view, "--reference", tmp_path / "copy"),
    ):
        assert "is the input" in lfsr(*arguments, "--overwrite").error()
    assert view.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("epi dense out.png --y 96", "from 0 to 95"),
        ("epi dense out.png --x -1", "from 0 to 127"),
        ("epi corners out.png --reference dense", "do not pair up"),
        ("epi dense out.png --reference corners", "do not pair up"),
        ("epi dense out.png --crop 1x1", "one view"),
        ("view dense out.png", ".html"),
        ("view corners out.html --views 8x8 --reference dense", "do not pair up"),
        ("animate dense out.avi", ".mp4"),
        ("animate dense out.gif --frames 100000", "from 2 to 600"),
        ("refocus dense out.png --at 128,0", "outside"),
        ("refocus dense out.png --disparity nan", "out of range"),
        ("refocus dense out.png --aperture 2.8", "from 0 to 1"),
        ("refocus corners corners/stack.png --stack 9", "taken for its views"),
        ("depth dense out.pfm --views 9x9", "13x13"),
    ],
)
def test_bad_input_gets_one_line_and_no_file(lfsr, scenes, monkeypatch, arguments, cause):
    monkeypatch.chdir(scenes)
    before = sorted(scenes.rglob("*"))
    assert cause in lfsr(*arguments.split()).error()
    assert sorted(scenes.rglob("*")) == before


def test_a_report_has_its_figures_and_its_tables_in_three_notations(lfsr, scenes, tmp_path):
    arguments = "eval", scenes / "dense", "--model", "flow", "--model", "blend", "--report", tmp_path
    scores = lfsr(*arguments, "--json").json()["results"]
    files = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.*")}
    tables = {f"{name}.{suffix}" for name in ("scores", "table") for suffix in ("csv", "md", "tex")}
    assert files == {"figures/dense.png", "figures/dense.pdf", *tables}
    assert f"| dense | blend | {scores[1]['psnr']:.2f} |" in (tmp_path / "scores.md").read_text()
    assert "--overwrite" in lfsr(*arguments).error()


def test_a_dense_field_is_drawn_without_torch(scenes, tmp_path):
    calls = "; ".join(
        f"lfsr.{command}(field, '{command}_{name}')" for command, name in OUTPUTS.items() if command != "depth"
    )
    script = f"import sys, lfsr_cli as lfsr; field = lfsr.read(sys.argv[1]); {calls}; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script, scenes / "dense"], cwd=tmp_path, check=True)
