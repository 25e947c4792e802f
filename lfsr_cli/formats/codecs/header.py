"""What an image file says of itself, and the parts of that which several formats share."""

import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from PIL import ExifTags, Image

from lfsr_cli.formats.storage import UnsupportedError
from lfsr_cli.lightfield import Pixels, Size, cast, peak_of
from lfsr_cli.ops import icc

LINEAR, PQ, HLG = 8, 16, 18  # numbers of ITU-T H.273
ADOBE_RGB_INDEX = "R03"  # a camera set to Adobe RGB embeds no profile, and says only this

# The filters are the whole process's: two threads that each restore what they found can leave all warnings off.
_WARNING_FILTERS = threading.Lock()


class Header(NamedTuple):
    size: Size  # as stored
    channels: int  # grey or RGB, and one more for alpha
    profile: icc.Profile = None
    orientation: int = 1  # as EXIF numbers it
    label: str = ""  # what lfsr noted in the file
    stack: tuple[int, ...] = ()  # the axes along which it holds several pictures
    animated: bool = False

    @property
    def shown_size(self) -> Size:
        return (self.size[1], self.size[0]) if self.orientation > 4 else self.size


def with_exif(header: Header, data: bytes) -> Header:
    """Nothing else is taken from EXIF, so no place, date or serial number can reach an output."""
    exif = Image.Exif()
    try:
        with _WARNING_FILTERS, warnings.catch_warnings(action="ignore"):
            exif.load(data)
            orientation, private = exif.get(ExifTags.Base.Orientation), exif.get_ifd(ExifTags.IFD.Exif)
            index = ExifTags.IFD.Interop in private and exif.get_ifd(ExifTags.IFD.Interop).get(1)
    except Exception:  # broken EXIF leaves the picture sound, and viewers show it as stored
        return header
    if index == ADOBE_RGB_INDEX and not header.profile:
        header = header._replace(profile=icc.made_profile("rgb", *icc.ADOBE_RGB))
    return header._replace(orientation=orientation) if isinstance(orientation, int) and 1 < orientation <= 8 else header


def coded_profile(primaries: int, transfer: int, channels: int) -> icc.Profile:
    """The profile that H.273's code points stand for. Like browsers, it takes video's curves for sRGB's."""
    if transfer in (PQ, HLG):
        raise UnsupportedError("is HDR with a PQ or HLG curve. Export it as SDR, or as a float TIFF.")
    if primaries in (9, 12) or transfer == LINEAR:
        chromaticities = icc.PRIMARIES.get(primaries, icc.PRIMARIES[1])
        return icc.made_profile("rgb" if channels > 2 else "gray", chromaticities, 1.0 if transfer == LINEAR else None)
    return None


def stretched(levels: Pixels, white: int) -> Pixels:
    """Levels of an odd depth, such as 10 bits, over their type's whole range."""
    return levels if white == peak_of(levels.dtype) else cast(levels.astype("float32") / white, levels.dtype)


def from_inks(inks: Pixels, profile: icc.Profile) -> Pixels:
    """CMYK (H, W, 4) -> sRGB."""
    if profile := icc.usable(profile, "cmyk"):
        return icc.transformed(inks, profile, None)
    clear = 1 - cast(inks, "float32")
    return cast(clear[..., :3] * clear[..., 3:], inks.dtype)


@contextmanager
def complaints(library: str) -> Iterator[list[logging.LogRecord]]:
    """Collect what a library logs on this thread, which would otherwise be printed."""
    records: list[logging.LogRecord] = []
    thread, logger = threading.get_ident(), logging.getLogger(library)

    def keep(record: logging.LogRecord) -> bool:
        if record.thread == thread:
            records.append(record)
        return record.thread != thread

    logger.addFilter(keep)
    try:
        yield records
    finally:
        logger.removeFilter(keep)
