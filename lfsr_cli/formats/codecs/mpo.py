"""The Multi-Picture Format (CIPA DC-007): JPEGs end to end, listed in an APP2 segment of the first."""

import io
import struct
import warnings
from typing import Any, BinaryIO

from PIL.TiffImagePlugin import ImageFileDirectory_v2

from lfsr_cli.formats.codecs import jpeg

KEY = b"MPF\0"
ENTRIES, NUMBER = 0xB002, 0xB101
VIEWPOINTS = {0x020002, 0x020003}  # the types "disparity" and "multi-angle"
UNTYPED = {0, 0x030000}  # what editors write; in a camera's .jpg, these are the photo and its gain map or depth


def tags_at(file: BinaryIO, start: int) -> tuple[dict[int, Any], str, int]:
    """The MPF tags of the JPEG that starts there, their byte order, and the place from which their offsets count."""
    file.seek(start)
    for kind, body in jpeg.segments(file):
        if kind == jpeg.APP2 and body.startswith(KEY):
            tags: dict[int, Any] = {}
            tiff = io.BytesIO(body.removeprefix(KEY))
            directory = ImageFileDirectory_v2(tiff.read(8))
            for _ in range(2):  # the first picture has the index, and then its own attributes
                if directory.next:
                    tiff.seek(directory.next)
                    with warnings.catch_warnings(action="ignore"):
                        directory.load(tiff)
                    tags |= dict(directory)
            return tags, "<" if directory.prefix == b"II" else ">", file.tell() - len(body) + len(KEY)
    return {}, "", 0


def view_starts(file: BinaryIO, named_mpo: bool) -> list[int]:
    """Where each viewpoint's JPEG starts, from the leftmost. Previews are not viewpoints."""
    tags, order, origin = tags_at(file, 0)
    entries = [
        (flags & 0xFFFFFF, offset and origin + offset)
        for flags, _, offset in struct.iter_unpack(f"{order}3I4x", tags.get(ENTRIES, b""))
    ]
    starts = [start for kind, start in entries if kind in VIEWPOINTS]
    if len(starts) < 2 and named_mpo:
        starts = [start for kind, start in entries if kind in VIEWPOINTS | UNTYPED]
    numbers = [tags_at(file, start)[0].get(NUMBER) for start in starts]
    return starts if None in numbers else [start for _, start in sorted(zip(numbers, starts, strict=True))]
