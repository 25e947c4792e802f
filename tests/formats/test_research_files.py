"""The files of DistgASR, BasicLFSR, FS-GAF and the HCI benchmark, written as their scripts write them."""

import h5py
import numpy as np
import pytest
from formats.samples import save_views, scene
from scipy.io import savemat

from lfsr_cli import LfsrError, read
from lfsr_cli.metrics import luma

TO_YCBCR = np.array([[65.481, 128.553, 24.966], [-37.797, -74.203, 112], [112, -93.786, -18.214]])


def ycbcr(views):
    return views / 255 @ TO_YCBCR.T + (16, 128, 128)


def y_of(views):
    return np.float32(ycbcr(views)[..., 0] / 255)


def mosaic(views):
    return np.vstack([np.hstack(row) for row in views])


def save_h5(path, **variables):
    with h5py.File(path, "w") as file:
        file.update(variables)
    return path


@pytest.mark.parametrize(
    ("side", "inputs", "task"),
    [
        (7, [0, 6], None),
        (6, [0, 5], "--views 6x6 --inputs 2x2"),
        (9, [0, 4, 8], "--views 9x9 --inputs 3x3"),
        (8, [2, 5], "--views 8x8 --inputs 2x2 --margin 2"),
    ],
)
def test_a_mosaic_of_y_has_the_grid_of_its_task_and_keeps_its_y(tmp_path, side, inputs, task):
    y = y_of(scene((side, side), (24, 36)))
    y[..., 0, :2] = 0, 1  # outside the limited range
    field = read(save_h5(tmp_path / "a.h5", data=mosaic(y[np.ix_(inputs, inputs)]).T, label=mosaic(y).T))
    assert np.abs(luma(field.array()) - y).max() < 1e-6
    assert field.notes == ((f"{tmp_path / 'a.h5'} was made for the task {task}.",) if task else ())


def test_a_mosaic_beside_smaller_views_has_the_grid_of_its_pixels(tmp_path):
    y = y_of(scene((5, 5)))
    savemat(tmp_path / "a.mat", {"Lr_SAI_y": mosaic(y[..., ::2, ::2]), "Hr_SAI_y": mosaic(y)})
    assert np.abs(luma(read(tmp_path / "a.mat").array()) - y).max() < 1e-6


def test_a_mosaic_that_shows_no_grid_needs_one_that_divides_it(tmp_path):
    noise = np.random.default_rng(0).random((60, 90))
    path = save_h5(tmp_path / "a.h5", data=noise[1:31, 1:46], label=noise)
    with pytest.raises(LfsrError, match="Give --grid"):
        read(path)
    with pytest.raises(LfsrError, match="does not divide"):
        read(path, grid=7)
    assert read(path, grid=(3, 5)).size == (30, 12)


def test_a_scene_scores_alike_from_its_y_and_from_its_pictures(lfsr, tmp_path):
    views = scene((7, 7), (56, 60))
    save_views(tmp_path / "pictures", views)
    save_h5(tmp_path / "y.h5", data=mosaic(y_of(views)[::6, ::6]).T, label=mosaic(y_of(views)).T)
    pictures, y = lfsr("eval", tmp_path, "--model", "blend", "--json").json()["results"]
    assert y["psnr"] == pytest.approx(pictures["psnr"], abs=0.001)
    assert y["rgb_psnr"] is None


def test_the_views_of_a_struct_are_its_field_lf(tmp_path):
    savemat(tmp_path / "5.mat", {"LF": {"disp": np.zeros(scene().shape[:4]), "LF": scene(), "parameters": {"x": 5}}})
    with h5py.File(tmp_path / "73.mat", "w", userblock_size=512) as file:
        file["LF/LF"], file["LF/parameters/x"], file["#refs#/a"] = scene().T, 5, 0
    for name in ("5.mat", "73.mat"):
        assert np.array_equal(read(tmp_path / name).array(), scene())


def test_colour_may_come_first(tmp_path):
    views = scene((5, 5))
    assert np.array_equal(read(save_h5(tmp_path / "a.h5", LF=np.moveaxis(views, -1, 0))).array(), views)


def test_three_scenes_of_y_are_not_colour(tmp_path):
    y = np.uint8([ycbcr(scene((5, 5), seed=seed))[..., 0].round() for seed in range(3)])
    field = read(save_h5(tmp_path / "train.h5", LFI=y) / "scene_2")
    assert np.abs(255 * luma(field.array()) - y[2]).max() < 1e-3


def test_a_file_of_scenes_is_a_batch_that_resumes_and_is_never_overwritten(lfsr, tmp_path):
    (folder := tmp_path / "in").mkdir()
    scenes = np.uint8([ycbcr(scene(seed=seed)).round() for seed in range(2)])
    save_h5(folder / "one.h5", LFI_ycbcr=scenes[:1])
    savemat(two := folder / "two.mat", {"LFI_ycbcr": scenes})

    def statuses():
        results = lfsr("convert", folder, tmp_path / "out", "--json").json()["results"]
        return {result["scene"]: result["status"] for result in results}

    assert statuses() == dict.fromkeys(["one", "two/scene_0", "two/scene_1"], "done")
    assert set(statuses().values()) == {"skipped"}
    assert np.abs(read(tmp_path / "out/two/scene_1").array() - scene(seed=1).astype(int)).max() <= 2
    assert "input" in lfsr("convert", two / "scene_0", two, "--overwrite").error()
    assert "scene_0 to scene_1" in lfsr("info", two / "scene_2").error()
    with pytest.raises(LfsrError, match="holds 2 light fields"):
        read(two)
    savemat(two, {"LFI_ycbcr": scenes[::-1]})
    assert "another input" in lfsr("convert", folder, tmp_path / "out").stderr
