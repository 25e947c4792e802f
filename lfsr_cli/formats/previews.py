"""A quick look at a folder's images: is each a whole light field, and do they show one scene?"""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from lfsr_cli.errors import LfsrError
from lfsr_cli.formats.images import decode_image, read_header
from lfsr_cli.formats.names import is_placed
from lfsr_cli.formats.order import thumbnail
from lfsr_cli.formats.packed import NAMED_AS_PACKED, labelled_packing, packed_axes
from lfsr_cli.formats.quilt import QUILT_TAG
from lfsr_cli.formats.stereo.containers import pictures_in
from lfsr_cli.formats.stereo.frames import CROSSED_SUFFIXES
from lfsr_cli.formats.storage import archive_of
from lfsr_cli.lightfield import Pixels, cast
from lfsr_cli.ops.alpha import flattened, with_channels
from lfsr_cli.ops.scaling import resized

STEREO_SUFFIXES = {".mpo", *CROSSED_SUFFIXES}
MOST_PREVIEWS = 4
UNRELATED = 0.6  # the mean difference of two thumbnails, in standard deviations; about 1.1 for any two pictures
SAME_COLOURS = 0.75  # the overlap of two histograms
SMALLEST_ESLF = 4000  # pixels a side; decoding one takes seconds


class Preview(NamedTuple):
    packed_axes: int
    thumbnail: Pixels
    histogram: Pixels

    def overlays(self, other: "Preview") -> bool:
        return bool(np.abs(self.thumbnail - other.thumbnail).mean() < UNRELATED)


def preview(image: Path) -> Preview | None:
    """None if it is unreadable, which reading it will report."""
    with suppress(LfsrError, OSError):
        status = (archive_of(image) or image).stat()
        return preview_of(image.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return None


@lru_cache(256)
def preview_of(image: Path, *version: int) -> Preview:
    """Kept, as a folder is listed once to see whether it is a batch and again to read it."""
    pixels = decode_image(image)
    step = max(1, min(pixels.shape[:2]) // 512) | 1
    small = flattened(resized(np.ascontiguousarray(pixels[::step, ::step]), (32, 32), cv2.INTER_AREA))
    bins = with_channels(cast(small, np.uint8), 3) // 64 @ (16, 4, 1)
    return Preview(packed_axes(image, pixels), thumbnail(small), np.bincount(bins.ravel(), minlength=64) / bins.size)


def declares_packing(image: Path) -> bool:
    """Whether the header, or a quilt's name, leaves no doubt."""
    with suppress(LfsrError):
        header = read_header(image)
        eslf = "eslf" in image.name.lower() and min(header.size) >= SMALLEST_ESLF
        return eslf or bool(labelled_packing(header) or QUILT_TAG.search(image.stem)) or holds_viewpoints(image)
    return False


def holds_viewpoints(image: Path) -> bool:
    """Whether its kind says that it is a scene of its own: an animation, an MPO, a spatial photo or a .jps."""
    with suppress(LfsrError):
        return image.suffix.lower() in STEREO_SUFFIXES or read_header(image).animated or bool(pictures_in(image))
    return False


def may_be_packed(image: Path) -> bool:
    return declares_packing(image) or (seen := preview(image)) is None or seen.packed_axes > 0


def are_related(images: list[Path]) -> bool:
    """Whether the first few seem to show one scene. Wide parallax moves the picture, but keeps its colours."""
    seen = list(filter(None, map(preview, images[:MOST_PREVIEWS])))
    return all(
        seen[0].overlays(other) or np.minimum(seen[0].histogram, other.histogram).sum() > SAME_COLOURS for other in seen
    )


def are_packed(images: list[Path]) -> bool:
    """Whether each is a light field of its own, going by the first few that can be decoded."""
    if (placed := is_placed(images)) and "view" in images[0].name.lower():
        return False
    if all(map(declares_packing, images[:MOST_PREVIEWS])):
        return True
    seen: list[Preview] = []
    for each in filter(None, map(preview, images)):
        seen.append(each)
        axes = [other.packed_axes for other in seen]
        if placed and min(axes) < 2:  # only plain evidence overrules such names
            return False
        if len(seen) > 1 and seen[0].overlays(seen[1]):  # as views do, so any that is one picture settles it
            if min(axes) < 2 or len(seen) == min(MOST_PREVIEWS, len(images)):
                return not placed and min(axes) == 2
        elif len(seen) > 1 and sum(axes) >= 2:  # among unrelated pictures, little evidence is needed
            return True
        if len(seen) == MOST_PREVIEWS:
            break
    named = not placed and all(NAMED_AS_PACKED.search(image.name) for image in images)
    return sum(each.packed_axes for each in seen) >= 2 or (named and not are_related(images))
