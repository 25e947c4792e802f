"""A quilt's tiles run from the leftmost camera, at the bottom left, and its focus plane stands still."""

import cv2
import numpy as np
import pytest
from formats.samples import save_views, scene
from PIL import Image

from lfsr_cli import convert, formats, read
from lfsr_cli.commands.flags import Display
from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import LightField

NEAR, FAR = 24, 4  # disparities across the whole row


@pytest.fixture
def small_portrait(monkeypatch):
    monkeypatch.setitem(formats.DISPLAYS, "portrait", formats.DISPLAYS["portrait"]._replace(size=(480, 480)))


def two_dots(size=(120, 160)):
    """A red dot that is near and a green one that is far, from 48 cameras; blue counts the cameras."""
    y, x = np.indices(size)
    views = np.empty((1, 48, *size, 3), np.float32)
    for index in range(48):
        for channel, disparity in enumerate((NEAR, FAR)):
            centre = (size[1] - 1) / 2 - disparity * (index / 47 - 0.5)
            views[0, index, ..., channel] = np.exp(-((x - centre) ** 2 + (y - (size[0] - 1) / 2) ** 2) / 30)
        views[0, index, ..., 2] = index / 255
    return LightField.from_array(views)


def tiles_of(path):
    with Image.open(path) as image:
        return [tile for row in np.vsplit(np.asarray(image), 6)[::-1] for tile in np.hsplit(row, 8)]


def centre_of(image):
    moments = cv2.moments(np.float32(image))
    return moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]


def test_the_focus_plane_stands_still_and_farther_things_follow_the_camera(tmp_path, small_portrait):
    written = convert(two_dots(), tmp_path / "dots.png", to="quilt", focus=NEAR, orientation="upright")
    assert written.path.name == "dots_qs8x6a0.75.png"
    tiles = tiles_of(written.path)
    assert [tile[0, 0, 2] for tile in tiles] == list(range(48))
    near, far = (np.array([centre_of(tile[..., channel]) for tile in tiles]) for channel in (0, 1))
    assert np.abs(near - (29.5, 39.5)).max() < 0.1
    assert far[-1, 0] - far[0, 0] == pytest.approx((NEAR - FAR) * 80 / 120, abs=0.2)
    assert np.array_equal(read(written.path).array()[0], tiles)


def test_a_quilt_has_its_displays_size_and_reads_back_from_its_folder(tmp_path):
    row = LightField.from_array(scene((1, 66), dtype=np.uint16, step=0.1)[..., :1], tmp_path / "desk.npy")
    convert(row, tmp_path, to="quilt", display="go")
    with Image.open(tmp_path / "desk_qs11x6a0.5625.png") as image:
        assert (image.size, image.mode) == ((4092, 4092), "RGB")
    field = read(tmp_path)
    assert (field.grid, field.size) == ((1, 66), (682, 384))


def test_a_rail_shot_from_the_right_gives_the_same_quilt(tmp_path, lfsr, small_portrait):
    views = scene((1, 48), (96, 128), step=0.2)
    quilts = []
    for name, order, orientation in (("a", views, "upright"), ("b", views[:, ::-1], "mirror-columns")):
        source = save_views(tmp_path / name, order)
        run = lfsr(
            "convert",
            source,
            tmp_path / f"{name}.png",
            "--to",
            "quilt",
            "--orientation",
            orientation,
            "--focus",
            6,
            "--json",
        )
        quilts.append(read(run.json()["out"]).array())
    assert np.array_equal(*quilts)


@pytest.mark.parametrize("focus", [81, float("nan")])
def test_a_focus_beyond_the_frame_is_refused(tmp_path, focus):
    with pytest.raises(LfsrError, match="within ±80 pixels"):
        convert(two_dots(), tmp_path, to="quilt", focus=focus)


def test_the_command_line_offers_every_display():
    assert set(Display.__origin__.__args__[0].__args__) == set(formats.DISPLAYS)
