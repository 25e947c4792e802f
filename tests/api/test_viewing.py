"""What goes into the viewer's page. tests/browser has what a browser makes of it."""

import base64
import io
import json
import re

import numpy as np
import pytest
from PIL import Image
from two_planes import two_planes

import lfsr_cli
from lfsr_cli.metrics import luma
from lfsr_cli.rig import ORIENTATIONS
from lfsr_cli.visuals.viewer import longest_side_for, page

DENSE = two_planes()


def scene_in(path):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', path.read_text("utf-8"))[1])


def test_a_page_of_noise_keeps_under_8_mb(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (512, 512, 3), np.uint8)
    field = lfsr_cli.LightField.from_array(np.broadcast_to(noise, (7, 7, *noise.shape)))
    lfsr_cli.view(field, tmp_path / "out.html", orientation="upright")
    assert (tmp_path / "out.html").stat().st_size < 8e6


@pytest.mark.parametrize(("grid", "size", "fields"), [((7, 7), (1080, 1920), 2), ((17, 17), (1024, 1024), 1)])
def test_common_large_light_fields_keep_their_size(grid, size, fields):
    assert longest_side_for(grid, size, fields) >= max(size)


def test_a_page_shrinks_views_that_a_browser_could_not_hold(tmp_path, monkeypatch):
    monkeypatch.setattr(page, "MAX_PIXELS", 2 * 49 * 48 * 64)
    notes = []
    lfsr_cli.view(DENSE, tmp_path / "out.html", reference=DENSE, note=notes.append)
    assert scene_in(tmp_path / "out.html")["size"] == [48, 64]
    assert "the page shows the views at 64×48" in notes


@pytest.mark.parametrize("source", ["corners", "result", "mirrored Y"])
def test_a_scaled_down_page_has_the_psnr_of_eval(lfsr, tmp_path, source):
    bright = (DENSE.array() * 1.6).clip(0, 255).astype(np.uint8)  # where a model overshoots, clipping would gain
    truth = ORIENTATIONS["swap-mirror-rows"].to_given(lfsr_cli.LightField.from_array(bright))
    views = truth.select([0, 6], [0, 6]).array()
    if source != "corners":
        views = lfsr_cli.upscale(lfsr_cli.LightField.from_array(views), model="blend").array()
    np.save(given := tmp_path / "in.npy", luma(views)[:, ::-1] if source == "mirrored Y" else views)
    np.save(tmp_path / "truth.npy", truth.array())
    method = ("--model", "flow") if source == "corners" else ("--result", given)
    (score,) = lfsr("eval", tmp_path / "truth.npy", *method, "--json").json()["results"]
    options = "--reference", tmp_path / "truth.npy", "--model", "flow", "--max-size", 48
    assert lfsr("view", given, tmp_path / "out.html", *options).status == 0
    assert scene_in(tmp_path / "out.html")["comparison"]["mean"] == pytest.approx(score["psnr"], abs=1e-4)


def test_a_result_whose_corners_were_changed_is_scored_without_them_as_eval_does(tmp_path):
    lfsr_cli.view(lfsr_cli.LightField.from_array(DENSE.array() ^ 1), tmp_path / "out.html", reference=DENSE)
    assert np.flatnonzero(scene_in(tmp_path / "out.html")["comparison"]["inputs"]).tolist() == [0, 6, 42, 48]


def test_a_sparse_fields_inputs_are_left_out_even_where_they_differ_from_the_reference(tmp_path):
    sparse = lfsr_cli.LightField.from_array(DENSE.array()[3:4, ::3] ^ 1)
    lfsr_cli.view(sparse, tmp_path / "out.html", reference=DENSE.select([3], range(7)), model="blend")
    assert np.flatnonzero(scene_in(tmp_path / "out.html")["comparison"]["inputs"]).tolist() == [0, 3, 6]


@pytest.mark.parametrize("budget", [1, 10**8])
def test_a_page_holds_nothing_of_what_transparency_hides(tmp_path, monkeypatch, budget):
    monkeypatch.setattr(page, "BYTES_TO_SHARE", budget)
    views = np.full((1, 7, 48, 64, 4), 255, np.uint8)
    views[..., :3], views[..., 20:, 3] = 128, 0
    pictures = []
    for hidden in (0, DENSE.view(0, 0)[:48, 20:64]):
        views[..., 20:, :3] = hidden
        lfsr_cli.view(lfsr_cli.LightField.from_array(views), tmp_path / "out.html", overwrite=True)
        pictures.append(scene_in(tmp_path / "out.html")["result"]["views"][3])
    assert pictures[0] == pictures[1]
    shown = np.array(Image.open(io.BytesIO(base64.b64decode(pictures[0]))))
    assert np.array_equal(shown[..., 3], views[0, 3, ..., 3])
    assert np.abs(shown[:, :20, :3] - 128.0).max() < 8
