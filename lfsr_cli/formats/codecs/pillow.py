"""WebP, GIF and BMP, through Pillow. None holds more than 8 bits."""

import io
import re
from importlib import import_module
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageFile

from lfsr_cli.formats.codecs.header import Header, with_exif
from lfsr_cli.formats.storage import UnsupportedError
from lfsr_cli.lightfield import Pixels
from lfsr_cli.ops import icc

SIGNATURE = re.compile(rb"BM|GIF8|RIFF....WEBP", re.DOTALL)
PLUGINS = {b"BM": "Bmp", b"GI": "Gif", b"RI": "WebP", b"\x89P": "Png"}  # by the first two bytes
MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}


def opened(file: BinaryIO) -> ImageFile.ImageFile:
    """By the plugin itself, since `Image.open` warns of sizes that lfsr allows."""
    name = PLUGINS.get(file.read(2), "Avif")
    plugin = getattr(import_module(f"PIL.{name}ImagePlugin"), f"{name}ImageFile")
    file.seek(0)
    try:
        return plugin(file)
    except Image.DecompressionBombError:
        raise UnsupportedError(f"is past the limit of 178 megapixels for {name}. Save it as PNG.") from None


def header_of(image: ImageFile.ImageFile) -> Header:
    animated = getattr(image, "is_animated", False)
    grey = image.mode in ("1", "L", "LA") and not animated  # a GIF's later frames have palettes of their own
    channels = (1 if grey else 3) + image.has_transparency_data
    header = Header((image.height, image.width), channels, image.info.get("icc_profile"), animated=animated)
    return with_exif(header, image.info.get("exif", b""))


def read_header(file: BinaryIO) -> Header:
    return header_of(opened(file))


def decode(file: BinaryIO) -> Pixels:
    image = opened(file)
    return np.atleast_3d(np.array(image.convert(MODES[header_of(image).channels])))


def encode_webp(pixels: Pixels, profile: icc.Profile) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(
        file, "WEBP", lossless=True, exact=True, method=2, quality=50, icc_profile=profile or b""
    )
    return file.getvalue()


def encode_bmp(pixels: Pixels, profile: icc.Profile) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels).save(file, "BMP")
    return file.getvalue()
