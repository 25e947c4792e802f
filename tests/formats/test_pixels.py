"""What a pixel means survives: its depth, its colour profile, its alpha and its highlights."""

import io

import imagecodecs
import imageio.v3 as iio
import numpy as np
import pytest
import tifffile
from core.flat import wall
from formats.samples import lytro, macro_pixels, save, save_views, scene
from PIL import Image, ImageCms
from scipy.io import savemat

import lfsr_cli as lfsr
from lfsr_cli import formats, read
from lfsr_cli.lightfield import LightField

VIEW, DEEP = scene()[0, 0], scene(dtype=np.uint16)[0, 0]
WIDE = imagecodecs.cms_profile("adobergb")


def in_srgb(image, profile=WIDE):
    """By Pillow, which shares no code with lfsr's conversion."""
    source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
    return np.array(ImageCms.profileToProfile(image, source, ImageCms.createProfile("sRGB"), outputMode="RGB"), int)


def save_with(folder, views, suffix=".png", **options):
    folder.mkdir(exist_ok=True)
    for row, column in np.ndindex(views.shape[:2]):
        Image.fromarray(views[row, column]).save(folder / f"view_{row}_{column}{suffix}", **options)
    return folder


def pages(path, *images):
    with tifffile.TiffWriter(path) as file:
        for image, options in images:
            file.write(image, metadata=None, **options)


HALF_CLEAR = np.dstack([DEEP, np.full(DEEP.shape[:2], 32768, np.uint16)])
INKS = np.dstack([255 - VIEW, 0 * VIEW[..., 0]])
TIFFS = {
    "planes": (lambda p: tifffile.imwrite(p, np.moveaxis(DEEP, 2, 0), photometric="rgb", planarconfig=2), DEEP),
    "imagej": (lambda p: tifffile.imwrite(p, np.moveaxis(DEEP, 2, 0), imagej=True, metadata={"axes": "CYX"}), DEEP),
    "ome": (lambda p: tifffile.imwrite(p, np.moveaxis(DEEP, 2, 0), ome=True, photometric="minisblack"), DEEP),
    "tiles": (
        lambda p: tifffile.imwrite(p, DEEP, tile=(16, 16), bigtiff=True, byteorder=">", compression="lzma"),
        DEEP,
    ),
    "thumbnail first": (lambda p: pages(p, (VIEW[::4, ::4], {"subfiletype": 1}), (DEEP, {})), DEEP),
    "thumbnail unmarked": (lambda p: pages(p, (VIEW[::4, ::4], {}), (DEEP, {})), DEEP),
    "as in a DNG": (lambda p: pages(p, (VIEW[::4, ::4], {"subfiletype": 1, "subifds": 1}), (DEEP, {})), DEEP),
    "pyramid": (lambda p: pages(p, (DEEP, {"subifds": 1}), (DEEP[::2, ::2], {"subfiletype": 1})), DEEP),
    "12 bits": (lambda p: tifffile.imwrite(p, DEEP[..., 0] >> 4, bitspersample=12), DEEP[..., :1]),
    "white is zero": (lambda p: tifffile.imwrite(p, ~DEEP[..., 0], photometric="miniswhite"), DEEP[..., :1]),
    "grey and alpha": (
        lambda p: tifffile.imwrite(p, HALF_CLEAR[..., 2:], photometric="minisblack", extrasamples=[2]),
        HALF_CLEAR[..., 2:],
    ),
    "premultiplied": (
        lambda p: tifffile.imwrite(p, HALF_CLEAR // np.uint16([2, 2, 2, 1]), photometric="rgb", extrasamples=[1]),
        HALF_CLEAR,
    ),
    "saved selection": (lambda p: tifffile.imwrite(p, HALF_CLEAR, photometric="rgb", extrasamples=[0]), DEEP),
    "half floats": (lambda p: tifffile.imwrite(p, np.float16(VIEW / 64), photometric="rgb"), np.float32(VIEW / 64)),
    "cmyk": (lambda p: tifffile.imwrite(p, INKS, photometric="separated"), VIEW),
}


@pytest.mark.parametrize("kind", TIFFS)
def test_a_tiff_gives_its_picture_however_it_is_laid_out(tmp_path, kind):
    write, expected = TIFFS[kind]
    write(tmp_path / "a.tif")
    pixels = formats.decode_image(tmp_path / "a.tif")
    assert (pixels.shape, pixels.dtype) == (expected.shape, expected.dtype)
    assert np.abs(pixels - expected.astype(float)).max() <= (16 if kind in ("12 bits", "premultiplied") else 0)


@pytest.mark.parametrize(
    ("mode", "suffix", "options"),
    [
        *((mode, suffix, {}) for mode in ("1", "P", "CMYK") for suffix in (".tif",)),
        *((mode, ".png", {"transparency": 0}) for mode in ("P", "L")),
        ("P", ".bmp", {}),
        ("CMYK", ".jpg", {}),
        ("RGB", ".jpg", {"progressive": True}),
        ("RGB", ".tif", {"compression": "jpeg"}),
        ("YCbCr", ".tif", {"compression": "jpeg"}),
        ("1", ".tif", {"compression": "group4"}),
        ("RGB", ".png", {"format": "JPEG"}),
    ],
)
def test_odd_modes_look_as_they_do_in_pillow(tmp_path, mode, suffix, options):
    Image.fromarray(VIEW).convert(mode).save(path := tmp_path / f"a{suffix}", **options)
    pixels = formats.decode_image(path)
    with Image.open(path) as image:
        expected = np.atleast_3d(image.convert({1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}[pixels.shape[2]]))
    assert np.abs(pixels - expected.astype(int)).max() <= 1
    assert (pixels.shape[2] in (2, 4)) == ("transparency" in options)


@pytest.mark.parametrize(
    ("data", "levels"),
    [
        (b"P3 1 1 1023 0 512 1023", [0, 32800, 65535]),
        (b"P2\r\n# by hand\r\n3 1\r\n15\r\n0 7 # half\r\n15\r\n", [0, 119, 255]),
        (b"P5 3 1 100\n\x00\x0a\x64", [0, 26, 255]),
    ],
)
def test_a_ppm_of_any_depth_has_white_at_its_maximum(tmp_path, data, levels):
    (tmp_path / "a.ppm").write_bytes(data)
    assert formats.decode_image(tmp_path / "a.ppm").ravel().tolist() == levels


@pytest.mark.parametrize("bits", [10, 12])
def test_a_deep_avif_keeps_its_depth_and_its_primaries(tmp_path, bits):
    for column in range(2):
        data = imagecodecs.avif_encode(DEEP >> 16 - bits, 100, speed=10, bitspersample=bits, primaries=12, transfer=13)
        (tmp_path / f"view_0_{column}.avif").write_bytes(data)
    field = read(tmp_path)
    assert np.abs(field.view(0, 1) - DEEP.astype(int)).max() < 300
    red = in_srgb(Image.new("RGB", (1, 1), (200, 100, 100)), field.profile)
    assert np.abs(red - (215, 93, 97)).max() <= 1  # Display P3


@pytest.mark.parametrize("to", ["png", "jpeg", "tiff", "webp", "macpi"])
def test_the_profile_is_carried_and_nothing_personal_is(tmp_path, to):
    exif = Image.Exif()
    exif[0x013B], exif.get_ifd(0x8825)[0x001B] = "the owner", b"their home"
    source = save_with(tmp_path / "in", scene((2, 2)), ".jpg", icc_profile=WIDE, exif=exif)
    written = lfsr.write(lfsr.stream(source, (2, 3), model="blend"), tmp_path / "out", to=to)
    with Image.open(written.files[0]) as image:
        assert image.info["icc_profile"] == WIDE
    assert read(tmp_path / "out").profile == WIDE
    assert not any(words in file.read_bytes() for file in written.files for words in (b"owner", b"home", b"Exif"))


def test_what_holds_no_profile_gets_srgb(tmp_path):
    views = np.full((7, 7, 32, 32, 3), (200, 60, 40), np.uint8)
    field = read(save_with(tmp_path / "in", views, icc_profile=WIDE))
    expected = in_srgb(Image.fromarray(views[0, 0]))[0, 0]
    assert np.abs(expected - views[0, 0, 0, 0]).max() > 20
    assert "sRGB" in lfsr.write(field, tmp_path / "a.npy").notes[0]
    assert np.abs(np.load(tmp_path / "a.npy") - expected).max() <= 1
    for name in ("a.gif", "a.webp"):
        lfsr.animate(field, tmp_path / name, frames=2)
    lfsr.refocus(field, tmp_path / "a.jpg", disparity=0)
    assert np.abs(iio.imread(tmp_path / "a.gif", index=0)[..., :3] - expected).max() <= 2
    assert all(iio.immeta(tmp_path / name, plugin="pillow")["icc_profile"] == WIDE for name in ("a.webp", "a.jpg"))


def test_an_srgb_profile_changes_no_number(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    assert not lfsr.write(save_with(tmp_path / "in", scene(), icc_profile=profile), tmp_path / "a.npy").notes
    assert np.array_equal(np.load(tmp_path / "a.npy"), scene())


def test_a_view_that_was_exported_as_srgb_joins_the_others(tmp_path):
    views = scene((2, 2))
    save_with(tmp_path, views, icc_profile=WIDE)
    save(tmp_path / "view_0_0.png", np.uint8(in_srgb(Image.fromarray(views[0, 0]))))
    field = read(tmp_path)
    assert field.profile == WIDE and "view_0_0.png" in field.notes[0]
    assert np.abs(field.array() - views.astype(int))[0, 0].mean() < 1


def test_a_camera_set_to_adobe_rgb_says_so_in_its_exif(tmp_path):
    exif = Image.Exif()
    exif[0x8769] = {0xA001: 65535, 0xA005: {1: "R03"}}
    field = read(save_with(tmp_path, scene((2, 2)), ".jpg", exif=exif))
    assert np.abs(in_srgb(Image.fromarray(VIEW), field.profile) - in_srgb(Image.fromarray(VIEW))).max() <= 1


def cut_out(hidden):
    """A square of the wall, which moves a pixel a view, over a transparent colour."""
    views = wall(size=(48, 56))
    alpha = np.zeros((*views.shape[:4], 1), np.uint8)
    for row, column in np.ndindex(7, 7):
        alpha[row, column, 16 - row : 40 - row, 18 - column : 44 - column] = 255
    return np.concatenate([np.where(alpha, views, np.uint8(hidden)), alpha], 4)


@pytest.mark.parametrize("options", [{"model": "flow"}, {"model": "blend"}, {"model": "flow", "max_size": 40}])
def test_nothing_that_is_hidden_shows_in_new_views(options):
    red, blue = (lfsr.upscale(cut_out(hidden)[::6, ::6], **options).array() for hidden in ((255, 0, 0), (0, 0, 255)))
    assert red.shape[4] == 4 and np.array_equal(red[1:6], blue[1:6])


@pytest.mark.parametrize("channels", [slice(0, 4), slice(2, 4)])
def test_alpha_moves_with_what_it_cuts_out(channels):
    truth = cut_out(0)[..., channels]
    dense = lfsr.upscale(truth[::6, ::6], model="flow").array()
    assert np.array_equal(dense[::6, ::6], truth[::6, ::6])
    assert np.abs(dense[..., -1] - truth[..., -1].astype(int)).mean() < 5  # blending in place gives 20
    assert np.abs(dense - truth.astype(int))[truth[..., -1] > 0][:, 0].mean() < 2


def test_pictures_keep_alpha_or_show_it_against_white(tmp_path):
    field = LightField.from_array(cut_out((255, 0, 0)))
    picture = lfsr.refocus(field, disparity=0)
    assert picture[0, 0, 3] == 0 and picture[..., 0][picture[..., 3] > 30].max() < 230
    assert "against white" in lfsr.write(field, tmp_path / "out", to="jpeg").notes[0]
    assert read(tmp_path / "out").view(0, 0)[:4, :4].min() > 250
    for name, corner in (("a.webp", 0), ("a.gif", 255)):
        lfsr.animate(field, tmp_path / name, frames=2)
        assert iio.imread(tmp_path / name, index=0)[0, 0, -1] == corner


def test_a_weight_is_not_alpha_and_alpha_is_not_a_weight(tmp_path):
    weighted = lytro(scene((14, 14), dtype=np.uint16, step=0.3))
    for views in (weighted, weighted[3:12, 3:12]):
        assert LightField.from_array(views).channels == 3
    savemat(tmp_path / "a.mat", {"LF": cut_out(9)})
    save(tmp_path / "a.png", macro_pixels(cut_out(9)))
    for field in (read(tmp_path / "a.mat"), read(tmp_path / "a.png", layout="macpi", grid=7)):
        assert np.array_equal(field.array(), cut_out(9))


def test_alpha_counts_if_any_view_has_it(tmp_path):
    views = np.concatenate([scene((3, 3)), np.full((3, 3, 34, 46, 1), 255, np.uint8)], 4)
    assert read(save_views(tmp_path, views)).channels == 3
    views[1, 2, :2, :, 3] = 0
    save(save_views(tmp_path, views) / "view_00_00.png", views[0, 0, ..., :3])
    assert np.array_equal(read(tmp_path).array(), views)


@pytest.mark.parametrize(("gain", "glint"), [(4, 0), (1, 50)])
def test_floats_above_white_are_kept(tmp_path, gain, glint):
    truth = wall(size=(48, 56), dtype=np.float32) * gain
    for row, column in np.ndindex(7, 7):
        truth[row, column, 24 - row : 28 - row, 24 - column : 28 - column] += glint
    dense = lfsr.upscale(truth[::6, ::6], model="flow")
    assert dense.view(3, 3).max() == pytest.approx(truth[3, 3].max(), rel=0.05)
    assert np.median(np.abs(dense.view(3, 3) - truth[3, 3])) < 0.01 * gain
    assert lfsr.refocus(dense, disparity=1).max() > 0.8 * truth.max()
    lfsr.write(dense, tmp_path / "out")
    assert np.array_equal(read(tmp_path / "out").array(), dense.array())
    assert "clipped" in lfsr.write(dense, tmp_path / "png", to="png").notes[0]
