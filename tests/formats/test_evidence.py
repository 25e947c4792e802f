"""Names and counts propose; pixels decide which files are views and what grid they form."""

import json
import os
import shutil
from pathlib import Path

import cv2
import h5py
import numpy as np
import pytest
from formats.samples import dithered, macro_pixels, mosaic, save, save_views, scene
from scipy.io import savemat

from lfsr_cli import formats, read, upscale, write
from lfsr_cli.errors import LfsrError

RAIL = scene((1, 4), (96, 128), step=2)
SQUARE = scene((2, 2), (96, 128), step=3)


def frames(folder, views, name="frame_{}.png"):
    for number, view in enumerate(views):
        save(folder / name.format(number), view)
    return folder


def batch_of(folder):
    batch = formats.find_batch(folder)
    return list(batch.scenes), list(batch.ignored)


@pytest.mark.parametrize("name", ["{}.png", "IMG_041{}.png"])
def test_a_shaky_rail_is_a_row_for_every_command(tmp_path, lfsr, name):
    offsets = (1, 1), (3, 0), (0, 3), (2, 2)
    source = frames(tmp_path / "in", [v[y:, x:][:92, :124] for v, (y, x) in zip(RAIL[0], offsets, strict=True)], name)
    assert lfsr("info", source, "--json").json()["grid"] == [1, 4]
    assert lfsr("convert", source, tmp_path / "out", "--json").json()["grid"] == [1, 4]
    assert upscale(source, model="blend").grid == (1, 7)


def test_photos_are_written_where_upscale_would_put_them(tmp_path):
    source = frames(tmp_path / "in", SQUARE.reshape(4, 96, 128, 3)[[0, 1, 3, 2]], "IMG_041{}.png")
    write(source, tmp_path / "a.npy")
    assert np.array_equal(np.load(tmp_path / "a.npy"), upscale(source, (2, 2), model="blend").array())


@pytest.mark.parametrize("order", ["0121", "001122", "0123210123"])
def test_repeated_frames_are_named_and_left_out(tmp_path, order):
    noise = np.random.default_rng(0).integers(0, 3, (len(order), 96, 128, 3), np.uint8)  # as a video codec adds
    views = RAIL[0, list(map(int, order))] // 2 + noise
    firsts = [order.index(view) for view in sorted(set(order))]
    field = read(frames(tmp_path, views))
    assert np.array_equal(field.array()[0], views[firsts])
    assert len(field.ignored) == len(order) - len(firsts) and "repeats of a viewpoint" in field.notes[0]


@pytest.mark.parametrize("names", ["im0 im1 im1E im1L", "0 1 2 3"])
def test_another_exposure_or_light_is_no_viewpoint(tmp_path, names):
    left, right = RAIL[0, ::3]
    for name, view in zip(
        names.split(), [left, right, right * 0.6, right * np.linspace(1, 0.5, 128)[:, None]], strict=True
    ):
        save(tmp_path / f"{name}.png", np.uint8(view))
    field = read(tmp_path)
    assert np.array_equal(field.array(), RAIL[:, ::3])
    assert all(f"{name}.png" in field.notes[0] for name in names.split()[2:])


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("{}.png", dithered),
        ("{}.jpg", lambda view: view.repeat(2, 0).repeat(2, 1)),
        ("{}.jpg", lambda view: view.repeat(3, 0).repeat(3, 1)),
        ("{}.png", lambda view: np.uint8(view * np.tile([[0.5, 1], [1, 0.7]], (48, 64))[..., None])),
        ("mosaic_{}.png", lambda view: view),
    ],
)
def test_frames_with_a_pattern_are_not_a_batch_of_macpis(tmp_path, name, pattern):
    assert read(frames(tmp_path, map(pattern, RAIL[0]), name)).grid == (1, 4)


def test_a_count_that_the_pictures_do_not_bear_out_is_refused(tmp_path):
    shuffled = scene((3, 3)).reshape(9, 34, 46, 3)[[4, 0, 7, 2, 5, 1, 8, 3, 6]]
    with pytest.raises(LfsrError, match="no evident grid"):
        read(frames(tmp_path, shuffled))


@pytest.mark.parametrize("grid", [(4, 4), (3, 6), (4, 5)])
def test_a_counted_serpentine_of_any_shape_is_mended(tmp_path, grid):
    wound = scene(grid).copy()
    wound[1::2] = scene(grid)[1::2, ::-1]
    assert np.array_equal(read(save_views(tmp_path, wound, "{n}.png")).array(), scene(grid))


@pytest.mark.parametrize("name", ["x_qs5x3.png", "x_qs5x3a1.353 (1).png", "x-QS5x3.png", "renamed.png"])
def test_a_quilt_is_one_row_from_the_bottom_left_under_any_name(tmp_path, name):
    row = scene((1, 15), step=0.3)
    assert np.array_equal(read(save(tmp_path / name, mosaic(row.reshape(3, 5, 34, 46, 3)[::-1]))).array(), row)


def test_a_quilts_views_have_the_shape_in_which_they_are_shown(tmp_path):
    row = scene((1, 15), (48, 36), step=0.3)
    tiles = np.array([cv2.resize(view, (36, 36), interpolation=cv2.INTER_AREA) for view in row[0]])
    field = read(save(tmp_path / "x_qs5x3a0.75.png", mosaic(tiles.reshape(3, 5, 36, 36, 3)[::-1])))
    assert np.abs(field.array() - row.astype(int)).mean() < 2


@pytest.mark.parametrize("whole_range", [False, True])
def test_ycbcr_becomes_rgb_and_stays_upright(tmp_path, whole_range):
    weights = np.array([[65.481, 128.553, 24.966], [-37.797, -74.203, 112], [112, -93.786, -18.214]])
    views = scene().copy()
    views[:, :, 0, 0] = 0
    scale, zero = (np.array([255 / 219, 255 / 224, 255 / 224]), 0) if whole_range else (1, 16)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["LFI_ycbcr"] = np.uint8((views / 255 @ weights.T * scale + (zero, 128, 128)).round())
    assert np.abs(read(tmp_path / "a.h5").array() - views.astype(int)).max() <= 2


def test_pytorchs_colour_planes_are_not_columns_of_views(tmp_path):
    tinted = np.uint8(SQUARE[..., :1] * np.array([0.9, 0.8, 0.5]) + SQUARE * 0.1)
    np.save(tmp_path / "planes.npy", tinted.reshape(4, 96, 128, 3).transpose(0, 3, 1, 2))
    np.save(tmp_path / "grey.npy", scene((4, 3))[..., 0])
    assert np.array_equal(read(tmp_path / "planes.npy").array(), tinted)
    assert read(tmp_path / "grey.npy").grid == (4, 3)


def test_a_scene_is_a_scene_whatever_its_name(tmp_path):
    save(tmp_path / "lego.png", macro_pixels(scene()))
    save(tmp_path / "normal_light.png", macro_pixels(scene(seed=1)))
    save_views(tmp_path / "mask", scene(seed=2), "mask_{r}_{c}.png")
    save(tmp_path / "mask" / "cover.png", scene(seed=5)[0, 0])
    np.save(tmp_path / "depth of field.npy", scene(seed=3))
    np.save(tmp_path / "lego_depth.npy", scene()[..., 0])
    np.save(tmp_path / "poses.npy", np.zeros((15, 4, 4)))
    save(tmp_path / "lego_mask.png", scene()[0, 0])
    scenes, ignored = batch_of(tmp_path)
    assert scenes == ["depth of field", "lego", "mask", "normal_light"]
    assert ignored == ["lego_depth.npy", "lego_mask.png", "poses.npy"]
    assert np.array_equal(read(tmp_path / "mask").array(), scene(seed=2))


@pytest.mark.parametrize("name", ["teaser{}.png", "figure{}.png", "IMG_000{}__Decoded_Thumb.png"])
def test_stray_pictures_do_not_hide_the_scenes_beside_them(tmp_path, name):
    save_views(tmp_path / "a", scene())
    savemat(tmp_path / "b.mat", {"LF": scene(seed=1)})
    frames(tmp_path, [scene(seed=seed)[1, 2] for seed in range(2)], name)
    assert batch_of(tmp_path) == (["a", "b"], [name.format(0), name.format(1)])


def test_a_folders_own_views_come_before_what_lies_under_it_which_is_named(tmp_path):
    save_views(frames(tmp_path, RAIL[0]) / "older", scene())
    assert read(tmp_path).grid == (1, 4) and read(tmp_path).notes[0].endswith(": older.")


@pytest.mark.parametrize("zipped", [False, True])
def test_every_entry_of_a_nested_batch_is_done_or_named(tmp_path, lfsr, zipped):
    source = tmp_path / "set" / "in"
    for seed, folder in enumerate(["test/a/views", "test/b", "train/a/images/png", "train/A"]):
        save_views(source / folder, scene((2, 2), seed=seed))
    for name in ("docs/figure.png", "test/cover.png"):
        save(source / name, scene()[0, 0])
    source = Path(shutil.make_archive(tmp_path / "set", "zip", source.parent)) if zipped else source
    said = lfsr("convert", source, tmp_path / "out", "--json").json()
    assert [result["scene"] for result in said["results"]] == ["test/a", "test/b", "train/A", "train/a_"]
    assert [name.removeprefix("in/") for name in said["ignored"]] == ["docs", "test/cover.png"]
    assert np.array_equal(read(tmp_path / "out/train/a_").array(), scene((2, 2), seed=2))


def test_a_change_that_keeps_size_and_time_is_noticed_at_any_depth(tmp_path, lfsr):
    for name in "ab":
        save_views(tmp_path / "in" / name / "views", scene((2, 2)), "{r}_{c}.bmp")
    lfsr("convert", tmp_path / "in", tmp_path / "out")
    before = (view := tmp_path / "in/a/views/1_1.bmp").stat()
    os.utime(save(view, scene((2, 2))[1, 1] // 2), ns=(before.st_atime_ns, before.st_mtime_ns))
    os.utime(tmp_path / "in/b/views/1_1.bmp", (0, 0))
    again = lfsr("convert", tmp_path / "in", tmp_path / "out", "--json")
    assert [result["status"] for result in json.loads(again.stdout)["results"]] == ["failed", "skipped"]
