"""However a scene was saved, the same views come back."""

import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import h5py
import numpy as np
import pytest
import tifffile
from formats.samples import lytro, macro_pixels, mosaic, save, save_views, scene
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.io import savemat

from lfsr_cli import formats, read
from lfsr_cli.errors import LfsrError
from lfsr_cli.formats import folders
from lfsr_cli.lightfield import LightField

NAMINGS = {
    "hci": "input_Cam{n:03}.png",
    "numbers from 0": "{n}.png",
    "numbers from 1": lambda r, c, n: f"{n + 1}.png",
    "row and column": "view_{r:02}_{c:02}.png",
    "capitals": "View_{r}_{c}.TIF",
    "from 1": lambda r, c, n: f"lf_{r + 1}_{c + 1}.png",
    "a crop's offset": lambda r, c, n: f"sai_{r + 4:02}v{c + 8:02}.png",
    "bare": lambda r, c, n: f"{r + 3}_{c + 8}.png",
    "every third view": lambda r, c, n: f"{3 * r:02}_{3 * c:02}.png",
    "run together": "{r}{c}.png",
    "part of a 9×9": lambda r, c, n: f"input_Cam{10 + 9 * r + c:03}.png",
    "gantry": lambda r, c, n: f"out_{r:02}_{c:02}_{9.3 - 8.61 * r:.6f}_{1103.4 - 8.2 * c:.6f}{'_' * (n % 2)}.png",
    "jpeg pleno": "{c:03}_{r:03}.ppm",
    "x before y": "cam_x{c}_y{r}.png",
    "c before r": "c{c}_r{r}.png",
    "signed": lambda r, c, n: f"view_{r - 1}_{c - 2}.png",
    "a count beside the place": "{n:03}_{r}_{c}.png",
    "spaces and accents": "scène 2 (光场) {r} {c}.PNG",
    "a left camera's views": "left_{r}_{c}.png",
}


def add_litter(folder):
    for name in (".DS_Store", "Thumbs.db", "parameters.cfg", "gt_disp_lowres.pfm"):
        (folder / name).write_bytes(b"\0litter")
    for view in [path for path in folder.iterdir() if path.name[0] != "."]:
        (folder / f"._{view.name}").write_bytes(b"\0\5\26\7")
    save(folder / "cover.png", np.zeros((9, 11, 3), np.uint8))


def save_mat_73(path, views):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["LF"] = views.T


def save_hci(path, views):
    with h5py.File(path, "w") as file:
        file["LF"], file["GT_DEPTH"] = views[:, ::-1], np.zeros(views.shape[:4])
        file.attrs.update(dH=0.1, focalLength=9.0, shift=40.0)


def with_weight(views):
    return np.concatenate([views, views[..., :1] // 3], axis=4) if views.shape[4] == 3 else views


FILES = {
    "macpi é.PNG": lambda path, views: save(path, macro_pixels(views)),
    "weighted.png": lambda path, views: save(path, macro_pixels(with_weight(views))),
    "tiles 光.tif": lambda path, views: save(path, mosaic(views)),
    "array.npy": np.save,
    "wide.npy": lambda path, views: np.save(path, np.asfortranarray(views).astype(np.int64)),
    "five.MAT": lambda path, views: savemat(path, {"LF": views, "other": np.eye(3)}, appendmat=False),
    "toolbox.mat": lambda path, views: savemat(path, {"LF": with_weight(views)}, do_compression=True),
    "seven.mat": save_mat_73,
    "lf.h5": save_hci,
}


@settings(max_examples=5, phases=[Phase.generate], derandomize=True, deadline=None, database=None)
@given(
    grid=st.sampled_from([(3, 5), (5, 4), (4, 6), (6, 4)]),
    size=st.tuples(st.integers(33, 40), st.integers(41, 50)),
    seed=st.integers(0, 99),
    dtype=st.sampled_from([np.uint8, np.uint16]),
    channels=st.sampled_from([1, 3]),
)
def test_every_naming_and_layout_gives_the_same_views(grid, size, seed, dtype, channels):
    views = scene(grid, size, seed, dtype)[..., :channels]
    with tempfile.TemporaryDirectory(suffix=" é") as temporary:
        inputs = []
        for label, name in NAMINGS.items():
            name = name.replace(".ppm", ".pgm") if label == "jpeg pleno" and channels == 1 else name
            inputs.append(save_views(Path(temporary) / label, views, name))
            add_litter(inputs[-1])
        for name, write in FILES.items():
            inputs.append(Path(temporary) / name)
            write(inputs[-1], views)
        for path in inputs:
            field = read(path)
            assert field.ordered and field.dtype == dtype, path.name
            assert np.array_equal(field.array(), views), path.name


@pytest.mark.parametrize(
    "names",
    [
        "view_01_01.png view_01_07.png view_07_01.png view_07_07.png",
        "input_Cam000.png input_Cam008.png input_Cam072.png input_Cam080.png",
        "top_left.png top_right.png bottom_left.png bottom_right.png",
        "UpperLeft.bmp UpperRight.bmp LowerLeft.bmp LowerRight.bmp",
        "desk-TL.png desk-TR.png desk-BL.png desk-BR.png",
        "00.bmp 01.bmp 10.bmp 11.bmp",
        "1.png 2.png 3.png 4.png",
        "view_0_0.png view_0_1.tif view_1_0.PNG view_1_1.bmp",
    ],
)
def test_corners_take_the_places_that_their_names_give(tmp_path, names):
    views = scene((2, 2))
    field = read(save_views(tmp_path, views, lambda r, c, n: names.split()[n]))
    assert field.ordered and np.array_equal(field.array(), views)


@pytest.mark.parametrize(
    "names",
    [
        "IMG_0412.PNG IMG_0413.PNG IMG_0414.PNG IMG_0415.PNG",
        "DSC00412.png DSC00413.png DSC00417.png DSC00431.png",
        "IMG_0412.png IMG_0413.png IMG_0414(1).png IMG_0415.png",
        "PXL_20240102_123045123.png PXL_20240102_123047880.png PXL_20240102_123050004.png PXL_20240102_123101512.png",
        "2024-01-02_12.30.58.png 2024-01-02_12.30.59.png 2024-01-02_12.31.02.png 2024-01-02_12.31.07.png",
        "a.png b.png c.png d.png",
    ],
)
def test_photos_whose_names_give_no_place_are_unordered(tmp_path, names):
    views = scene((2, 2))
    field = read(save_views(tmp_path, views, lambda r, c, n: names.split()[n]))
    assert not field.ordered and np.array_equal(field.array(), views)


def test_four_numbered_photos_taken_round_the_square_are_unordered(tmp_path):
    assert not read(save_views(tmp_path, scene((2, 2)), lambda r, c, n: f"{[0, 1, 3, 2][n]}.png")).ordered


@pytest.mark.parametrize(
    ("grid", "name"),
    [
        ((1, 2), lambda r, c, n: ["left.png", "right.png"][n]),
        ((1, 2), lambda r, c, n: ["im_L.png", "im_R.png"][n]),
        ((2, 1), lambda r, c, n: ["top.png", "bottom.png"][n]),
        ((1, 3), lambda r, c, n: ["left.png", "centre.png", "right.png"][n]),
        ((1, 4), "{n}.png"),
        ((1, 9), "frame{n:03}.png"),
        ((5, 1), "view_{r:02}_{c:02}.png"),
        ((4, 9), "{n}.png"),
        ((9, 9), "{r}{c}.bmp"),
        ((9, 9), "scene_01_{n:02}.png"),
        ((7, 7), lambda r, c, n: f"IMG_{n + 1:04}.png"),
    ],
)
def test_a_count_is_not_taken_for_a_square_when_the_pictures_disagree(tmp_path, grid, name):
    field = read(save_views(tmp_path, scene(grid), name))
    assert field.ordered and np.array_equal(field.array(), scene(grid))


def test_depth_maps_thumbnails_and_lossy_copies_are_left_out(tmp_path):
    views = scene((3, 3))
    save_views(tmp_path, views, "{n}.png")
    save_views(tmp_path, views[::-1], "depth_{n}.png")
    save(tmp_path / "4.jpg", views[0, 0])
    save(tmp_path / "9.png", views[0, 0, :8, :8])
    field = read(tmp_path)
    assert np.array_equal(field.array(), views)
    assert set(field.ignored) == {"4.jpg", "9.png", *(f"depth_{n}.png" for n in range(9))}


def test_exif_rotation_is_applied(tmp_path):
    views = scene((2, 2))
    for count, place in enumerate(np.ndindex(2, 2)):
        exif = Image.Exif()
        exif[0x0112] = 6 if count else 1  # 6: to be turned clockwise
        stored = np.rot90(views[place]) if count else views[place]
        Image.fromarray(stored).save(tmp_path / f"IMG_041{count}.JPG", exif=exif, quality=100, subsampling=0)
    assert np.abs(read(tmp_path).array().astype(int) - views).max() <= 4


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("channels", [1, 3])
def test_turned_tiffs_of_any_depth_are_read_exactly(tmp_path, dtype, channels):
    views = scene((2, 2), dtype=dtype)[..., :channels]
    for row, column in np.ndindex(2, 2):
        stored, clockwise = np.rot90(views[row, column]).squeeze(), (0x0112, "H", 1, 6)
        colours = "rgb" if channels == 3 else "minisblack"
        tifffile.imwrite(tmp_path / f"{row}_{column}.tif", stored, photometric=colours, extratags=[clockwise])
    assert np.array_equal(read(tmp_path).array(), views)


def test_the_quirks_of_a_cameras_jpeg_are_not_damage(tmp_path):
    clean = formats.decode_image(path := save(tmp_path / "a.jpg", scene()[0, 0]))
    data = bytearray(path.read_bytes())
    data[data.index(b"\xff\xda") + 12] = 0  # the wrong end of the spectrum in the scan's header
    for quirky in (data, path.read_bytes()[:-2] + bytes(8) + b"\xff\xd9" + b"a motion photo's film"):
        path.write_bytes(quirky)
        assert np.array_equal(formats.decode_image(path), clean)


def test_a_phones_photos_count_once_each_whatever_it_adds_to_their_names(tmp_path):
    views = scene((2, 3))
    save_views(tmp_path, views, lambda r, c, n: f"IMG_041{n}{'_HDR' * (n > 3)}.png")
    for name in ("IMG_E0411.png", "IMG_0412 (1).png", "IMG_0416.HEIC", "IMG_0410.HEIC", "mask.png"):
        (tmp_path / name).write_bytes((tmp_path / "IMG_0410.png").read_bytes()[: 0 if "HEIC" in name else None])
    field = read(tmp_path, grid=(2, 3))
    assert np.array_equal(field.array(), views)
    assert field.notes[0].endswith(": IMG_0412 (1).png, IMG_0416.HEIC, IMG_E0411.png.")


def test_ten_bit_white_stays_white(tmp_path):
    levels = np.array([0, 1, 512, 1023], ">u2").repeat(3)
    for name in ("000_000.ppm", "001_000.ppm"):
        (tmp_path / name).write_bytes(b"P6\n# 10 bits\n4 1\n1023\n" + levels.tobytes())
    field = read(tmp_path)
    assert field.grid == (1, 2)
    assert field.view(0, 1)[0, :, 0].tolist() == [0, 64, 32800, 65535]


def test_a_view_that_an_optimiser_saved_as_grey_joins_the_colour_ones(tmp_path):
    views = scene((2, 2))
    save_views(tmp_path, views)
    save(tmp_path / "view_00_00.png", views[0, 0, ..., :1])
    field = read(tmp_path)
    assert np.array_equal(field.view(1, 1), views[1, 1])
    assert np.array_equal(field.view(0, 0), views[0, 0, ..., :1].repeat(3, axis=2))


def test_float_arrays_and_stacks_are_read(tmp_path):
    views = scene(dtype=np.float32)
    np.save(tmp_path / "grey.npy", views[..., 0].astype(np.float64))
    np.save(tmp_path / "stack.npy", views.reshape(15, *views.shape[2:]))
    np.save(tmp_path / "levels.npy", scene().astype(np.float32))
    assert np.array_equal(read(tmp_path / "grey.npy").array(), views[..., :1])
    assert np.array_equal(read(tmp_path / "stack.npy", grid=(3, 5)).array(), views)
    assert np.array_equal(read(tmp_path / "levels.npy").array(), scene())


def test_an_array_from_python_is_judged_as_one_from_a_file():
    assert LightField.from_array(scene(dtype=np.float32).astype(np.float64)).view(0, 0).dtype == np.float32
    assert LightField.from_array(scene().astype(np.int64)).view(0, 0).dtype == np.uint8
    for values, words in ((scene() > 9, "bool"), (scene() * np.nan, "NaN"), (scene() / 7, "white is unknown")):
        with pytest.raises(LfsrError, match=words):
            LightField.from_array(values)


def test_a_scene_file_is_read_whatever_pictures_lie_beside_it(tmp_path):
    save_hci(tmp_path / "lf.h5", scene())
    for name in ("centre view.png", "screenshot.png"):
        save(tmp_path / name, scene()[0, 0])
    assert np.array_equal(read(tmp_path).array(), scene())


@pytest.mark.parametrize("order", ["serpentine", "serpentine-columns"])
@pytest.mark.parametrize("kind", ["{n}.png", "view_{r}_{c}.png", "mosaic"])
def test_a_serpentine_is_mended(tmp_path, order, kind):
    views = scene((5, 5))
    wound = views.copy()
    if order == "serpentine":
        wound[1::2] = views[1::2, ::-1]
    else:
        wound[:, 1::2] = views[::-1, 1::2]
    path = save(tmp_path / "one.png", mosaic(wound)) if kind == "mosaic" else save_views(tmp_path, wound, kind)
    assert np.array_equal(read(path).array(), views) and "ran backwards" in read(path).notes[-1]
    assert np.array_equal(read(path, order=order).array(), views)
    assert np.array_equal(read(path, order="stored").array(), wound)


@pytest.mark.parametrize(("side", "lit"), [(14, 7), (15, 7)])
@pytest.mark.parametrize("as_folder", [False, True])
def test_a_lytro_image_keeps_its_depth_and_loses_its_dark_views(tmp_path, side, lit, as_folder):
    views = scene((side, side), dtype=np.uint16, step=0.3)
    path = save_views(tmp_path, lytro(views), "{n}.png") if as_folder else tmp_path / "capture.png"
    field = read(path if as_folder else save(path, macro_pixels(lytro(views))))
    assert (field.grid, field.channels, field.dtype) == ((side, side), 3, np.uint16)
    assert np.array_equal(formats.lit_block(field).array(), views[4 : 4 + lit, 4 : 4 + lit])


def test_stated_flags_win_over_the_pixels_with_a_note(tmp_path):
    field = read(save(tmp_path / "one.png", mosaic(scene())), layout="macpi", grid=(3, 5), order="stored")
    assert field.layout == "macpi"
    assert "look like --layout mosaic --grid 3x5" in field.notes[0]


@pytest.mark.parametrize("square", [4, 8, 12])
def test_views_of_a_chessboard_are_not_a_batch_of_macpis(tmp_path, square):
    board = np.uint8((np.indices((200, 200)) // square).sum(axis=0)[..., None] % 2 * 255)
    views = np.array([[board[y : y + 192, x : x + 192] for x in (0, 3)] for y in (0, 3)])
    assert np.array_equal(read(save_views(tmp_path, views, "{n}.png"), grid=(2, 2)).array(), views)


@pytest.mark.parametrize("period", range(9, 17))
def test_moving_stripes_are_not_a_serpentine(tmp_path, period):
    row, column, y, x = np.indices((7, 7, 40, 48))
    np.save(tmp_path / "a.npy", 0.5 + 0.4 * np.sin(2 * np.pi * (x + y + 2 * (row + column)) / period))
    assert read(tmp_path / "a.npy").grid == (7, 7)


def test_a_grid_that_only_the_pictures_give_is_announced(tmp_path, lfsr):
    assert "form 3×5 views" in lfsr("info", save_views(tmp_path, scene(), "{n}.png")).stderr


def test_a_blocky_jpeg_is_not_a_macpi(tmp_path):
    blurred = cv2.resize(scene()[0, 0], (320, 256), interpolation=cv2.INTER_CUBIC)
    (tmp_path / "photo.jpg").write_bytes(cv2.imencode(".jpg", blurred, [cv2.IMWRITE_JPEG_QUALITY, 25])[1].tobytes())
    with pytest.raises(LfsrError, match="--layout"):
        read(tmp_path / "photo.jpg")


def test_taking_the_corners_decodes_only_those_and_a_few_that_show_the_order(tmp_path, monkeypatch):
    save_views(tmp_path, scene((7, 7)))
    decoded = []
    monkeypatch.setattr(
        folders, "decode_image", lambda file, header: decoded.append(file.name) or formats.decode_image(file, header)
    )
    read(tmp_path).select([0, 6], [0, 6]).array()
    assert len(decoded) == 12


def test_info_says_what_was_found(tmp_path, lfsr):
    save(tmp_path / "capture.png", macro_pixels(lytro(scene((14, 14), dtype=np.uint16, step=0.3))))
    (tmp_path / "notes.txt").touch()
    facts = lfsr("info", tmp_path, "--json").json()
    expected = {"layout": "macpi", "grid": [14, 14], "height": 34, "width": 46, "depth": 16, "lit": [7, 7]}
    assert {**expected, "channels": 3, "ignored": ["notes.txt"]}.items() <= facts.items()
    assert "the central 7×7" in lfsr("info", tmp_path).stdout


def test_info_and_convert_do_not_import_torch(tmp_path):
    save_views(tmp_path / "in", scene())
    program = (
        "import sys; from lfsr_cli.commands import build_app; app = build_app();"
        "app(['convert', 'in', 'out.mat'], standalone_mode=False); app(['info', 'out.mat'], standalone_mode=False);"
        "sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


def test_real_samples_need_no_flags(real_data):
    expected = {
        "lego_gantry": ("views", (17, 17), (256, 256), (17, 17)),
        "IMG_1555_corners": ("views", (2, 2), (376, 541), (2, 2)),
        "bikes_crop_eslf.png": ("macpi", (14, 14), (96, 128), (10, 10)),
        "IMG_0001_adownsampled_stuv.png": ("macpi", (5, 5), (256, 256), (5, 5)),
    }
    for name, facts in expected.items():
        field = read(real_data / "layouts" / name)
        assert (field.layout, field.grid, field.size, formats.lit_block(field).grid) == facts


def test_the_real_serpentine_mosaic_once_mended_is_the_real_macpi(real_data):
    tiled, interleaved = (real_data / "layouts" / f"IMG_0001_adownsampled_{axes}.png" for axes in ("uvst", "stuv"))
    mended = read(tiled).array()
    assert np.array_equal(mended, read(interleaved).array().swapaxes(0, 1))
