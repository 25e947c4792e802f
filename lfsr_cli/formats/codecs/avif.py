"""AVIF. Pillow reads its profile and its turn, but would cut 10 or 12 bits to 8, so libavif decodes it directly."""

import re
import struct
from typing import BinaryIO

import imagecodecs
import numpy as np

from lfsr_cli.formats.codecs import pillow
from lfsr_cli.formats.codecs.header import Header, coded_profile, stretched
from lfsr_cli.lightfield import Pixels

SIGNATURE = re.compile(rb"....ftyp(....)*?avi[fs]", re.DOTALL)
TWELVE_BITS = 0x20  # in the third byte of the av1C box


def read_header(file: BinaryIO) -> Header:
    header = pillow.read_header(file)
    file.seek(0)
    colours = file.read().partition(b"mdat")[0].partition(b"colrnclx")[2]
    coded = coded_profile(*struct.unpack_from(">HH", colours), header.channels) if colours else None  # type: ignore[call-arg]
    return header._replace(profile=header.profile or coded)


def decode(file: BinaryIO) -> Pixels:
    data = file.read()
    levels = np.atleast_3d(imagecodecs.avif_decode(data, numthreads=1))
    if levels.dtype == np.uint8:
        return levels
    return stretched(levels, 4095 if data[data.index(b"av1C") + 6] & TWELVE_BITS else 1023)
