"""TIFF, through tifffile: any compression, depth and planar layout, thumbnails, pyramids and stacks of pages."""

import io
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np

from lfsr_cli.formats.codecs import jpeg
from lfsr_cli.formats.codecs.header import Header, complaints, from_inks, stretched
from lfsr_cli.formats.storage import UnsupportedError
from lfsr_cli.lightfield import Pixels, cast, peak_of
from lfsr_cli.ops import icc
from lfsr_cli.ops.alpha import unpremultiplied

SIGNATURE = re.compile(rb"II[*+]\0|MM\0[*+]")
INKS = {"MINISBLACK": 1, "MINISWHITE": 1, "PALETTE": 1, "RGB": 3, "YCBCR": 3, "SEPARATED": 4}
UNSPECIFIED, PREMULTIPLIED = 0, 1  # kinds of extra sample; the first is a saved selection or a spot colour
JPEG, WITHOUT_CHECKSUM = 7, (5, 32773)  # kinds of compression; the latter are LZW and PackBits

Series = Any  # tifffile's: pages of one size and type, with named axes


@contextmanager
def full_size_series(file: BinaryIO) -> Iterator[list[Series]]:
    """All but thumbnails and masks. tifffile only logs a broken chain of pages, and gives those that it found."""
    from tifffile import TiffFile

    with complaints("tifffile") as logged, TiffFile(file, name="image.tif") as tiff:
        pictures: list[Series] = [series for series in tiff.series if not series.keyframe.is_mask]
        areas = [series.keyframe.imagelength * series.keyframe.imagewidth for series in pictures]
        chosen = [series for series, area in zip(pictures, areas, strict=True) if 2 * area > max(areas)]
        if len({(series.keyframe.shape, series.dtype) for series in chosen}) > 1:
            raise UnsupportedError("has pages of different sizes or depths. Save each view as a file of its own.")
        yield chosen
    if any(record.levelno >= logging.ERROR for record in logged):
        raise ValueError(logged[0].getMessage())


def axes_of(series: Series) -> tuple[list[int], list[int]]:
    """The axes that count pictures, and those of y, x and any channels. ImageJ keeps each colour in a page."""
    axes, shape = series.axes, series.shape
    colour = "S" if "S" in axes or "C" not in axes or shape[axes.index("C")] != 3 else "C"
    picture = [axes.index(axis) for axis in f"YX{colour}" if axis in axes]
    return [index for index in range(len(axes)) if index not in picture], picture


def colour_model(page: Any) -> str:
    from tifffile import TIFF

    model, compression = (getattr(tag, "name", str(tag)) for tag in (page.photometric, page.compression))
    if model not in INKS or (model == "YCBCR" and page.compression != JPEG):
        raise UnsupportedError(f"is a TIFF in the colour model {model}. Save it as RGB or grey.")
    if page.compression not in TIFF.DECOMPRESSORS:
        raise UnsupportedError(f"is a TIFF with the compression {compression}. Save it with ZIP, LZW or none.")
    return model


def samples_of(series: Series) -> tuple[int, bool]:
    """How many samples hold the colour, and whether the next one is alpha."""
    page, picture = series.keyframe, axes_of(series)[1]
    samples, inks = series.shape[picture[2]] if len(picture) == 3 else 1, INKS[colour_model(page)]
    if samples == 3 and inks == 1:  # three planes that are marked as grey, as ImageJ and GDAL write them
        return 3, False
    return inks, samples > inks and page.extrasamples[:1] != (UNSPECIFIED,)


def read_header(file: BinaryIO) -> Header:
    with full_size_series(file) as chosen:
        page, (inks, alpha) = chosen[0].keyframe, samples_of(chosen[0])
        stacks = [[series.shape[axis] for axis in axes_of(series)[0] if series.shape[axis] > 1] for series in chosen]
        stack = stacks[0] if len(chosen) == 1 else [sum(int(np.prod(each)) for each in stacks)]
        channels = (3 if inks > 1 or colour_model(page) == "PALETTE" else 1) + alpha
        orientation = int(page.tags.valueof("Orientation", 1))
        size = page.imagelength, page.imagewidth
        return Header(size, channels, page.iccprofile, orientation if 0 < orientation <= 8 else 1, "", tuple(stack))


def decode(file: BinaryIO) -> Pixels:
    with full_size_series(file) as chosen:
        pictures = [picture for series in chosen for picture in decode_series(series, file)]
    return np.stack(pictures) if len(pictures) > 1 else pictures[0]


def decode_series(series: Series, file: BinaryIO) -> list[Pixels]:
    page, (counting, picture) = series.keyframe, axes_of(series)
    for each in series.pages:
        check_segments(each, file)
    samples = series.asarray().transpose(*counting, *picture)
    samples = samples.reshape(-1, page.imagelength, page.imagewidth, samples.shape[-1] if len(picture) == 3 else 1)
    return [as_pixels(each, page, *samples_of(series)) for each in samples]


def check_segments(page: Any, file: BinaryIO) -> None:
    """tifffile fills a missing strip with zeros, cuts one that unpacks too long, and lets libjpeg make pixels up."""
    from tifffile import TIFF

    end, key = file.seek(0, io.SEEK_END), page.keyframe
    if len(page.dataoffsets) < np.prod(key.chunked):
        raise ValueError("strips are missing")
    samples = key.shaped[-1] * (key.tilewidth if key.is_tiled else key.imagewidth)
    line, lines = -(-samples * key.bitspersample // 8), key.tilelength * key.tiledepth or key.rowsperstrip
    for start, length in zip(page.dataoffsets, page.databytecounts, strict=True):
        if not 0 < start < start + length <= end:
            raise ValueError("a strip is missing")
        file.seek(start)
        if key.compression == JPEG and key.bitspersample == 8 and key.samplesperpixel in (1, 3):
            jpeg.decode_whole((key.jpegtables or b"\xff\xd8\xff\xd9")[:-2] + file.read(length)[2:])
        elif key.compression in WITHOUT_CHECKSUM and key.fillorder == 1:
            unpacked = TIFF.DECOMPRESSORS[key.compression](file.read(length), out=line * lines + line + 1)
            if len(unpacked) % line or len(unpacked) > line * lines:
                raise ValueError("a strip has the wrong length")


def as_pixels(samples: Pixels, page: Any, inks: int, alpha: bool) -> Pixels:
    model, samples = colour_model(page), samples[..., : inks + alpha]
    if samples.dtype == bool:
        samples = samples.astype(np.uint8)
    if model == "PALETTE":
        colours = (page.colormap.T >> (8 if page.colormap.max() > 255 else 0)).astype(np.uint8)[samples[..., 0]]
        return np.concatenate([colours, cast(samples[..., 1:], np.uint8)], 2)
    if samples.dtype.kind == "u" and samples.itemsize <= 2:
        samples = stretched(samples, 2**page.bitspersample - 1)
    if model == "MINISWHITE":
        samples[..., 0] = peak_of(samples.dtype) - samples[..., 0]
    if alpha and page.extrasamples[:1] == (PREMULTIPLIED,) and inks < 4:
        samples = cast(unpremultiplied(cast(samples, np.float32)), samples.dtype)
    if inks == 4:
        return np.concatenate([from_inks(samples[..., :4], page.iccprofile), samples[..., 4:]], 2)
    return samples


def encode(pixels: Pixels, profile: icc.Profile) -> bytes:
    from tifffile import imwrite

    file, channels = io.BytesIO(), pixels.shape[2]
    imwrite(
        file,
        pixels[..., 0] if channels == 1 else pixels,
        photometric="rgb" if channels > 2 else "minisblack",
        extrasamples=["unassalpha"] * (1 - channels % 2),
        compression="lzw",
        predictor=pixels.dtype.kind == "u",
        iccprofile=profile,
        metadata=None,
    )
    return file.getvalue()
