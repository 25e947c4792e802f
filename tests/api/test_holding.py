"""The point that the user chose stays still in animations, quilts and pairs."""

from dataclasses import replace

import av
import cv2
import numpy as np
import pytest
from formats.cameras import film_strip, shot, stereo_card
from PIL import Image, ImageSequence
from two_planes import FAR, NEAR, SIZE, SQUARE, two_planes

import lfsr_cli
from lfsr_cli import LightField, formats
from lfsr_cli.api.holding import held_point, swung
from lfsr_cli.formats.quilt import Display
from lfsr_cli.metrics import psnr
from lfsr_cli.models.flow import Flow
from lfsr_cli.rig import Rig, calibrate
from lfsr_cli.visuals.pairs import anaglyph
from lfsr_cli.visuals.subject import Patch, main_subject

DENSE = two_planes()
PAIR = DENSE.select([3], [0, 6])
PIXEL = {FAR: (28, 48), NEAR: (94, 48)}
SMALL = "--max-size", 48, "--orientation", "upright"
FLOW = {"model": "flow", "orientation": "upright"}


@pytest.fixture
def small_portrait(monkeypatch):
    monkeypatch.setitem(formats.DISPLAYS, "portrait", Display(3, 2, (192, 216), 0.75))


def frames_of(path):
    if path.suffix == ".mp4":
        with av.open(path) as container:
            return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
    with Image.open(path) as image:
        return [np.array(frame.convert("RGB")) for frame in ImageSequence.Iterator(image)]


def travel(frames, plane, scale=1):
    """How far a piece of a plane moves down and across, in the frames' pixels."""
    x, y = PIXEL[plane]
    piece = cv2.resize(PAIR.view(0, 0)[y - 8 : y + 8, x - 8 : x + 8], None, fx=2 * scale, fy=2 * scale)
    scores = [cv2.matchTemplate(cv2.resize(frame, None, fx=2, fy=2), piece, cv2.TM_CCOEFF_NORMED) for frame in frames]
    assert min(map(np.max, scores)) > 0.8
    return np.ptp([np.unravel_index(each.argmax(), each.shape) for each in scores], axis=0) / 2


@pytest.mark.parametrize(
    ("field", "name", "held"), [(PAIR, "a.mp4", FAR), (DENSE, "a.webp", NEAR), (DENSE.corners(), "a.gif", FAR)]
)
def test_the_chosen_point_stays_still_while_the_other_plane_moves(tmp_path, field, name, held):
    lfsr_cli.animate(field, tmp_path / name, frames=6, at=PIXEL[held], **FLOW)
    frames = frames_of(tmp_path / name)
    assert travel(frames, held).max() <= 0.5
    assert travel(frames, -held)[1] == pytest.approx(12, abs=0.5)


def test_a_point_counts_in_the_first_given_view_whatever_is_done_to_it(tmp_path):
    right, left = (cv2.resize(PAIR.view(0, column), None, fx=3, fy=3) for column in (1, 0))
    left = cv2.warpAffine(
        left, cv2.getRotationMatrix2D((0, 0), -2, 1), left.shape[1::-1], borderMode=cv2.BORDER_REFLECT
    )
    field = LightField.from_array([[right, left]])
    # Here the right view shows the square, and the left one the wall.
    settings = {"model": "flow", "orientation": "mirror-columns", "max_size": 192, "at": (3 * 69, 3 * 48)}
    written = lfsr_cli.animate(field, tmp_path / "a.webp", frames=4, **settings)
    assert "crop" in written.record["rig"]
    assert travel(frames_of(written.path), NEAR, 1.5).max() <= 1


@pytest.mark.parametrize("name", ["card.png", "upright_strip.png", "crossed.jps", "hand_cut"])
def test_a_point_counts_in_the_file_as_it_is_shown(tmp_path, name):
    left, right = shot(0), shot(2)
    if name == "hand_cut":
        (tmp_path / name).mkdir()
        Image.fromarray(right[7:, 9:]).save(tmp_path / name / "1.png")
        Image.fromarray(picture := left).save(tmp_path / name / "0.png")
    else:
        picture = {
            "card.png": stereo_card(left, right, angle=2),
            "upright_strip.png": np.rot90(
                np.pad(film_strip([left, shot(1), right], (8, 8, 0), 6), ((0, 0), (9, 0), (0, 0)))
            ),
            "crossed.jps": np.hstack([right, left]),
        }[name]
        Image.fromarray(np.ascontiguousarray(picture)).save(tmp_path / name, "png")
    rig = calibrate(lfsr_cli.read(tmp_path / name), align=False)
    y, x = np.rint(held_point(rig, None, lfsr_cli.Options(at=(60, 55)))).astype(int)
    assert psnr(rig.field.view(*rig.first_place)[y - 5 : y + 5, x - 5 : x + 5], picture[50:60, 55:65]) > 26


def test_the_subject_is_what_stands_in_front_and_not_the_nearer_ground():
    disparity = np.tile(np.linspace(-20, 12, SIZE[0], dtype=np.float32).clip(0)[:, None], (1, SIZE[1]))
    disparity[SQUARE] = 5
    y, x = main_subject(DENSE.view(3, 3), disparity)
    assert SQUARE[0].start < y < SQUARE[0].stop and SQUARE[1].start < x < SQUARE[1].stop


def test_the_main_subject_is_held_and_named_unless_a_point_is_given(lfsr, tmp_path):
    lfsr_cli.write(PAIR, tmp_path / "in")
    outcome = lfsr("animate", tmp_path / "in", tmp_path / "a.webp", "--model", "flow", "--frames", 4, "--fps", 30)
    assert "Holding the subject at" in outcome.stderr and "4 frames at 30 a second" in outcome.stdout
    assert travel(frames_of(tmp_path / "a.webp"), NEAR).max() <= 0.5


def test_tracking_finds_what_the_cameras_and_the_disparity_miss():
    views = PAIR.array()
    views[0, 1] = np.roll(views[0, 1], 2, 0) * 0.7
    patch = Patch(Rig.ideal(LightField.from_array(views)), (0, 0), np.array([48.0, 94.0]), np.full(SIZE, 4.5, "f"))
    assert patch.miss_in((0, 1)) == pytest.approx((2, -1.5), abs=0.15)


@pytest.mark.parametrize("swing", [0.5, 2])
def test_a_swing_scales_the_parallax_and_shows_no_repeated_border(tmp_path, swing):
    lfsr_cli.animate(PAIR, tmp_path / "a.webp", frames=4, at=PIXEL[NEAR], swing=swing, **FLOW)
    frames = frames_of(tmp_path / "a.webp")
    assert travel(frames, NEAR).max() <= 0.5
    assert travel(frames, FAR)[1] == pytest.approx(12 * swing, abs=0.5)
    assert frames[0].shape[1] > SIZE[1] - 13 * swing
    for frame in frames:
        across = np.abs(np.diff(frame.astype(int), axis=1)).mean((0, 2))
        assert min(across[:2].mean(), across[-2:].mean()) > np.median(across) / 2


def test_an_uneven_rail_is_crossed_at_an_even_pace():
    rig = Rig.ideal(DENSE.select([3], [0, 1, 4]))
    rig = replace(rig, cameras=rig.cameras._replace(positions=np.array([[[0, 0], [0, 0.5], [0, 2]]])))
    path = np.array([[0.5, 0], [0.5, 0.25], [0.5, 0.625], [0.5, 1]])
    assert swung(rig, path, 1)[:, 1].tolist() == [0, 0.5, 0.75, 1]


def test_a_loop_matches_once_and_renders_each_new_viewpoint_once_at_1080p(tmp_path, monkeypatch):
    monkeypatch.setattr("lfsr_cli.api.animate.SHORTER_SIDE", 48)
    matched, targets = [], []

    class Counting(Flow):
        def prepare(self, corners, cameras):
            matched.append(corners.shape[1:])
            return super().prepare(corners, cameras)

        def render(self, state, own, window):
            targets.extend(own[:, 1].tolist())
            return super().render(state, own, window)

    lfsr_cli.animate(PAIR, tmp_path / "a.mp4", frames=12, model=Counting())
    assert matched == [(48, 64)]
    assert targets == pytest.approx(np.sin(np.radians([15, 30, 45, 60, 75])) ** 2)  # eased


def test_a_quilt_frames_the_point_on_its_screen_alike_from_python(lfsr, tmp_path, small_portrait):
    held = FAR
    lfsr_cli.write(PAIR, tmp_path / "in")
    flags = "--to", "quilt", "--at", "{},{}".format(*PIXEL[held]), "--model", "flow", "--json"
    tiles = lfsr_cli.read(lfsr("upscale", tmp_path / "in", tmp_path / "a.png", *flags).json()["out"]).array()
    assert travel(tiles[0], held).max() <= 0.5
    row = lfsr_cli.upscale(PAIR, to="quilt", at=PIXEL[held], model="flow")
    assert np.array_equal(lfsr_cli.read(lfsr_cli.write(row, tmp_path / "b.png", to="quilt").path).array(), tiles)


def test_a_quilt_of_a_wide_photo_renders_only_the_part_around_the_point(small_portrait):
    views = np.pad(PAIR.array(), ((0, 0), (0, 0), (0, 0), (400, 0), (0, 0)))
    engine, widths = lfsr_cli.Engine.load("flow"), []
    prepare = engine.model.prepare
    engine.model.prepare = lambda corners, cameras: widths.append(corners.shape[2]) or prepare(corners, cameras)
    row = lfsr_cli.upscale(views, to="quilt", at=(400 + 94, 48), model=engine, orientation="upright")
    assert travel(row.array()[0], NEAR).max() <= 0.5
    assert widths[0] < 528 / 3


@pytest.mark.parametrize("baseline", [0.5, 1.5])
def test_a_pair_has_its_baseline_and_the_point_on_the_screen(baseline):
    eyes = np.hsplit(lfsr_cli.pair(PAIR, baseline=baseline, at=PIXEL[FAR], **FLOW), 2)
    assert travel(eyes, FAR).max() <= 0.5
    assert travel(eyes, NEAR)[1] == pytest.approx(12 * baseline, abs=0.5)


def test_the_left_eye_comes_first_but_in_a_jps(tmp_path):
    views = list(PAIR.array()[0])
    assert np.array_equal(lfsr_cli.pair(PAIR, focus=0, **FLOW), np.hstack(views))
    assert np.array_equal(lfsr_cli.pair(PAIR, tmp_path / "a.jps", focus=0, **FLOW), np.hstack(views[::-1]))
    assert np.array_equal(lfsr_cli.pair(PAIR, style="anaglyph", focus=0, **FLOW), anaglyph(*views))


def test_an_anaglyph_keeps_greys_and_gives_red_to_the_left_eye():
    greys = np.arange(256, dtype=np.uint8).reshape(1, -1, 1)
    assert np.abs(anaglyph(greys, greys) - greys.astype(int)).max() <= 1
    assert anaglyph(greys, 0 * greys)[0, -1].tolist() == [255, 0, 0]
    assert anaglyph(0 * greys, greys)[0, -1].tolist() == [0, 255, 255]


def test_a_batch_gets_a_file_for_each_scene(lfsr, tmp_path):
    for name in ("day.1", "day.2"):
        lfsr_cli.write(PAIR, tmp_path / "in" / name)
    assert (
        lfsr("animate", tmp_path / "in", tmp_path / "out", "--to", "gif", "--frames", 2, "--model", "flow").status == 0
    )
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["day.1.gif", "day.2.gif"]


def test_no_output_says_where_or_with_what_the_photos_were_taken(lfsr, tmp_path, small_portrait):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0xA431] = "SERIAL-1234"
    exif.get_ifd(0x8825)[0x12] = "GPS-DATUM"
    (source := tmp_path / "in").mkdir()
    for column in range(2):
        Image.fromarray(PAIR.view(0, column)).save(source / f"{column}.jpg", exif=exif, xmp=b"<GPS-DATUM/>", quality=95)
    assert all(secret in (source / "0.jpg").read_bytes() for secret in (b"SERIAL-1234", b"GPS-DATUM"))
    runs = [("animate", f"a.{kind}", "--frames", 2) for kind in ("mp4", "gif", "webp")]
    runs += [("pair", f"b.{kind}") for kind in ("jpg", "png", "tif", "webp")] + [("upscale", "c.jpg", "--to", "quilt")]
    for command, name, *flags in runs:
        assert lfsr(command, source, tmp_path / "out" / name, "--model", "flow", *flags, *SMALL).status == 0
    files = [file.read_bytes() for file in (tmp_path / "out").iterdir()]
    assert len(files) == len(runs)
    assert not any(secret in data for data in files for secret in (b"SERIAL-1234", b"GPS-DATUM", b"Exif\0"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("animate in a.gif --at 128,0", "outside"),
        ("animate in a.gif --at 12", "not a pixel"),
        ("animate in a.gif --at 5,5 --focus 1", "Give one of them"),
        ("animate in a.gif --swing nan", "out of range"),
        ("animate in a.gif --fps 60", "from 1 to 50"),
        ("animate in a.gif --swing 2 --model blend", "outside its inputs"),
        ("animate in a.gif --swing 2 --focus 60 --model flow", "share too little"),
        ("pair in a.jpg --baseline -1", "out of range"),
        ("pair in a.jpg --model flow --orientation swap", "above one another"),
        ("upscale in out --at 5,5", "--to quilt"),
    ],
)
def test_bad_requests_get_one_line_and_no_file(lfsr, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    lfsr_cli.write(PAIR, "in")
    outcome = lfsr(*arguments.split())
    assert outcome.status and cause in outcome.stderr.splitlines()[-1]
    assert [path.name for path in tmp_path.iterdir()] == ["in"]
