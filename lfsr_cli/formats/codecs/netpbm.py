"""PPM and PGM, binary or ASCII, of any depth. Pillow drops the low bits, and OpenCV scales only some depths."""

import re
from typing import BinaryIO

import numpy as np

from lfsr_cli.formats.codecs.header import Header, stretched
from lfsr_cli.lightfield import Pixels, peak_of
from lfsr_cli.ops import icc

SIGNATURE = re.compile(rb"P[2356]\s")
COMMENT = rb"#[^\r\n]*+"
HEADER = re.compile(rb"P(\d)" + (rb"(?:\s|" + COMMENT + rb")++(\d++)") * 3 + rb"\s")
LONGEST_HEADER = 2**16


def parse(file: BinaryIO) -> tuple[int, ...]:
    """Kind, width, height and white. The file is left at its first sample."""
    if (found := HEADER.match(file.read(LONGEST_HEADER))) is None:
        raise ValueError("no header")
    file.seek(found.end())
    return tuple(map(int, found.groups()))


def read_header(file: BinaryIO) -> Header:
    kind, width, height, _ = parse(file)
    return Header((height, width), 3 if kind in (3, 6) else 1)


def decode(file: BinaryIO) -> Pixels:
    kind, width, height, white = parse(file)
    shape, dtype = (height, width, 3 if kind in (3, 6) else 1), np.dtype(np.uint8 if white < 256 else np.uint16)
    if kind < 5:
        levels = np.fromstring(re.sub(COMMENT, b"", file.read()), np.uint32, sep=" ")
    else:
        levels = np.frombuffer(file.read(), dtype.newbyteorder(">"), int(np.prod(shape)))
    if not levels.max() <= white <= 65535:
        raise ValueError("samples above white")
    return stretched(levels.reshape(shape).astype(dtype), white)


def encode(pixels: Pixels, profile: icc.Profile) -> bytes:
    height, width, channels = pixels.shape
    header = f"P{6 if channels == 3 else 5}\n{width} {height}\n{peak_of(pixels.dtype):.0f}\n"
    return header.encode() + pixels.astype(pixels.dtype.newbyteorder(">")).tobytes()
