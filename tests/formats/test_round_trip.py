"""For any layout, container, orientation and sample type, what is read is what was written, or the cause is named."""

import shutil
import tempfile
from pathlib import Path

import cv2
import h5py
import numpy as np
import pytest
import tifffile
from formats.samples import macro_pixels, mosaic, scene
from PIL import Image
from scipy.io import savemat

from lfsr_cli import read, write
from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import LightField

TRIALS = 12  # of each layout
CAUSES = "no evident grid", "not certain", "shows no grid", "has a regular pattern"
# How a picture is stored, by the EXIF orientation that undoes it.
STORED = {
    1: lambda image: image,
    2: np.fliplr,
    3: lambda image: np.rot90(image, 2),
    4: np.flipud,
    5: lambda image: image.swapaxes(0, 1),
    6: np.rot90,
    7: lambda image: np.rot90(image, 2).swapaxes(0, 1),
    8: lambda image: np.rot90(image, -1),
}


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def any_views(rng):
    """Of any grid, sample type and channels, numbered in any of the eight directions."""
    dtype, channels = pick(rng, [np.uint8, np.uint16, np.float32]), pick(rng, [1, 2, 3, 4])
    grid = pick(rng, [(1, 3), (1, 4), (2, 2), (3, 3), (3, 5), (4, 3)])
    views = scene(grid, (34, 46), int(rng.integers(3)), dtype)
    views = views * np.float32(pick(rng, [1, 2.5])) if dtype == np.float32 else views
    alpha = scene(grid, (34, 46), 9, np.float32)[..., :1] > 0.4
    alpha = (alpha * (1 if dtype == np.float32 else np.iinfo(dtype).max)).astype(dtype)
    views = np.concatenate([views[..., : 3 if channels > 2 else 1], alpha][: 2 - channels % 2], 4)
    views = views[:: pick(rng, [1, -1]), :: pick(rng, [1, -1])]
    return views.swapaxes(0, 1) if grid[0] > 1 and rng.integers(2) else views


def tiff_options(rng, channels):
    colours = {"photometric": "rgb" if channels > 2 else "minisblack", "extrasamples": [2] * (1 - channels % 2)}
    compression = pick(rng, [None, "lzw", "zlib", "lzma", "zstd"])
    return colours | {"compression": compression, "byteorder": pick(rng, "<>"), "planarconfig": "contig"}


def image_saver(rng, views):
    """A suffix that holds such views exactly, and a function that saves a picture under it."""
    dtype, channels, turn = views.dtype, views.shape[4], int(rng.integers(1, 9))
    options, exif = tiff_options(rng, channels), Image.Exif()
    exif[0x0112] = turn

    def tiff(path, image):
        tifffile.imwrite(path, STORED[turn](image).squeeze(), extratags=[(0x0112, "H", 1, turn)], **options)

    def pillow(path, image):
        Image.fromarray(STORED[turn](image).squeeze()).save(path, exif=exif, lossless=True, exact=True, method=0)

    def opencv(path, image):
        cv2.imwrite(str(path), image[..., {1: [0], 3: [2, 1, 0], 4: [2, 1, 0, 3]}[channels]])

    savers = [(".tif", tiff)]
    savers += [(".png", pillow), *[(".webp", pillow)] * (channels > 2)] * (dtype == np.uint8)
    savers += [(".png", opencv)] * (dtype != np.float32 and channels != 2)
    savers += [(".ppm" if channels == 3 else ".pgm", opencv)] * (dtype != np.float32 and channels % 2)
    return pick(rng, savers)


def as_folder(rng, folder, views):
    suffix, save = image_saver(rng, views)
    name = pick(rng, ["view_{r}_{c}", "{n}", "cam_x{c}_y{r}", "mask {n:02}"])
    for n, (r, c) in enumerate(np.ndindex(views.shape[:2])):
        save(folder / (name.format(r=r, c=c, n=n) + suffix), views[r, c])
    return folder


def as_one_image(rng, folder, views):
    suffix, save = image_saver(rng, views)
    save(folder / f"a{suffix}", pick(rng, [macro_pixels, mosaic])(views))
    return folder / f"a{suffix}"


def as_pages(rng, folder, views):
    pages = views.reshape(-1, *views.shape[2:]) if rng.integers(2) else views
    tifffile.imwrite(folder / "a.tif", pages.squeeze(), **tiff_options(rng, views.shape[4]))
    return folder / "a.tif"


def as_array(rng, folder, views):
    def hdf5(path, array):
        with h5py.File(path, "w") as file:
            file["LF"] = array

    savers = [
        (".npy", np.save),
        (".npz", np.savez_compressed),
        (".mat", lambda p, a: savemat(p, {"LF": a})),
        (".h5", hdf5),
    ]
    suffix, save = pick(rng, savers)
    save(folder / f"a{suffix}", views.reshape(-1, *views.shape[2:]) if rng.integers(2) else views)
    return folder / f"a{suffix}"


def by_lfsr(rng, folder, views):
    to = pick(rng, ["npy", "mat", "tiff", *["png", "macpi", "mosaic"] * (views.dtype != np.float32)])
    return write(LightField.from_array(views), folder, to=to).path


@pytest.mark.parametrize("layout", [as_folder, as_one_image, as_pages, as_array, by_lfsr])
def test_what_is_read_is_what_was_written(layout):
    refused = 0
    for seed in range(TRIALS):
        rng = np.random.default_rng(seed)
        views = any_views(rng)
        with tempfile.TemporaryDirectory() as temporary:
            (folder := Path(temporary) / "scene").mkdir()
            path = layout(rng, folder, views)
            if rng.integers(3) == 0:
                path = shutil.make_archive(f"{temporary}/packed", "zip", pick(rng, [folder, temporary]))
            try:
                found = read(path).array()
            except LfsrError as error:
                assert any(cause in str(error) for cause in CAUSES), (seed, error)
                refused += 1
            else:
                assert found.dtype == views.dtype and np.array_equal(found, views), seed
    # One image of one row of views, or of two, seldom shows its grid.
    assert refused <= TRIALS * (0.6 if layout is as_one_image else 0.1)
