"""What is written reads back, and is whole or plainly unfinished."""

import errno
import json
import shutil
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from formats.samples import macro_pixels, mosaic, save_views, scene, snapshot
from PIL import Image
from scipy.io import loadmat

from lfsr_cli import formats, read
from lfsr_cli.errors import LfsrError
from lfsr_cli.formats import writer
from lfsr_cli.lightfield import LightField

OLD, NEW = (LightField.from_array(scene(grid, seed=seed)) for grid, seed in (((2, 3), 1), ((2, 2), 2)))


def epis():
    return {"epi/horizontal.png": scene()[0, 0, :5]}


def noise(dtype, channels):
    """Views that give detection nothing to go by."""
    return np.random.default_rng(0).integers(0, np.iinfo(dtype).max + 1, (3, 5, 17, 23, channels), dtype)


@pytest.mark.parametrize("to", ["png", "tiff", "webp", "macpi", "mosaic", "npy", "mat"])
@pytest.mark.parametrize("channels", [1, 3])
def test_lossless_formats_round_trip_exactly(tmp_path, to, channels):
    for dtype in [np.uint8] if to == "webp" else [np.uint8, np.uint16]:
        views = noise(dtype, channels)
        formats.write(LightField.from_array(views), tmp_path, to=to, extras=epis, overwrite=True)
        field = read(tmp_path)
        assert field.dtype == dtype and field.ignored == ()
        assert np.array_equal(field.array(), views)


@pytest.mark.parametrize("to", ["npy", "mat"])
def test_views_of_any_shape_read_back_from_a_folder(tmp_path, to):
    views = noise(np.uint8, 1)[:, :, :2, :3]
    formats.write(LightField.from_array(views, grid=views.shape[:2]), tmp_path, to=to)
    assert np.array_equal(read(tmp_path).array(), views)


def test_bare_files_are_what_other_programs_expect(tmp_path, lfsr):
    views = noise(np.uint8, 3)
    save_views(tmp_path / "in", views)
    for name, flags in {"a.npy": [], "a.mat": [], "a.png": ["--to", "macpi"], "b.png": ["--to", "mosaic"]}.items():
        assert lfsr("convert", tmp_path / "in", tmp_path / name, *flags).status == 0
        assert np.array_equal(read(tmp_path / name).array(), views)
    assert np.array_equal(np.load(tmp_path / "a.npy"), views)
    assert np.array_equal(loadmat(tmp_path / "a.mat")["LF"], views)
    with Image.open(tmp_path / "a.png") as interleaved, Image.open(tmp_path / "b.png") as tiled:
        assert np.array_equal(interleaved, macro_pixels(views)) and np.array_equal(tiled, mosaic(views))


def test_rounding_to_fewer_bits_scales_and_says_so(tmp_path):
    written = formats.write(LightField.from_array(scene(dtype=np.uint16)), tmp_path / "8", to="jpeg")
    assert "8 bits" in written.notes[0]
    assert np.abs(read(tmp_path / "8").array().astype(int) - scene()).mean() < 4
    written = formats.write(LightField.from_array(scene(dtype=np.float32)), tmp_path / "16")
    assert "16 bits" in written.notes[0]
    assert np.array_equal(read(tmp_path / "16").array(), scene(dtype=np.uint16))


def test_the_manifest_holds_the_record_as_it_is_when_the_stream_ends(tmp_path):
    stream = replace(NEW.stream(), record={})

    def views():
        yield from reversed(list(stream.views))
        stream.record["model"] = "blend"

    formats.write(replace(stream, views=views()), tmp_path, extras=epis)
    manifest = json.loads((tmp_path / "lightfield.json").read_text())
    assert (manifest["format_version"], manifest["grid"], manifest["model"]) == (2, [2, 2], "blend")
    assert {*manifest["files"], "epi", "lightfield.json"} == set(snapshot(tmp_path))
    assert np.array_equal(read(tmp_path).array(), NEW.array())


def test_unordered_photos_stay_unordered(tmp_path):
    formats.write(replace(NEW, ordered=False), tmp_path)
    assert not read(tmp_path).ordered


def test_encoding_overlaps_making_and_the_queue_is_bounded(tmp_path, monkeypatch):
    stream = LightField.from_array(scene((9, 9))).stream()
    second_made, saved, backlog = threading.Event(), [], []

    def save_image(path, pixels, profile):
        assert second_made.wait(20), "the second view is made only after the first is saved"
        path.write_bytes(b"")
        saved.append(path)

    def views():
        for count, view in enumerate(stream.views):
            backlog.append(count - len(saved))
            if count:
                second_made.set()
            yield view

    monkeypatch.setattr(writer, "save_image", save_image)
    monkeypatch.setattr(writer, "QUEUED_BYTES", 3 * scene()[0, 0].nbytes)
    formats.write(replace(stream, views=views()), tmp_path)
    assert len(saved) == 81 and max(backlog) <= 3


def test_a_short_stream_is_no_output(tmp_path):
    with pytest.raises(ValueError, match="ended without"):
        formats.write(replace(NEW.stream(), views=list(NEW.stream().views)[:-1]), tmp_path / "a" / "b")
    assert snapshot(tmp_path) == {}


def test_overwrite_replaces_what_lfsr_wrote_and_nothing_else(tmp_path):
    formats.write(OLD, tmp_path, extras=epis)
    (tmp_path / "view_09_09.png").write_text("mine")
    formats.write(NEW, tmp_path, to="npy", overwrite=True)
    assert set(snapshot(tmp_path)) == {"lightfield.npy", "lightfield.json", "view_09_09.png"}


@pytest.mark.parametrize("kind", ["dot", "link", "mount point", "inside the input"])
def test_the_destination_itself_is_never_replaced(tmp_path, monkeypatch, lfsr, kind):
    source = save_views(tmp_path / "in", scene())
    out = real = source / "dense" if kind == "inside the input" else tmp_path / "out"
    real.mkdir()
    if kind == "dot":
        monkeypatch.chdir(real)
        out = Path()
    elif kind == "link":
        (out := tmp_path / "link").symlink_to(real)
    elif kind == "mount point":
        (real / "lost+found").mkdir()
    inode = real.stat().st_ino
    assert lfsr("convert", source, out).status == 0
    assert lfsr("convert", source, out, "--to", "macpi", "--overwrite").status == 0
    assert real.stat().st_ino == inode and (kind != "link" or out.is_symlink())
    assert np.array_equal(read(real).array(), scene())
    assert np.array_equal(read(source).array(), scene())


def before_each_step(monkeypatch, action):
    """Call `action` before every write and move."""
    for name in ("replace", "write_bytes"):
        real = getattr(Path, name)
        monkeypatch.setattr(Path, name, lambda path, other, real=real: (action(), real(path, other))[1])


@pytest.mark.parametrize("earlier", [False, True])
def test_after_a_kill_at_any_step_nothing_is_lost_and_a_rerun_works(tmp_path, monkeypatch, earlier):
    out, remains, lock = tmp_path / "out", [], threading.Lock()
    if earlier:
        formats.write(OLD, out, extras=epis)
    before = snapshot(out)

    def keep_what_a_kill_would_leave():
        with lock:
            remains.append(shutil.copytree(out, tmp_path / str(len(remains))))

    with monkeypatch.context() as patch:
        before_each_step(patch, keep_what_a_kill_would_leave)
        formats.write(NEW, out, extras=epis, overwrite=earlier)
    assert len(remains) > 10
    for left in remains:
        try:
            assert np.array_equal(read(left).array(), OLD.array())
        except LfsrError as error:
            assert "unfinished" in str(error)
        with pytest.raises(ValueError):  # a run that gets nowhere still restores the earlier output
            formats.write(replace(NEW.stream(), views=[]), left, overwrite=earlier)
        assert snapshot(left) == before
        formats.write(NEW, left, extras=epis, overwrite=earlier)
        assert snapshot(left) == snapshot(out)


@pytest.mark.parametrize(
    ("fault", "raised", "words"),
    [
        (KeyboardInterrupt(), KeyboardInterrupt, None),
        (OSError(errno.ENOSPC, "No space left on device"), LfsrError, "No space left on device. Free some space"),
    ],
)
def test_ctrl_c_or_a_full_disk_at_any_step_leaves_the_earlier_output(tmp_path, monkeypatch, fault, raised, words):
    formats.write(OLD, tmp_path, extras=epis)
    before = snapshot(tmp_path)
    for failing in range(21):  # 6 files written, the journal, 8 files moved out and 6 in
        steps = iter(range(100))

        def step(steps=steps, failing=failing):
            if next(steps) == failing:
                raise fault

        with monkeypatch.context() as patch, pytest.raises(raised, match=words):
            before_each_step(patch, step)
            formats.write(NEW, tmp_path, extras=epis, overwrite=True)
        assert snapshot(tmp_path) == before


def test_an_interrupted_bare_file_leaves_the_earlier_one(tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    formats.write(OLD, tmp_path / "a.npy")
    before = snapshot(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        formats.write(NEW, tmp_path / "a.npy", overwrite=True, progress=interrupt)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("has_links", [True, False])
def test_a_file_that_appears_during_the_run_stays(tmp_path, monkeypatch, has_links):
    def no_links(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    if not has_links:  # as on a memory card
        monkeypatch.setattr(Path, "hardlink_to", no_links)
    with pytest.raises(LfsrError, match=r"exists\. Add --overwrite"):
        formats.write(NEW, tmp_path / "a.npy", progress=lambda *_: (tmp_path / "a.npy").write_text("mine"))
    formats.write(NEW, tmp_path / "b.npy")
    assert snapshot(tmp_path).keys() == {"a.npy", "b.npy"} and (tmp_path / "a.npy").read_text() == "mine"


def test_a_second_run_into_the_same_folder_is_turned_away(tmp_path):
    def second_run(*_):
        with pytest.raises(LfsrError, match="another lfsr is writing"):
            formats.write(OLD, tmp_path)

    formats.write(NEW, tmp_path, progress=second_run)
    assert np.array_equal(read(tmp_path).array(), NEW.array())
