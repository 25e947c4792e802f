"""PNG, through libpng. Its bindings pass pixels only, so the other chunks are read and added here."""

import os
import re
import struct
import zlib
from typing import BinaryIO

import imagecodecs
import numpy as np

from lfsr_cli.formats.codecs.header import Header, coded_profile, complaints, with_exif
from lfsr_cli.lightfield import Pixels
from lfsr_cli.ops import icc

SIGNATURE = re.compile(rb"\x89PNG")
LABEL_KEY = b"lfsr\0"
HEADER_BYTES = 33  # the signature and the IHDR chunk
CHANNELS = {0: 1, 2: 3, 3: 3, 4: 2, 6: 4}  # by colour type
WANTED = {b"IHDR", b"tRNS", b"acTL", b"eXIf", b"cICP", b"iCCP", b"sRGB", b"gAMA", b"cHRM", b"tEXt"}
LARGEST_PROFILE = 2**24
MOST_PIXELS_A_BYTE = 8 * 1032  # one bit a pixel, at the best ratio that deflate can reach


def read_chunks(file: BinaryIO) -> dict[bytes, bytes]:
    """The first chunk of each wanted kind, wherever it lies; of the texts, lfsr's own."""
    chunks: dict[bytes, bytes] = {}
    file.seek(8)
    while True:
        length, kind = struct.unpack(">I4s", file.read(8))
        if kind == b"IEND":
            return chunks
        if kind not in WANTED or length > LARGEST_PROFILE:
            file.seek(length + 4, os.SEEK_CUR)
            continue
        body = file.read(length)
        if file.read(4) != chunk(kind, body)[-4:]:
            raise ValueError("wrong checksum")
        if kind != b"tEXt" or body.startswith(LABEL_KEY):
            chunks.setdefault(kind, body)


def read_header(file: BinaryIO) -> Header:
    chunks = read_chunks(file)
    width, height, _, colour_type = struct.unpack_from(">IIBB", chunks[b"IHDR"])
    animated = int.from_bytes(chunks.get(b"acTL", b"")[:4]) > 1
    channels = CHANNELS[colour_type] + (b"tRNS" in chunks and colour_type < 4)
    label = chunks.get(b"tEXt", b"").removeprefix(LABEL_KEY).decode("latin-1")
    header = Header((height, width), channels, profile_in(chunks, channels), label=label, animated=animated)
    return with_exif(header, chunks.get(b"eXIf", b""))


def profile_in(chunks: dict[bytes, bytes], channels: int) -> icc.Profile:
    coded = coded_profile(chunks[b"cICP"][0], chunks[b"cICP"][1], channels) if b"cICP" in chunks else None
    if b"iCCP" in chunks:
        return zlib.decompressobj().decompress(chunks[b"iCCP"].partition(b"\0")[2][1:], LARGEST_PROFILE)
    if b"cICP" in chunks or b"sRGB" in chunks:
        return coded
    gamma = 1e5 / (int.from_bytes(chunks.get(b"gAMA", b"")) or 45455)
    primaries = tuple(np.frombuffer(chunks[b"cHRM"], ">u4") / 1e5) if b"cHRM" in chunks else icc.PRIMARIES[1]
    if abs(gamma - 2.2) < 0.05 and np.allclose(primaries, icc.PRIMARIES[1], atol=0.01):  # how many tools spell sRGB
        return None
    return icc.made_profile("rgb" if channels > 2 else "gray", primaries, gamma)


def decode(file: BinaryIO) -> Pixels:
    data = file.read()
    width, height = struct.unpack_from(">II", data, 16)
    if width * height > MOST_PIXELS_A_BYTE * len(data):
        raise ValueError("too few bytes for its size")
    with complaints("imagecodecs"):  # of interlacing or an odd profile; damage raises
        return np.atleast_3d(imagecodecs.png_decode(data))


def chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def encode(pixels: Pixels, profile: icc.Profile, label: str = "") -> bytes:
    settings = imagecodecs.PNG
    data = imagecodecs.png_encode(pixels, 1, strategy=settings.STRATEGY.HUFFMAN_ONLY, filter=settings.FILTER.AVG)
    added = [chunk(b"iCCP", b"ICC profile\0\0" + zlib.compress(profile))] if profile else []
    added += [chunk(b"tEXt", LABEL_KEY + label.encode())] if label else []
    return b"".join((data[:HEADER_BYTES], *added, memoryview(data)[HEADER_BYTES:]))
