"""A folder with one image a view. Headers are read at once, and a view is decoded when it is asked for."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from math import prod
from pathlib import Path

import numpy as np

from lfsr_cli.errors import LfsrError
from lfsr_cli.formats.images import Header, decode_image, read_header
from lfsr_cli.formats.limits import MAX_VIEWS, check_size
from lfsr_cli.formats.names import MOST_LOOSE_PHOTOS, Arrangement, arrange, square
from lfsr_cli.formats.order import check_order, checked_on_use, distances, evident_grid, is_crossed, is_rail
from lfsr_cli.lightfield import Grid, LightField, Pixels, as_text, dimensions

CACHED_PIXELS = 25_000_000  # the views that were decoded for a check are usually needed again
MOST_CACHED_VIEWS = 16


def read_views(files: list[Path], grid: Grid | None, check: bool) -> LightField:
    """Arrange a family of files by their names and, where those only count, by their pictures."""
    folder = files[0].parent
    if len(files) > MAX_VIEWS:
        raise LfsrError(f"{folder} holds {len(files):,} views, past the limit of {MAX_VIEWS:,}. Keep fewer.")
    headers = {file: read_header(file) for file in files}
    names = arrange(without_thumbnail(headers))
    names = names._replace(ordered=names.ordered or len(names.files) > MOST_LOOSE_PHOTOS)
    row = open_views(names.files, headers.__getitem__)
    if grid and (grid != names.grid if names.placed else prod(grid) != len(names.files)):
        held = as_text(names.grid) if names.placed and names.grid else len(names.files)
        raise LfsrError(f"{folder} holds {held} views, not {as_text(grid)}. Correct --grid, or leave it out.")
    notes: tuple[str, ...] = ()
    if not (grid := grid or (names.grid if names.placed else None)):
        grid, notes = counted_grid(row, names)
    ignored = tuple(file.name for file in headers.keys() - set(names.files))
    field = replace(as_grid(row, grid), ordered=names.ordered, ignored=ignored, notes=notes)
    if not check or not names.ordered or min(field.grid) == 1:
        return field
    if field.grid == (2, 2):
        # Four numbered photos may have been taken round the square. Then their numbers give no place.
        circular = not names.placed and is_crossed(distances(field), (0, 1, 2, 3))
        return replace(field, ordered=False, notes=()) if circular else field
    if names.placed:
        return checked_on_use(field)
    check_order(field)
    return field


def without_thumbnail(headers: dict[Path, Header]) -> list[Path]:
    """Leave out a small image that is named like the views, if they form a square without it."""
    smallest, *rest = sorted(headers, key=lambda file: prod(headers[file].size))
    if len(rest) >= 4 and square(len(rest)) and 2 * prod(headers[smallest].size) < prod(headers[rest[0]].size):
        return rest
    return list(headers)


def counted_grid(row: LightField, names: Arrangement) -> tuple[Grid, tuple[str, ...]]:
    """The grid of views whose names only count, and a note unless the names and the pictures agree on it."""
    count, distance = len(names.files), distances(row)
    if not names.ordered:
        return names.grid or row.grid, ()
    line = names.grid if names.grid and min(names.grid) == 1 else row.grid
    if grid := evident_grid(count, distance) or (line if is_rail(count, distance) else None):
        seen = f"The pictures in {row.source} look like {as_text(grid)} views. If they are not, give --grid."
        return grid, () if grid == names.grid else (seen,)
    if grid := names.grid:
        return grid, (f"The {count} views in {row.source} are taken as {as_text(grid)}. If they are not, give --grid.",)
    raise LfsrError(
        f"{row.source} holds {count} views, {names.files[0].name} to {names.files[-1].name}, that form no evident "
        "grid. If one is missing, add it; otherwise give --grid ROWSxCOLUMNS."
    )


def as_grid(row: LightField, grid: Grid) -> LightField:
    counts = np.arange(prod(grid)).reshape(grid)
    return replace(row, grid=grid, view=lambda r, c: row.view(0, int(counts[r, c])))


def open_views(files: list[Path], header: Callable[[Path], Header] = read_header, grey: bool = False) -> LightField:
    """The files as one row of views."""
    headers = [header(file) for file in files]
    # Sides are compared in either order, since EXIF may turn a photo; decoding checks the rest.
    sides = [tuple(sorted(each.size)) for each in headers]
    common, count = Counter(sides).most_common(1)[0]
    size = headers[sides.index(common)].size
    for file, each, own in zip(files, headers, sides, strict=True):
        check_size(each.size, file)
        if own != common:
            others = "the other view is" if len(files) == 2 else f"{count} of the {len(files)} views are"
            raise LfsrError(
                f"{file} is {dimensions(each.size)}, but {others} {dimensions(size)}. Crop them to one size."
            )
    grey = grey or all(each.grey for each in headers)
    decode = lru_cache(min(MOST_CACHED_VIEWS, CACHED_PIXELS // prod(size)))(lambda file: decode_image(file, grey))
    first = decode(files[0])
    shape, dtype = first.shape, first.dtype

    def view(_: int, index: int) -> Pixels:
        pixels = decode(files[index])
        if pixels.shape != shape:
            raise LfsrError(
                f"{files[index]} is {dimensions(pixels.shape[:2])}, but {files[0].name} is {dimensions(shape[:2])}. "
                "Turn them the same way."
            )
        if pixels.dtype != dtype:
            raise LfsrError(
                f"{files[index]} has {8 * pixels.itemsize} bits, but {files[0].name} has {8 * dtype.itemsize}. "
                "Save the views at one depth."
            )
        return pixels.copy()

    return LightField((1, len(files)), shape[:2], shape[2], dtype, view, files[0].parent, layout="views")
