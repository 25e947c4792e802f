"""A folder with one image a view. Headers are read at once, and a view is decoded when it is asked for."""

from collections import Counter
from dataclasses import replace
from functools import lru_cache
from math import prod
from pathlib import Path

import numpy as np

from lfsr_cli.errors import LfsrError, listing
from lfsr_cli.formats.codecs.header import Header
from lfsr_cli.formats.images import decode_image, read_header
from lfsr_cli.formats.limits import MAX_IMAGE_PIXELS, MAX_VIEWS, check_size
from lfsr_cli.formats.names import MOST_LOOSE_PHOTOS, arrange, square
from lfsr_cli.formats.stereo.trimming import aligned
from lfsr_cli.formats.stored import Stored
from lfsr_cli.lightfield import Grid, LightField, Pixels, as_text, colours_of, copies_from, dimensions
from lfsr_cli.ops import icc
from lfsr_cli.ops.alpha import with_channels

CACHED_PIXELS = 50_000_000  # the views that were decoded for a check are usually needed again
MOST_CACHED_VIEWS = 25
MOST_HAND_CUT, HAND_CUT_APART = 8, 1.3  # frames, and the ratio of their sides


def read_views(files: list[Path], grid: Grid | None) -> Stored:
    """Arrange a family of files by their names, as far as those go."""
    folder = files[0].parent
    if len(files) > MAX_VIEWS:
        raise LfsrError(f"{folder} holds {len(files):,} views, past the limit of {MAX_VIEWS:,}. Keep fewer.")
    headers = {file: read_header(file) for file in files}
    names = arrange(without_thumbnail(headers))
    kept = {file: headers[file] for file in names.files}
    in_line = not (names.placed and names.grid and min(names.grid) > 1)
    row = replace(
        ((in_line and hand_cut(kept)) or open_views(kept)).without_false_alpha(),
        ordered=names.ordered or len(names.files) > MOST_LOOSE_PHOTOS,
        ignored=tuple(file.name for file in headers.keys() - set(names.files)),
    )
    if not (names.placed and names.grid):
        return Stored(row, tuple(file.name for file in names.files), names.grid)
    if grid and grid != names.grid:
        raise LfsrError(
            f"{folder} holds {as_text(names.grid)} views, not {as_text(grid)}. Correct --grid, or leave it out."
        )
    return Stored(row.regridded(names.grid))


def without_thumbnail(headers: dict[Path, Header]) -> list[Path]:
    """Leave out a small image that is named like the views, if they form a square without it."""
    smallest, *rest = sorted(headers, key=lambda file: prod(headers[file].size))
    if len(rest) >= 4 and square(len(rest)) and 2 * prod(headers[smallest].size) < prod(headers[rest[0]].size):
        return rest
    return list(headers)


def hand_cut(headers: dict[Path, Header]) -> LightField | None:
    """A few frames of nearly one size, as the part that they share. None for any others."""
    sizes = np.array([header.shown_size for header in headers.values()])
    if len(sizes) > MOST_HAND_CUT or not 1 < (sizes.max(0) / sizes.min(0)).max() < HAND_CUT_APART:
        return None
    check_size(tuple(sizes.max(0)), f"a view in {next(iter(headers)).parent}", MAX_IMAGE_PIXELS // len(sizes))
    row = of_any_size(headers)
    if (shared := aligned([row.view(*place) for place in row.places], row.first)) is None:
        return None
    views, first = shared
    size = views[0].shape[:2]
    note = (
        f"The frames of {row.name} differ in size. Aligned them, and cropped to the {dimensions(size)} that all share."
    )
    return replace(row, size=size, view=copies_from(np.stack(views)[None]), notes=(*row.notes, note), first=first)


def check_one_size(headers: dict[Path, Header]) -> None:
    size, count = Counter(header.shown_size for header in headers.values()).most_common(1)[0]
    for file, header in headers.items():
        check_size(header.size, file)
        if header.stack:
            raise LfsrError(f"{file} holds {prod(header.stack)} pictures, not one view. Save each as a file.")
        if header.shown_size != size:
            others = "the other view is" if len(headers) == 2 else f"{count} of the {len(headers)} views are"
            remedy = "Turn them the same way" if header.shown_size == size[::-1] else "Crop them to one size"
            raise LfsrError(f"{file} is {dimensions(header.shown_size)}, but {others} {dimensions(size)}. {remedy}.")


def open_views(headers: dict[Path, Header], channels: int | None = None) -> LightField:
    check_one_size(headers)
    return of_any_size(headers, channels)


def of_any_size(headers: dict[Path, Header], channels: int | None = None) -> LightField:
    """The files as one row of views, with every channel that any has, in the profile that most have."""
    files, held = list(headers), [header.channels for header in headers.values()]
    size = headers[files[0]].shown_size
    count = channels or colours_of(max(held)) + any(each in (2, 4) for each in held)
    profiles = Counter(header.profile for header in headers.values() if header.channels >= colours_of(max(held)))
    profile = profiles.most_common(1)[0][0] if count > 2 or len(profiles) == 1 else None

    @lru_cache(min(MOST_CACHED_VIEWS, CACHED_PIXELS // prod(size)))
    def decode(file: Path) -> Pixels:
        pixels = with_channels(decode_image(file, headers[file]), count)
        return icc.converted(pixels, headers[file].profile, profile)

    dtype = decode(files[0]).dtype

    def view(_: int, index: int) -> Pixels:
        pixels = decode(files[index])
        if pixels.dtype != dtype:
            raise LfsrError(
                f"{files[index]} has {8 * pixels.itemsize} bits, but {files[0].name} has {8 * dtype.itemsize}. "
                "Save the views at one depth."
            )
        return pixels.copy()

    odd = [file.name for file in files if not icc.same_colours(headers[file].profile, profile)]
    notes = (f"Converted to the colour profile of the other views: {listing(odd)}.",) if odd else ()
    folder = files[0].parent
    return LightField((1, len(files)), size, count, dtype, view, folder, layout="views", notes=notes, profile=profile)
