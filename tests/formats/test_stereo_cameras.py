"""What stereo cameras, phones and scanners write is read as one row of views, with no flags."""

import numpy as np
import pytest
from formats.cameras import (
    PLACE,
    SERIAL,
    film_strip,
    private_exif,
    save_frames,
    save_heic,
    save_mpo,
    save_video,
    shot,
    stereo_card,
)
from formats.samples import save
from PIL import Image

from lfsr_cli import LfsrError, formats, read
from lfsr_cli.ops.scaling import shrink, shrunk, view_from
from lfsr_cli.rig import calibrate

PAIR = [shot(-1), shot(1)]
RAIL = [shot(place) for place in (-1.5, -0.5, 0.5, 1.5)]
LUMA = [0.3, 0.59, 0.11]
DISPARITY, PRIMARY, THUMBNAIL = 0x020002, 0x030000, 0x010001


def assert_shows(field, views, error=4):
    """In luma, which codecs keep best. The next viewpoint is 10 levels off or more."""
    assert (field.grid, field.size) == ((1, len(views)), views[0].shape[:2])
    assert np.abs((field.array()[0] - np.array(views, float)) @ LUMA).mean((1, 2)).max() < error


@pytest.mark.parametrize(("name", "types"), [("a.MPO", [DISPARITY] * 2), ("a.jpg", [DISPARITY] * 2), ("a.mpo", [])])
def test_an_mpo_is_a_pair(tmp_path, name, types):
    assert_shows(read(save_mpo(tmp_path / name, PAIR, types)), PAIR)


def test_an_mpos_primary_picture_is_no_view_beside_a_typed_pair(tmp_path):
    assert_shows(read(save_mpo(tmp_path / "a.mpo", [shot(5), *PAIR], [PRIMARY, DISPARITY, DISPARITY])), PAIR)


def test_an_mpo_is_turned_as_its_first_picture_says_and_its_preview_is_no_view(tmp_path):
    frames, types = [PAIR[0], PAIR[0], PAIR[1]], [DISPARITY, THUMBNAIL, DISPARITY]
    field = read(save_mpo(tmp_path / "a.mpo", frames, types, exif=private_exif(6)))
    assert_shows(field, [np.rot90(view, -1) for view in PAIR])


@pytest.mark.parametrize(("name", "second"), [("a.mpo", THUMBNAIL), ("gain_map.jpg", 0)])
def test_an_ordinary_cameras_second_picture_makes_no_pair(tmp_path, name, second):
    with pytest.raises(LfsrError, match="no stereo pair"):
        read(save_mpo(tmp_path / name, PAIR, [PRIMARY, second]))


def test_an_mpo_that_is_wanted_small_is_decoded_small(tmp_path):
    field = read(save_mpo(tmp_path / "a.mpo", PAIR, []))
    assert view_from(field, 0, 1, 50).shape == (45, 55, 3)
    assert_shows(shrink(field, 50), [shrunk(view, 50) for view in PAIR])


def test_a_spatial_photo_is_its_stereo_group_and_not_its_primary_picture(tmp_path):
    path = save_heic(tmp_path / "IMG_0001.HEIC", [shot(0, (120, 160)), *PAIR[::-1]], stereo=(2, 1))
    assert_shows(read(path), PAIR)


def test_plain_heic_photos_are_views_and_their_live_films_are_not(tmp_path):
    for number, view in enumerate(PAIR):
        save_heic(tmp_path / f"IMG_000{number}.HEIC", [view])
        (tmp_path / f"IMG_000{number}.MOV").touch()
    assert_shows(read(tmp_path), PAIR)


@pytest.mark.parametrize(
    ("name", "image", "layout"),
    [
        ("a.png", np.hstack(PAIR), "side-by-side"),
        ("a.png", np.vstack(PAIR), "over-under"),
        ("a.png", film_strip(PAIR, (3, 0)), "side-by-side"),
        ("a.png", film_strip(PAIR, (6, 0), border=6), "card"),
        ("a.pns", np.hstack(PAIR[::-1]), "side-by-side"),
    ],
)
def test_a_pair_in_one_picture_is_cut_exactly(tmp_path, name, image, layout):
    field = read(save(tmp_path / "a.png", image).rename(tmp_path / name))
    assert field.layout == layout
    assert np.array_equal(field.array()[0], PAIR)


@pytest.mark.parametrize("flags", [{}, {"layout": "mosaic", "grid": "1x2"}])
def test_the_odd_column_of_a_pair_is_dropped(tmp_path, flags):
    field = read(save(tmp_path / "a.png", np.hstack(PAIR)[:, :-1]), **flags)
    assert np.array_equal(field.array()[0], [view[:, :-1] for view in PAIR])


def test_a_squeezed_pair_is_widened_if_its_name_says_so(tmp_path):
    assert read(save(tmp_path / "trip_HSBS.png", np.hstack(PAIR))).size == (90, 220)


@pytest.mark.parametrize("angle", [0, 1.5])
def test_no_part_of_a_cards_mount_is_in_its_views(tmp_path, angle):
    views = [shot(place, (150, 150)) for place in (-1, 1)]
    field = read(save(tmp_path / "a.jpg", stereo_card(*views, angle=angle)))
    assert (field.layout, field.grid) == ("card", (1, 2))
    assert min(field.size) > 125
    assert (np.abs(field.array() - np.array([235.0, 200, 90])).max(-1) < 12).sum() < 10


@pytest.mark.parametrize(("bars", "border"), [((5, 11, 8, 0), 0), ((9, 6, 0), 12)])
def test_a_film_strip_is_cut_at_its_bars(tmp_path, bars, border):
    assert np.array_equal(read(save(tmp_path / "a.png", film_strip(RAIL, bars, border))).array()[0], RAIL[: len(bars)])


def test_film_frames_are_given_one_exposure_colour_and_shading(tmp_path):
    def filmed(view, gamma, gain, fall):
        return np.rint(255 * (view / 255) ** gamma * gain * np.linspace(1, fall, 110)[:, None]).clip(0, 255)

    looks = (0.8, [1.05, 1, 0.9], 1), (1.2, [0.8, 0.75, 0.7], 0.8), (1, 0.95, 1), (1, [0.8, 0.85, 0.9], 0.75)
    strip = film_strip([filmed(view, *look).astype(np.uint8) for view, look in zip(RAIL, looks, strict=True)])
    views = calibrate(read(save(tmp_path / "a.png", strip)), orientation="upright").field.array()[0]
    errors = views - np.array([filmed(view, *looks[2]) for view in RAIL])
    assert np.abs(errors.reshape(4, 3, 30, 5, 22, 3).mean((2, 4))).max() < 4


def twins():
    wall = shot(0, (130, 300), seed=1)
    wall[20:110, 20:130], wall[20:110, 170:280] = PAIR
    return wall


@pytest.mark.parametrize(
    "image",
    [
        shot(0, (90, 240)),
        np.hstack([shot(0), shot(0, seed=1)]),
        np.hstack([shot(0), shot(0)[:, ::-1]]),
        np.hstack([shot(0), shot(0) // 2]),
        stereo_card(shot(0), shot(0), arch=0),
        np.tile(shot(0)[:, :23], (1, 11, 1)),
        twins(),
    ],
    ids=["panorama", "diptych", "mirrored", "before and after", "two posters", "fence", "twins"],
)
def test_one_picture_is_not_taken_for_frames(tmp_path, image):
    with pytest.raises(LfsrError, match="--layout"):
        read(save(tmp_path / "a.jpg", image))


def test_hand_cut_frames_are_aligned_and_cropped_to_what_they_share(tmp_path):
    cuts = np.s_[:, :], np.s_[6:, 4:-1], np.s_[2:-3, :-7], np.s_[:-5, 3:]
    for number, (view, cut) in enumerate(zip(RAIL, cuts, strict=True)):
        save(tmp_path / f"frame_{number}.png", view[cut])
    field = read(tmp_path)
    assert (field.grid, field.size[0]) == ((1, 4), 79)
    assert "differ in size" in field.notes[0]
    for view, whole in zip(field.array()[0], RAIL, strict=True):
        assert any(np.array_equal(view, whole[6:85, left : left + field.size[1]]) for left in range(15))
    assert field.size[1] > 95


@pytest.mark.parametrize("name", ["a.gif", "a.webp", "a.png"])
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (1, 2, 3, 2, 1, 0, 1, 2)])
def test_an_animation_gives_each_viewpoint_once_and_in_line(tmp_path, name, order):
    field = read(save_frames(tmp_path / name, [RAIL[each] for each in order], lossless=True, method=0))
    assert_shows(field, RAIL if order[0] == 0 else RAIL[::-1], 6)


def test_a_slide_gives_evenly_spaced_views_whatever_the_hands_pace(tmp_path):
    places = np.r_[[-3] * 5, 6 * np.linspace(0, 1, 40) ** 2 - 3, 3, 2.5, 2, 1.5]
    field = read(save_video(tmp_path / "a.mp4", [shot(place) for place in places]))
    shots = np.array([shot(place) for place in places]) @ LUMA
    taken = [places[np.square(shots - view).sum((1, 2)).argmin()] for view in field.array()[0] @ LUMA]
    assert np.allclose(taken, np.linspace(-3, 3, 7), atol=0.25)
    assert read(tmp_path / "a.mp4", grid="1x3").grid == (1, 3)


@pytest.mark.parametrize("codec", [{}, {"colorspace": 1, "color_range": 2}], ids=["untagged", "full-range BT.709"])
def test_a_video_keeps_its_colours_and_is_turned_upright(tmp_path, codec):
    views = [(view * [1, 0.4, 0.7]).astype(np.uint8) for view in RAIL]
    field = read(save_video(tmp_path / "a.mov", [np.rot90(view) for view in views], rotation=-90, **codec))
    assert_shows(field, views)
    assert np.abs(field.array().mean((0, 1, 2, 3)) - np.mean(views, (0, 1, 2))).max() < 2


def test_a_long_or_still_video_is_refused(tmp_path):
    with pytest.raises(LfsrError, match=r"runs for 40 s.*ffmpeg -ss"):
        read(save_video(tmp_path / "long.mp4", RAIL * 10, rate=1))
    with pytest.raises(LfsrError, match="sliding the camera"):
        read(save_video(tmp_path / "still.mp4", RAIL[:1] * 5))


def test_a_cameras_folder_is_a_batch(tmp_path):
    for name in ("DSCF0001", "DSCF0002"):
        save_mpo(tmp_path / f"{name}.MPO", PAIR, [DISPARITY] * 2)
        save(tmp_path / f"{name}.JPG", PAIR[0])
    save(tmp_path / "pair.jpg", np.hstack(PAIR))
    save(tmp_path / "single.jpg", shot(0, seed=1))
    save_frames(tmp_path / "wiggle.gif", RAIL)
    batch = formats.find_batch(tmp_path)
    assert list(batch.scenes) == ["DSCF0001", "DSCF0002", "pair", "wiggle"]
    assert batch.ignored == ("DSCF0001.JPG", "DSCF0002.JPG", "single.jpg")


def test_two_pairs_are_a_batch_and_not_two_views(tmp_path):
    for number in (1, 2):
        save(tmp_path / f"IMG_000{number}.jpg", np.hstack([shot(number), shot(number + 2)]))
    assert len(formats.find_batch(tmp_path).scenes) == 2


def test_animations_beside_views_do_not_make_a_batch(tmp_path):
    for name, view in zip(("left.png", "right.png"), PAIR, strict=True):
        save(tmp_path / name, view)
    for name in ("a.gif", "b.webp", "c.gif"):
        save_frames(tmp_path / name, PAIR)
    assert np.array_equal(read(tmp_path).array()[0], PAIR)


def test_no_output_tells_the_place_or_the_serial_number(tmp_path, lfsr):
    (source := tmp_path / "in").mkdir()
    save_mpo(source / "a.mpo", PAIR, [])
    save_heic(source / "b.heic", PAIR, stereo=(0, 1))
    save_video(source / "c.mov", PAIR)
    assert all(PLACE[:8].encode() in file.read_bytes() for file in source.iterdir())
    assert lfsr("convert", source, tmp_path / "out", "--to", "jpeg").status == 0
    for file in (tmp_path / "out").glob("*/*"):
        assert not any(secret.encode() in file.read_bytes() for secret in (SERIAL, PLACE[:8]))
    assert [dict(Image.open(file).getexif()) for file in (tmp_path / "out").glob("*/*.jpg")] == [{}] * 6
