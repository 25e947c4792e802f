import json
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from core.flat import load_views, save_views, wall

import lfsr_cli
from lfsr_cli.metrics import luma, psnr, without_border

EXAMPLES = Path(__file__).parents[2] / "examples"
FLOW = ("--model", "flow")
BLEND = ("--model", "blend")


@pytest.fixture
def corners(tmp_path):
    return save_views(wall()[::6, ::6], tmp_path / "corners")


@pytest.mark.parametrize(("channels", "dtype"), [(3, np.uint8), (1, np.uint8), (3, np.uint16)])
def test_four_corners_become_the_views_between_them(lfsr, tmp_path, channels, dtype):
    truth, out = wall(channels=channels, dtype=dtype), tmp_path / "out"
    said = lfsr("upscale", save_views(truth[::6, ::6], tmp_path / "in"), out, *FLOW, "--json").json()
    made, manifest = load_views(out, (7, 7)), json.loads((out / "lightfield.json").read_text())
    assert (made.shape, made.dtype) == (truth.shape, truth.dtype)
    assert np.array_equal(made[::6, ::6], truth[::6, ::6])
    assert psnr(made[:, :, 10:-10, 10:-10], truth[:, :, 10:-10, 10:-10]) > 40
    assert manifest["originals"] == said["originals"] == [[0, 0], [0, 6], [6, 0], [6, 6]]
    assert (manifest["model"], manifest["settings"]["chroma"]) == ("flow", "warped")
    assert {"epi/horizontal.png", "epi/vertical.png"} <= set(manifest["files"])


@pytest.mark.parametrize("orientation", ["mirror-rows", "swap", "swap-mirror-columns"])
def test_the_output_keeps_the_users_order(orientation):
    def renumbered(views):
        views = views[::-1] if "rows" in orientation else views[:, ::-1] if "columns" in orientation else views
        return views.swapaxes(0, 1) if "swap" in orientation else views

    truth = renumbered(wall((5, 7)))
    sparse = lfsr_cli.LightField.from_array(renumbered(wall((5, 7))[::4, ::3]))
    made = lfsr_cli.upscale(sparse, truth.shape[:2], model="flow", orientation=orientation).array()
    assert psnr(made[:, :, 10:-10, 10:-10], truth[:, :, 10:-10, 10:-10]) > 40


def test_a_dense_input_is_rebuilt_and_scored_alike_as_a_folder_as_a_macpi_and_by_eval(lfsr, tmp_path):
    truth = wall((9, 9))
    folder, macpi = save_views(truth, tmp_path / "scene"), tmp_path / "macpi.png"
    cv2.imwrite(str(macpi), truth.transpose(2, 0, 3, 1, 4).reshape(9 * 59, 9 * 67, 3)[..., ::-1])
    run = lfsr("upscale", folder, tmp_path / "a", *BLEND, "--json")
    assert lfsr("upscale", macpi, tmp_path / "b", *BLEND, "--layout", "macpi", "--grid", "9x9").status == 0
    made = load_views(tmp_path / "a", (7, 7))
    assert np.array_equal(made, load_views(tmp_path / "b", (7, 7)))

    new = [(r, c) for r, c in np.ndindex(7, 7) if r % 6 or c % 6]
    score = np.mean([psnr(without_border(luma(made[r, c])), without_border(luma(truth[r + 1, c + 1]))) for r, c in new])
    assert run.json()["psnr"] == pytest.approx(score)
    assert f"{score:.2f} dB" in run.stderr and "--crop 7x7 --views 13x13" in run.stderr
    assert lfsr("eval", folder, *BLEND, "--json").json()["results"][0]["psnr"] == pytest.approx(score, abs=0.05)


def test_a_finer_grid_keeps_every_view_of_a_dense_input(lfsr, tmp_path):
    truth, out = wall((9, 9), (17, 23)), tmp_path / "out"
    run = lfsr("upscale", save_views(truth, tmp_path / "in"), out, *BLEND, "--crop", "7x7", "--views", "13x13")
    assert run.status == 0, run.stderr
    assert np.array_equal(load_views(out, (13, 13))[::2, ::2], truth[1:8, 1:8])


def test_a_quilt_runs_from_left_to_right_even_from_a_mirrored_input(lfsr, tmp_path):
    views = wall((2, 2), (96, 72), step=4)
    flags = *FLOW, "--to", "quilt", "--focus", 0, "--orientation", "mirror-columns", "--json"
    said = lfsr("upscale", save_views(views[:, ::-1], tmp_path / "in"), tmp_path / "quilt.jpg", *flags).json()
    assert Path(said["out"]).name == "quilt_qs8x6a0.75.jpg"
    quilt = cv2.resize(cv2.imread(said["out"])[..., ::-1], (8 * 72, 6 * 96), interpolation=cv2.INTER_AREA)
    first, last, middle_row = quilt[-96:, :72], quilt[:96, -72:], views[0, :, 2:]
    assert psnr(first[8:-8, 8:-8], middle_row[0, 8:-6, 8:-8]) > 32
    assert psnr(last[8:-8, 8:-8], middle_row[1, 8:-6, 8:-8]) > 32


def test_a_batch_goes_on_past_a_bad_scene_and_a_rerun_skips_or_refuses(lfsr, tmp_path):
    source, out = tmp_path / "scenes", tmp_path / "out"
    for name in "abc":
        save_views(wall((2, 2)), source / name)
    (source / "b" / "view_01_01.png").write_bytes(b"broken")

    def statuses(*flags):
        run = lfsr("upscale", source, out, "--views", "3x3", "--json", *flags)
        assert run.status == 1
        return [result["status"] for result in json.loads(run.stdout)["results"]]

    assert statuses(*BLEND) == ["done", "failed", "done"]
    assert statuses(*BLEND) == ["skipped", "failed", "skipped"]
    assert statuses(*FLOW) == ["failed"] * 3
    assert "no model" in lfsr("upscale", source, tmp_path / "other", "--model", "absent").error()


@pytest.mark.parametrize(
    ("flags", "remedy"),
    [
        (("--views", "1x7"), "--views 2x7"),
        (("--views", "99x99"), "65×65"),
        (("--crop", "3x3"), "fewer"),
        (("--device", "cuda:99"), "cpu"),
        (("--model", "lfsr_cli.models.qeg:Qeg", "--views", "9x9"), "--model sweep"),
        (("--model", "lfsr_cli.models.qeg:Qeg", "--to", "quilt"), "--model sweep"),
        (("--orientation", "sideways"), "upright"),
    ],
)
def test_a_bad_request_gets_one_line_and_leaves_nothing(lfsr, corners, tmp_path, flags, remedy):
    assert remedy in lfsr("upscale", corners, tmp_path / "out", *BLEND, *flags).error()
    assert [path.name for path in tmp_path.iterdir()] == ["corners"]


def test_a_truncated_view_leaves_no_output_even_if_it_is_met_last(lfsr, tmp_path):
    view = save_views(wall(), tmp_path / "in") / "view_06_05.png"
    view.write_bytes(view.read_bytes()[:2000])
    assert view.name in lfsr("upscale", view.parent, tmp_path / "out", *BLEND).error()
    assert not (tmp_path / "out").exists()


def test_an_earlier_output_needs_overwrite(lfsr, corners, tmp_path):
    arguments = "upscale", corners, tmp_path / "out", *BLEND, "--views", "3x3"
    assert lfsr(*arguments).status == 0
    assert "--overwrite" in lfsr(*arguments).error()
    assert lfsr(*arguments, "--overwrite").status == 0


@pytest.mark.parametrize("flags", [("--views", "seven"), ("--focus", 1), ("--to", "quilt", "--views", "7x7")])
def test_wrong_usage_has_status_two(lfsr, corners, tmp_path, flags):
    assert lfsr("upscale", corners, tmp_path / "out", *flags).status == 2


def test_progress_counts_every_view(corners):
    calls = []
    lfsr_cli.upscale(lfsr_cli.read(corners), (3, 4), model="blend", progress=lambda *call: calls.append(call))
    assert calls == [(done, 12) for done in range(1, 13)]


def test_the_python_example_runs_with_the_default_model(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["upscale.py", str(tmp_path / "dense")])
    corners = lfsr_cli.read(EXAMPLES / "corners").array()[:, :, 100:148, 130:194]  # the whole takes seconds
    lfsr_cli.write(corners, tmp_path / "corners")
    runpy.run_path(str(shutil.copy(EXAMPLES / "upscale.py", tmp_path)))
    dense = lfsr_cli.read(tmp_path / "dense")
    assert (dense.grid, dense.channels) == ((7, 7), 3)
    assert np.array_equal(dense.view(6, 0), corners[1, 0])


def test_help_imports_nothing_heavy_and_planning_needs_no_torch():
    script = """
import sys
from lfsr_cli.commands import build_app
build_app()
assert not {"torch", "numpy", "cv2"} & set(sys.modules)
import lfsr_cli.api.upscale
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
