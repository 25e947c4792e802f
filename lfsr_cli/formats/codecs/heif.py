"""HEIC, through libheif, which turns and crops each picture as the file says."""

import re
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from lfsr_cli.formats.codecs.header import Header, coded_profile
from lfsr_cli.lightfield import Pixels, cast
from lfsr_cli.ops.alpha import unpremultiplied

if TYPE_CHECKING:
    from pillow_heif import HeifFile, HeifImage

SIGNATURE = re.compile(rb"....ftyp(hei[cxms]|mif1)", re.DOTALL)


def opened(file: BinaryIO) -> "HeifFile":
    from pillow_heif import open_heif

    return open_heif(file, convert_hdr_to_8bit=False)


def header_of(image: "HeifImage") -> Header:
    """EXIF's orientation only repeats the turn that libheif has made."""
    channels = (3 if image.mode.startswith("RGB") else 1) + image.has_alpha
    coded = image.info.get("nclx_profile")
    profile = coded and coded_profile(coded["color_primaries"], coded["transfer_characteristics"], channels)
    return Header(image.size[::-1], channels, image.info.get("icc_profile") or profile)


def pixels_of(image: "HeifImage") -> Pixels:
    pixels = np.atleast_3d(np.array(image))[:, : image.size[0]]
    return cast(unpremultiplied(cast(pixels, np.float32)), pixels.dtype) if image.premultiplied_alpha else pixels


def read_header(file: BinaryIO) -> Header:
    images = opened(file)
    return header_of(images[images.primary_index])


def decode(file: BinaryIO) -> Pixels:
    images = opened(file)
    return pixels_of(images[images.primary_index])


def stereo_pair(file: BinaryIO) -> list["HeifImage"]:
    """The left and the right picture of a spatial photo, whose primary picture may be a third. Else nothing."""
    images = opened(file)
    groups = (group["images"] for group in images.info.get("entity_groups", ()) if group["type"] == "ster")
    return [images[index] for index in next(groups, ())]
