"""What someone tries before reading the manual."""

import numpy as np
import pytest
import torch
from formats.samples import macro_pixels, save, save_views, scene

import lfsr_cli
from lfsr_cli import LfsrError, LightField

CORNERS = scene((2, 2))


def test_a_path_or_any_array_stands_for_a_light_field(tmp_path):
    folder = save_views(tmp_path / "in", CORNERS)
    expected = lfsr_cli.upscale(lfsr_cli.read(folder), (3, 3), model="blend").array()
    with_alpha = np.concatenate([CORNERS, np.full_like(CORNERS[..., :1], 255)], axis=4)
    for given in (folder, str(folder), CORNERS, CORNERS.astype(float), with_alpha, torch.tensor(CORNERS)):
        assert np.array_equal(lfsr_cli.upscale(given, (3, 3), model="blend"), expected)
    assert np.array_equal(lfsr_cli.read(lfsr_cli.write(CORNERS, tmp_path / "out").path).array(), CORNERS)
    assert np.array_equal(lfsr_cli.refocus(str(folder), aperture=0, views=3, model="blend"), expected[1, 1])
    lfsr_cli.epi(CORNERS, tmp_path / "epi.png", reference=CORNERS)
    assert (tmp_path / "epi.png").exists()


def test_a_grid_is_given_as_on_the_command_line_or_as_a_pair():
    for views, grid in ((3, (3, 3)), ("3x5", (3, 5)), ([3, 5], (3, 5))):
        assert lfsr_cli.upscale(CORNERS, views, model="blend").grid == grid
    with pytest.raises(LfsrError, match="is not a grid"):
        lfsr_cli.upscale(CORNERS, (3, 3, 3), model="blend")


def test_an_array_with_other_axes_is_refused_not_misread():
    stack = CORNERS.reshape(4, *CORNERS.shape[2:])
    for array in (stack, CORNERS.transpose(2, 3, 0, 1, 4), CORNERS.transpose(0, 1, 4, 2, 3)):
        with pytest.raises(LfsrError, match="Reorder its axes"):
            LightField.from_array(array)
    assert np.array_equal(LightField.from_array(stack, grid=(2, 2)).array(), CORNERS)


def test_a_column_past_the_last_is_not_the_next_row(tmp_path):
    with pytest.raises(IndexError):
        lfsr_cli.read(save_views(tmp_path, CORNERS)).view(0, 2)


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    lfsr_cli.epi(CORNERS, "~/epi.png")
    assert [path.name for path in tmp_path.iterdir()] == ["home"]


def test_a_small_grid_loses_its_dark_rim_too():
    views = scene((5, 5)).copy()
    views[::4] = views[:, ::4] = 0
    assert np.array_equal(lfsr_cli.upscale(views, 5, model="blend").array()[::2, ::2], views[1:4, 1:4])


def test_depth_named_after_its_input_spares_it(tmp_path, lfsr):
    source = save(tmp_path / "a.png", macro_pixels(scene()))
    assert lfsr("depth", source, tmp_path / "a.pfm", "--model", "flow").status == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.pfm", "a.png", "a_depth.png"]


@pytest.mark.parametrize("command", ["upscale", "convert"])
def test_a_display_without_a_quilt_is_not_ignored(tmp_path, lfsr, command):
    outcome = lfsr(command, save_views(tmp_path / "in", CORNERS), tmp_path / "out", "--display", "go")
    assert outcome.status == 2 and "--to quilt" in outcome.stderr


def test_the_version_is_shown(lfsr):
    assert lfsr("--version").stdout.startswith("lfsr 0.")
