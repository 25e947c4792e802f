"""JPEG, through simplejpeg, which alone passes on libjpeg's complaints of damage."""

import re
import struct
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

import numpy as np
import simplejpeg

from lfsr_cli.formats.codecs.header import Header, from_inks, with_exif
from lfsr_cli.formats.storage import UnsupportedError
from lfsr_cli.lightfield import Pixels, Size
from lfsr_cli.ops import icc
from lfsr_cli.ops.scaling import size_within

SIGNATURE = re.compile(rb"\xff\xd8")
FRAMES = {*range(0xC0, 0xD0)} - {0xC4, 0xC8, 0xCC}
SCAN, APP1, APP2 = 0xDA, 0xE1, 0xE2
EXIF_KEY, ICC_KEY = b"Exif\0\0", b"ICC_PROFILE\0"
ICC_PART = 65519  # bytes of a profile that fit in one segment
MOST_PIXELS_A_BYTE = 8 * 64 * 4  # one bit for a block, and for the four that subsampled chroma may cover
QUALITY = 95
# libjpeg also complains of sound files from some cameras: of a few bytes of padding, or of odd headers.
DAMAGE = re.compile(r"premature end|bad \w+ code|found marker|marker type|structure|\d\d extraneous", re.IGNORECASE)


def segments(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """The kind and the body of each, up to the pixels."""
    previous = file.read(2)
    while (byte := file.read(1))[0] != SCAN or previous != b"\xff":
        if previous == b"\xff" and byte not in b"\0\xff":
            yield byte[0], file.read(max(int.from_bytes(file.read(2)) - 2, 0))
        previous = byte


def read_header(file: BinaryIO) -> Header:
    """Pillow would do this, but refuses a large MacPI unless its limit is raised for the whole process."""
    found = list(segments(file))
    bits, height, width, components = next(struct.unpack_from(">BHHB", b) for kind, b in found if kind in FRAMES)
    if bits != 8:
        raise UnsupportedError(f"is a JPEG of {bits} bits. Save it as a 16-bit PNG or TIFF.")
    parts = sorted(body.removeprefix(ICC_KEY) for kind, body in found if kind == APP2 and body.startswith(ICC_KEY))
    header = Header((height, width), min(components, 3), b"".join(part[2:] for part in parts) or None)
    return with_exif(header, next((body for kind, body in found if kind == APP1 and body.startswith(EXIF_KEY)), b""))


def decode(file: BinaryIO, side: int | None = None) -> Pixels:
    """Given a longer `side`, libjpeg saves work by scaling the picture down, though never below that."""
    header = read_header(file)
    file.seek(0)
    data = file.read()
    if header.size[0] * header.size[1] > MOST_PIXELS_A_BYTE * len(data):
        raise ValueError("too few bytes for its size")
    pixels = decode_whole(data, size_within(header.size, side or max(header.size)))
    return from_inks(255 - pixels, header.profile) if pixels.shape[2] == 4 else pixels  # Adobe's inks are inverted


def decode_whole(data: bytes, least: Size = (0, 0)) -> Pixels:
    space = {"Gray": "GRAY", "CMYK": "CMYK", "YCCK": "CMYK"}.get(simplejpeg.decode_jpeg_header(data, strict=False)[2])
    decoded = partial(simplejpeg.decode_jpeg, data, space or "RGB", min_height=least[0], min_width=least[1])
    try:
        return np.asarray(decoded())
    except ValueError as complaint:
        if DAMAGE.search(str(complaint)):
            raise
    return np.asarray(decoded(strict=False))


def encode(pixels: Pixels, profile: icc.Profile) -> bytes:
    grey = pixels.shape[2] == 1
    data = simplejpeg.encode_jpeg(pixels, QUALITY, "GRAY" if grey else "RGB", "Gray" if grey else "444", fastdct=False)
    parts = [profile[start : start + ICC_PART] for start in range(0, len(profile), ICC_PART)] if profile else []
    bodies = [ICC_KEY + bytes([number, len(parts)]) + part for number, part in enumerate(parts, 1)]
    segments = [struct.pack(">BBH", 0xFF, APP2, len(body) + 2) + body for body in bodies]
    after_jfif = 4 + int.from_bytes(data[4:6])
    return b"".join((data[:after_jfif], *segments, data[after_jfif:]))
