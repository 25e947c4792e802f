"""A folder with one image a view. Headers are read at once, and a view is decoded when it is asked for."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from math import prod
from pathlib import Path

from lfsr_cli.errors import LfsrError
from lfsr_cli.formats.images import Header, decode_image, read_header
from lfsr_cli.formats.limits import MAX_VIEWS, check_size, dimensions
from lfsr_cli.formats.names import Arrangement, arrange, square
from lfsr_cli.formats.order import check_order, checked_on_use, distances, evident_grid, is_crossed, is_rail
from lfsr_cli.lightfield import Grid, LightField, Pixels

CACHED_PIXELS = 25_000_000  # the views that were decoded for a check are usually needed again
MOST_CACHED_VIEWS = 16
MOST_LOOSE_PHOTOS = 25  # more than these came from a rig, in its order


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
        held = "{}×{}".format(*names.grid) if names.placed and names.grid else len(names.files)
        raise LfsrError(f"{folder} holds {held} views, not {grid[0]}×{grid[1]}. Correct --grid, or leave it out.")
    ordered = names.ordered
    if not (grid := grid or (names.grid if names.placed else None)):
        grid, ordered = counted_grid(row, names)
        if ordered and grid != names.grid:
            text = f"The pictures in {folder} look like {grid[0]}×{grid[1]} views. If they are not, give --grid."
            row = replace(row, notes=(text,))
    ignored = tuple(file.name for file in headers.keys() - set(names.files))
    field = replace(as_grid(row, grid), ordered=ordered, ignored=ignored)
    if not check or not ordered or min(field.grid) == 1:
        return field
    if field.grid == (2, 2):
        # Four numbered photos may have been taken round the square. Then their numbers give no place.
        circular = not names.placed and is_crossed(distances(field), (0, 1, 2, 3))
        return replace(field, ordered=False) if circular else field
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


def counted_grid(row: LightField, names: Arrangement) -> tuple[Grid, bool]:
    """The grid of views whose names only count, and whether they are in its order."""
    count, distance = len(names.files), distances(row)
    if not names.ordered:
        return names.grid or row.grid, False
    if grid := evident_grid(count, distance):
        return grid, True
    line = names.grid if names.grid and min(names.grid) == 1 else None
    if is_rail(count, distance):
        return line or row.grid, True
    if names.grid:
        return names.grid, True
    raise LfsrError(
        f"{row.source} holds {count} views, {names.files[0].name} to {names.files[-1].name}, that form no evident "
        "grid. If one is missing, add it; otherwise give --grid ROWSxCOLUMNS."
    )


def as_grid(row: LightField, grid: Grid) -> LightField:
    return replace(row, grid=grid, view=lambda r, c: row.view(0, r * grid[1] + c))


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
