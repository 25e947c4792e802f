"""One image file <-> pixels, with their depth, alpha and colour profile."""

from collections.abc import Callable
from math import prod
from pathlib import Path
from types import ModuleType
from typing import BinaryIO, NamedTuple

import numpy as np

from lfsr_cli.errors import LfsrError
from lfsr_cli.formats.codecs import avif, heif, jpeg, netpbm, pillow, png, tiff
from lfsr_cli.formats.codecs.header import Header
from lfsr_cli.formats.limits import MAX_IMAGE_PIXELS, check_size
from lfsr_cli.formats.storage import damaged, open_file, reading
from lfsr_cli.lightfield import Pixels, cast, dimensions, pixel_type
from lfsr_cli.ops import icc
from lfsr_cli.ops.alpha import flattened, has_alpha, with_channels


class Encoder(NamedTuple):
    """What a format can hold."""

    encode: Callable[[Pixels, icc.Profile], bytes]
    deepest: type
    alpha: bool
    profile: bool
    grey: bool = True
    longest_side: int = 1_000_000


ENCODERS = {
    ".png": Encoder(png.encode, np.uint16, alpha=True, profile=True),
    **dict.fromkeys((".tif", ".tiff"), Encoder(tiff.encode, np.float32, alpha=True, profile=True)),
    **dict.fromkeys((".jpg", ".jpeg"), Encoder(jpeg.encode, np.uint8, alpha=False, profile=True, longest_side=65500)),
    ".webp": Encoder(pillow.encode_webp, np.uint8, alpha=True, profile=True, grey=False, longest_side=16383),
    ".bmp": Encoder(pillow.encode_bmp, np.uint8, alpha=False, profile=False),
    **dict.fromkeys((".ppm", ".pgm"), Encoder(netpbm.encode, np.uint16, alpha=False, profile=False)),
}
DECODERS = (png, jpeg, tiff, netpbm, pillow, avif, heif)
LOSSY_SUFFIXES = {".jpg", ".jpeg", ".jps", ".mpo", ".webp", ".avif", ".heic", ".heif", ".gif"}
IMAGE_SUFFIXES = {*ENCODERS, *LOSSY_SUFFIXES, ".pns", ".apng"}


def is_lossy(path: Path) -> bool:
    return path.suffix.lower() in LOSSY_SUFFIXES


def decoder_of(file: BinaryIO) -> ModuleType:
    """By the first bytes, since a suffix is often wrong."""
    start = file.read(64)
    file.seek(0)
    return next(decoder for decoder in DECODERS if decoder.SIGNATURE.match(start))


def read_header(path: Path) -> Header:
    with reading(path), open_file(path) as file:
        header: Header = decoder_of(file).read_header(file)
    if 0 in header.size:
        raise damaged(path)
    return with_usable_profile(header)


def with_usable_profile(header: Header) -> Header:
    return header._replace(profile=icc.usable(header.profile, "rgb" if header.channels > 2 else "gray"))


def decode_image(path: Path, header: Header | None = None) -> Pixels:
    """(H, W, C), or (pictures, H, W, C) of a stack: at the file's full depth, and turned as its EXIF says."""
    header = header or read_header(path)
    if header.animated:
        raise LfsrError(f"{path} is an animation, not one view. Give it alone, or save its frames as files.")
    check_size(header.size, path, MAX_IMAGE_PIXELS // prod(header.stack))
    with reading(path), open_file(path) as file:
        pixels = decoder_of(file).decode(file)
    if pixels.shape[-3:-1] != header.size:
        raise damaged(path)
    return finished(pixels, header, path)


def finished(pixels: Pixels, header: Header, path: Path) -> Pixels:
    """A decoder's pixels in one of lfsr's types, with the header's channels, and turned."""
    pixels = with_channels(np.asarray(pixels, pixel_type(pixels, path)), header.channels)
    return np.ascontiguousarray(turned(pixels, header.orientation))


def turned(pixels: Pixels, orientation: int) -> Pixels:
    """(..., H, W, C) as it is to be shown."""
    pixels = pixels.swapaxes(-3, -2) if orientation > 4 else pixels
    return np.flip(pixels, [(), (-2,), (-3, -2), (-3,)][(orientation - 1) % 4])


def stored_type(dtype: np.dtype, suffix: str) -> np.dtype:
    """The type in which a file with this suffix holds such pixels."""
    return min(dtype, np.dtype(ENCODERS[suffix].deepest), key=lambda each: each.itemsize)


def encode_image(pixels: Pixels, suffix: str, profile: icc.Profile = None, label: str = "") -> bytes:
    """(H, W[, C]) -> a file's bytes. What the format cannot hold is rounded, shown against white, or made sRGB.

    A PNG also keeps the `label`.
    """
    if (encoder := ENCODERS.get(suffix := suffix.lower())) is None:
        raise LfsrError(f"lfsr cannot write '{suffix}' images. End the name in .png, .jpg, .tif or .webp.")
    pixels = np.atleast_3d(pixels)
    if max(pixels.shape[:2]) > encoder.longest_side:
        raise LfsrError(f"a {suffix} file cannot hold this {dimensions(pixels.shape[:2])} image. Use .tif.")
    channels = pixels.shape[2] if encoder.grey else 3 + has_alpha(pixels)
    if not (encoder.profile and icc.usable(profile, "rgb" if channels > 2 else "gray")):
        pixels, profile = icc.converted(pixels, profile), None
    pixels = with_channels(pixels, channels)
    pixels = cast(pixels if encoder.alpha else flattened(pixels), stored_type(pixels.dtype, suffix))
    pixels = np.ascontiguousarray(pixels)
    return png.encode(pixels, profile, label) if suffix == ".png" else encoder.encode(pixels, profile)
