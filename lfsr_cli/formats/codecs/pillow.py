"""WebP and BMP, through Pillow. Neither holds more than 8 bits."""

import io
import re
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageFile

from lfsr_cli.formats.codecs.header import Header, animated, with_exif
from lfsr_cli.formats.storage import UnsupportedError
from lfsr_cli.lightfield import Pixels
from lfsr_cli.ops import icc

SIGNATURE = re.compile(rb"BM|RIFF....WEBP", re.DOTALL)
MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}


def opened(file: BinaryIO) -> ImageFile.ImageFile:
    """By the plugin itself, since `Image.open` warns of sizes that lfsr allows."""
    from PIL import BmpImagePlugin, WebPImagePlugin

    plugin = BmpImagePlugin.BmpImageFile if file.read(2) == b"BM" else WebPImagePlugin.WebPImageFile
    file.seek(0)
    try:
        return plugin(file)
    except Image.DecompressionBombError:
        raise UnsupportedError("is past the limit of 178 megapixels for WebP. Save it as PNG.") from None


def header_of(image: ImageFile.ImageFile) -> Header:
    if getattr(image, "n_frames", 1) > 1:
        raise animated()
    channels = (1 if image.mode in ("1", "L", "LA") else 3) + image.has_transparency_data
    header = Header((image.height, image.width), channels, image.info.get("icc_profile"))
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
