"""All the views in one image: interleaved pixel by pixel (a MacPI), or tiled (a mosaic)."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from lfsr_cli.errors import LfsrError
from lfsr_cli.formats.detect import Packing, detect_packing
from lfsr_cli.formats.images import Header, decode_image, encode_image, is_lossy, read_header, stored_type, with_label
from lfsr_cli.formats.limits import check_grid, check_size
from lfsr_cli.lightfield import Grid, LightField, Pixels, Size, ViewStream, as_flag, cast, dimensions

PACKINGS = ("macpi", "mosaic")
LABEL = re.compile(r"1 (macpi|mosaic) (\d+)x(\d+) in (\d+)x(\d+)")
NAMED_AS_PACKED = re.compile(r"eslf|macpi|mosaic|_qs\d+x\d+a", re.IGNORECASE)
LEAST_PARALLAX = 0.002  # of a view's contrast; below it the "views" are only a regular pattern, such as a chessboard


def as_views(image: Pixels, packing: Packing) -> Pixels:
    """A (H·rows, W·columns, C) image seen as (rows, columns, H, W, C), sharing its memory."""
    rows, columns = packing.grid
    height, width = image.shape[0] // rows, image.shape[1] // columns
    if packing.layout == "macpi":
        return image.reshape(height, rows, width, columns, -1).transpose(1, 3, 0, 2, 4)
    return image.reshape(rows, height, columns, width, -1).transpose(0, 2, 1, 3, 4)


def packed_size(grid: Grid, size: Size) -> Size:
    return grid[0] * size[0], grid[1] * size[1]


def encode_packed(stream: ViewStream, layout: str, suffix: str) -> bytes:
    """One image of all the views. A PNG also states its packing, so reading it back never rests on detection."""
    size = packed_size(stream.grid, stream.size)
    image = np.empty((*size, stream.channels), stored_type(stream.dtype, suffix))
    views = as_views(image, Packing(layout, stream.grid))
    for row, column, pixels in stream.views:
        views[row, column] = cast(pixels, image.dtype)
    data = encode_image(image, suffix)
    label = f"1 {layout} {as_flag(stream.grid)} in {as_flag(size)}"
    return with_label(data, label) if suffix == ".png" else data


def labelled_packing(header: Header) -> Packing | None:
    """What lfsr wrote in the file, unless it has been cropped or scaled since."""
    label = LABEL.fullmatch(header.label)
    if label and (int(label[4]), int(label[5])) == header.size:
        return Packing(label[1], (int(label[2]), int(label[3])))
    return None


def packed_axes(path: Path, image: Pixels) -> int:
    """Along how many axes this image shows a grid of views: 2 for a whole light field, 0 for one view."""
    if labelled_packing(read_header(path)):
        return 2
    if (packing := detect_packing(image, is_lossy(path))) is None:
        return 0
    if min(packing.grid) == 1:
        return 1
    middle_row = as_views(image, packing)[packing.grid[0] // 2].astype(np.float32)
    parallax = np.median(np.abs(np.diff(middle_row, axis=0)).mean(axis=(1, 2, 3)))
    return 2 if 0 < LEAST_PARALLAX * middle_row[packing.grid[1] // 2].std() < parallax else 0


def read_packed(path: Path, layout: str | None, grid: Grid | None) -> LightField:
    image = decode_image(path)
    labelled = labelled_packing(read_header(path))
    found = labelled or detect_packing(image, is_lossy(path))
    certain = found is not None and (min(found.grid) > 1 or labelled is not None)
    notes: tuple[str, ...] = ()
    if layout and grid:
        packing = Packing(layout, grid)
        if found and certain and found != packing:
            notes = (f"{path} is read as you say, but its pixels look like {flags(found)}.",)
    elif found and (certain or grid) and layout in (None, found.layout) and grid in (None, found.grid):
        packing = found
    elif found:
        raise LfsrError(f"{path}: the layout is not certain; its pixels suggest {flags(found)}. Give both flags.")
    else:
        raise LfsrError(
            f"{path} shows no grid of views. If it is one view, give a folder of two or more. "
            "If it holds them all, add --layout macpi or --layout mosaic, and --grid ROWSxCOLUMNS."
        )
    check_grid(packing.grid, path)
    if image.shape[0] % packing.grid[0] or image.shape[1] % packing.grid[1]:
        raise LfsrError(
            f"{path} is {dimensions(image.shape[:2])}, which does not divide into {packing.grid[0]} rows and "
            f"{packing.grid[1]} columns of views. Check --grid."
        )
    views = as_views(image, packing)
    check_size(views.shape[2:4], f"each view of {path}")
    field = LightField.from_array(views, path, packing.grid)
    return replace(field, view=lambda row, column: views[row, column].copy(), layout=packing.layout, notes=notes)


def flags(packing: Packing) -> str:
    return f"--layout {packing.layout} --grid {as_flag(packing.grid)}"
