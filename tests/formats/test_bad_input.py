"""Each row of docs/errors.md: one line, exit status 1, and every file as it was."""

import errno
import json
import os
import re
import shutil
import struct
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import h5py
import imagecodecs
import numpy as np
import pytest
import tifffile
from formats.samples import dithered, macro_pixels, mosaic, save, save_views, scene, snapshot
from PIL import Image
from scipy.io import savemat

from lfsr_cli import formats
from lfsr_cli.lightfield import LightField

IN, OUT = Path("in"), Path("out")
CASES = {}


def case(words):
    """Register a function that sets a fault up and gives the arguments of `convert`, if not `in out`."""
    return lambda set_up: CASES.setdefault(set_up.__name__, (set_up, words))


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])


def finished(folder):
    formats.write(LightField.from_array(scene()), folder)
    return folder


def edit_manifest(folder, **entries):
    path = folder / "lightfield.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), **entries}))


def claiming_png(path, side):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 16, 6, 0, 0, 0))
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(99))) + chunk(b"IEND", b""))
    return path


def array(values):
    np.save("a.npy", values)
    return "a.npy", OUT


@case("there is no file or folder")
def no_input(): ...


@case("holds no light field")
def an_empty_folder():
    IN.mkdir()


@case("lacks the view at row 1, column 2")
def a_missing_view():
    (save_views(IN, scene()) / "view_01_02.png").unlink()


@case("lacks the view at row 1, column 1")
def a_missing_corner():
    (save_views(IN, scene((2, 2))) / "view_01_01.png").unlink()


@case("lacks the view at bottom left")
def a_missing_named_corner():
    save_views(IN, scene((1, 3)), lambda r, c, n: ["top_left.png", "top_right.png", "bottom_right.png"][n])


@case("lacks view number 4")
def a_missing_number():
    (save_views(IN, scene((3, 3)), "{n}.png") / "4.png").unlink()


@case("form no evident grid")
def a_missing_last_number():
    (save_views(IN, scene((5, 5)), "{n}.png") / "24.png").unlink()


@case("form no evident grid")
def a_missing_first_number():
    (save_views(IN, scene((3, 3)), "{n}.png") / "0.png").unlink()


@case("name the same view")
def two_names_for_a_view():
    save(save_views(IN, scene()) / "view_0_0.png", scene()[0, 0])


@case("holds two sets of views")
def two_scenes_in_a_folder():
    save_views(save_views(IN, scene(), "cat_{r}_{c}.png"), scene(seed=1), "dog_{r}_{c}.png")


@case("is 46×32, but 14 of the 15 views are 46×34")
def mixed_sizes():
    save(save_views(IN, scene()) / "view_00_01.png", scene()[0, 1, :32])


@case("Turn them the same way")
def a_turned_view():
    save(save_views(IN, scene()) / "view_02_04.png", scene()[2, 4].swapaxes(0, 1))


@case("Save the views at one depth")
def mixed_depths():
    save(save_views(IN, scene()) / "view_02_04.png", scene(dtype=np.uint16)[2, 4])


@case("is damaged, cut short")
def a_truncated_png():
    cut(save_views(IN, scene()) / "view_02_04.png")


@case("is damaged, cut short")
def a_truncated_jpeg():
    cut(save_views(IN, scene(), "{r}_{c}.jpg") / "2_4.jpg")


@case("is damaged, cut short")
def a_truncated_tiff():
    cut(save_views(IN, scene(), "{r}_{c}.tif") / "2_4.tif")


@case("is damaged, cut short")
def a_jpeg_with_a_piece_missing():
    data = (path := save_views(IN, scene(), "{r}_{c}.jpg") / "2_4.jpg").read_bytes()
    path.write_bytes(data[:-600] + data[-300:])


@case("is a TIFF in the colour model CIELAB")
def a_lab_tiff():
    tifffile.imwrite("a.tif", scene()[0, 0], photometric="cielab")
    return "a.tif", OUT


@case("is a TIFF with the compression")
def an_unknown_compression():
    tifffile.imwrite("a.tif", scene()[0, 0])
    with tifffile.TiffFile("a.tif", mode="r+") as file:
        file.pages.first.tags["Compression"].overwrite(32809)
    return "a.tif", OUT


@case("has pages of different sizes")
def unequal_pages():
    for view in (scene()[0, 0], scene()[0, 1, :30]):
        tifffile.imwrite("a.tif", view, append=True)
    return "a.tif", OUT


@case("is damaged, cut short")
def a_stack_that_lost_its_last_page():
    for view in scene()[0]:
        tifffile.imwrite("a.tif", view, append=True, metadata=None)
    with tifffile.TiffFile("a.tif") as file:
        end = file.pages[4].offset
    os.truncate("a.tif", end)
    return "a.tif", OUT


@case("is an animation")
def an_animated_png_among_views():
    first, *rest = map(Image.fromarray, scene()[0])
    first.save(save_views(IN, scene()) / "view_00_00.png", save_all=True, append_images=rest)


@case("is HDR with a PQ or HLG curve")
def an_hdr_avif():
    Path("a.avif").write_bytes(imagecodecs.avif_encode(scene()[0, 0], speed=10, primaries=9, transfer=16))
    return "a.avif", OUT


@case("is damaged, cut short")
def a_zip_with_a_flipped_bit():
    with zipfile.ZipFile("a.zip", "w") as archive:
        for view in save_views(IN, scene((2, 2)), "{r}_{c}.bmp").iterdir():
            archive.write(view)
    data = bytearray(Path("a.zip").read_bytes())
    data[3000] ^= 1
    Path("a.zip").write_bytes(data)
    return "a.zip", OUT


@case("past the limit for a zipped file")
def a_zip_bomb():
    with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("a.npy", bytes(9))
        archive.infolist()[0].file_size = 10**9
    return "a.zip", OUT


@case("do not seem to show the same scene")
def two_unrelated_pictures():
    for seed in range(2):
        save(IN / f"{seed}.png", scene((1, 1), (96, 128), seed)[0, 0])


@case("has a regular pattern")
def one_dithered_frame():
    return save(Path("a.png"), dithered(scene((1, 1), (96, 128))[0, 0])), OUT


@case("tiles that its name states")
def a_quilt_under_a_wrong_name():
    return save(Path("a_qs4x6.png"), mosaic(scene((3, 5), (36, 48)))), OUT


@case("is damaged, cut short")
def an_empty_file():
    (save_views(IN, scene()) / "view_01_01.png").write_bytes(b"")


@case("is damaged, cut short")
def a_truncated_npy():
    np.save("a.npy", scene())
    cut(Path("a.npy"))
    return "a.npy", OUT


@case("is damaged, cut short")
def a_truncated_mat():
    savemat("a.mat", {"LF": scene()})
    cut(Path("a.mat"))
    return "a.mat", OUT


@case("cannot read")
def a_dangling_link():
    (view := save_views(IN, scene()) / "view_01_01.png").unlink()
    view.symlink_to("gone.png")


@case("Decode it with PlenoptiCam or LFToolbox")
def raw_lytro_data():
    IN.mkdir()
    (IN / "IMG_0001.LFR").touch()


@case("is not a kind of file that lfsr reads")
def raw_photos():
    IN.mkdir()
    (IN / "IMG_0001.DNG").touch()


@case("shows no grid of views")
def one_photo():
    return save(Path("a.png"), scene()[0, 0]), OUT


@case("the layout is not certain")
def a_grid_along_one_axis():
    return save(Path("a.png"), macro_pixels(scene((1, 5)))), OUT


@case("does not divide into")
def a_grid_that_does_not_divide():
    return save(Path("a.png"), macro_pixels(scene())), OUT, "--layout", "macpi", "--grid", "4x4"


@case("Correct --grid")
def a_grid_against_the_names():
    return save_views(IN, scene()), OUT, "--grid", "5x3"


@case("run backwards, but not every other one")
def one_row_backwards():
    save_views(IN, scene((5, 5)), lambda r, c, n: f"{r}_{4 - c if r == 2 else c}.png")


@case("holds NaN or infinite values")
def nan_in_an_array():
    views = scene(dtype=np.float32).copy()
    views[2, 4, 5, 5, 1] = np.nan
    return array(views)


@case("so white is unknown")
def an_unknown_range():
    return array(scene(dtype=np.float32) * 40)


@case("not (rows, columns, H, W[, C])")
def channels_first():
    return array(scene().transpose(0, 1, 4, 2, 3))


@case("not (rows, columns, H, W[, C])")
def pixels_before_views():
    return array(scene().transpose(2, 3, 0, 1, 4))


@case("has no variable LF")
def a_mat_without_views():
    savemat("a.mat", {"depth": np.eye(3)})
    return "a.mat", OUT


@case("past the limit of 500 megapixels")
def a_vast_image():
    return claiming_png(Path("a.png"), 25_000), OUT


@case("is damaged, cut short")
def a_small_jpeg_that_claims_to_be_vast():
    data = bytearray((path := save(Path("a.jpg"), scene()[0, 0])).read_bytes())
    struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, 21_000, 21_000)
    path.write_bytes(data)
    return path, OUT


@case("past the limit of 100 megapixels")
def vast_views():
    for count in range(4):
        claiming_png(IN / f"{count}.png", 20_000)


@case("past the limit of 2,000,000,000 samples")
def a_vast_array():
    with h5py.File("lf.h5", "w") as file:
        file.create_dataset("LF", (17, 17, 4000, 4000, 3), "u1")
    return "lf.h5", OUT


@case("outside the limit of 1 to 4,225")
def too_many_views():
    return save_views(IN, scene()), OUT, "--grid", "66x66"


@case("is an unfinished output")
def an_unfinished_output():
    save_views(IN / ".lfsr-staging" / "new", scene())


@case("is missing. Restore it")
def an_output_that_lost_a_view():
    (finished(IN) / "view_02_04.png").unlink()


@case("Upgrade lfsr")
def a_newer_format():
    edit_manifest(finished(IN), format_version=3)


@case("lightfield.json is damaged")
def a_manifest_that_lists_a_file_elsewhere():
    Path("thesis.tex").touch()
    edit_manifest(finished(OUT), layout="npy", files=["../thesis.tex"])
    return save_views(IN, scene()), OUT, "--overwrite"


@case("lightfield.json is damaged")
def a_manifest_with_an_entry_of_the_wrong_type():
    edit_manifest(finished(IN), channels="3")


@case("is not empty")
def a_destination_in_use():
    save_views(IN, scene())
    finished(OUT)


@case("exists. Add --overwrite")
def an_existing_file():
    Path("a.npy").write_text("mine")
    return save_views(IN, scene()), "a.npy"


@case("was not written by lfsr")
def the_users_own_views_in_the_way():
    return save_views(IN, scene()), save_views(OUT, scene(seed=1)), "--overwrite"


@case("is the input")
def writing_over_the_input():
    OUT.symlink_to(finished(IN))
    return IN, OUT, "--overwrite"


@case("is the input")
def writing_over_the_input_file():
    return save(Path("a.png"), macro_pixels(scene())), "a.png", "--to", "mosaic", "--overwrite"


@case("is the input")
def an_input_that_links_into_the_output():
    IN.mkdir()
    for name in ("view_00_00.png", "view_00_04.png"):
        (IN / name).symlink_to(Path("..", OUT, name))
    return IN, finished(OUT), "--overwrite"


@case("is a file. Give a folder")
def a_file_as_the_folder():
    save_views(IN, scene())
    OUT.write_text("mine")


@case("which --to png does not write")
def views_to_one_png():
    return save_views(IN, scene()), "a.png"


@case("cannot be one file")
def a_batch_to_one_file():
    for name in "ab":
        save_views(IN / name, scene())
    return IN, "a.npy"


@case("Use `lfsr upscale --to quilt`")
def too_few_views_for_a_quilt():
    return save_views(IN, scene()), OUT, "--to", "quilt"


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def refused(lfsr, *arguments):
    before = snapshot(Path())
    outcome = lfsr("convert", *arguments)
    assert outcome.stderr == outcome.error() + "\n"
    assert snapshot(Path()) == before
    return outcome.error()


@pytest.mark.parametrize("name", CASES)
def test_bad_input_gets_one_line_and_loses_nothing(lfsr, name):
    set_up, words = CASES[name]
    assert words in refused(lfsr, *(set_up() or (IN, OUT)))


@pytest.mark.parametrize("compression", ["lzw", "zlib", "lzma", "zstd", "packbits", "jpeg"])
def test_a_tiff_with_a_run_of_zeros_is_refused(lfsr, compression):
    path = save_views(IN, scene((2, 2)), "{r}_{c}.tif") / "1_1.tif"
    tifffile.imwrite(path, scene((2, 2))[1, 1], compression=compression)
    data = path.read_bytes()
    path.write_bytes(data[:-600] + bytes(400) + data[-200:])
    assert "1_1.tif is damaged" in refused(lfsr, IN, OUT)


def test_the_manual_lists_every_message():
    manual = re.sub(r"[`\\]", "", (Path(__file__).parents[2] / "docs" / "errors.md").read_text(encoding="utf-8"))
    assert [words for _, words in CASES.values() if words.replace("`", "") not in manual] == []


def test_an_output_larger_than_the_free_space_is_refused_before_it_is_made(lfsr, monkeypatch):
    usage = shutil.disk_usage(".")
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage._replace(free=1000))
    assert "but its disk has" in refused(lfsr, save_views(IN, scene()), OUT)


def test_a_read_only_destination_is_named(lfsr, monkeypatch):
    def read_only(path, *_):  # permission bits would not stop root
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    save_views(IN, scene())
    monkeypatch.setattr(os, "mkdir", read_only)
    assert "cannot write out: Read-only file system" in refused(lfsr, IN, OUT)


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
@pytest.mark.parametrize(
    ("side", "words"), [(100_000, "past the limit"), (25_000, "past the limit"), (22_000, "is damaged")]
)
def test_a_vast_header_is_refused_within_two_gibibytes(side, words):
    capped = "import resource; resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31)); import lfsr_cli.__main__"
    command = [sys.executable, "-c", capped, "info", claiming_png(Path("a.png"), side)]
    run = subprocess.run(command, capture_output=True, text=True, env={**os.environ, "OMP_NUM_THREADS": "1"})
    assert (run.returncode, run.stderr.count("\n")) == (1, 1) and words in run.stderr
