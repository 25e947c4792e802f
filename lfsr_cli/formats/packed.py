"""All the views in one image: interleaved pixel by pixel (a MacPI), or tiled (a mosaic)."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from lfsr_cli.errors import LfsrError
from lfsr_cli.formats.codecs.header import Header
from lfsr_cli.formats.detect import Packing, detect_packing
from lfsr_cli.formats.images import decode_image, encode_image, is_lossy, read_header, stored_type
from lfsr_cli.formats.limits import check_grid, check_size
from lfsr_cli.formats.patterns import is_one_picture
from lfsr_cli.formats.stereo.cutting import cut_frames
from lfsr_cli.formats.stereo.frames import read_frames
from lfsr_cli.formats.stored import Stored
from lfsr_cli.lightfield import Grid, LightField, Pixels, Size, ViewStream, as_flag, cast, dimensions

PACKINGS = ("macpi", "mosaic")
LABEL = re.compile(r"1 (macpi|mosaic) (\d+)x(\d+) in (\d+)x(\d+)")
NAMED_AS_PACKED = re.compile(r"eslf|macpi|mosaic", re.IGNORECASE)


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
    return encode_image(image, suffix, stream.profile, f"1 {layout} {as_flag(stream.grid)} in {as_flag(size)}")


def labelled_packing(header: Header) -> Packing | None:
    """What lfsr wrote in the file, unless it has been cropped or scaled since."""
    label = LABEL.fullmatch(header.label)
    if label and (int(label[4]), int(label[5])) == header.size:
        return Packing(label[1], (int(label[2]), int(label[3])))
    return None


def is_pattern(image: Pixels, packing: Packing) -> bool:
    return min(packing.grid) > 1 and is_one_picture(as_views(image, packing), packing.layout == "macpi")


def packed_axes(path: Path, image: Pixels) -> int:
    """Along how many axes this image shows a grid of views: 2 for a whole light field or pair, 0 for one view."""
    if labelled_packing(read_header(path)):
        return 2
    packing = detect_packing(image, is_lossy(path))
    axes = 0 if packing is None or is_pattern(image, packing) else 1 if min(packing.grid) == 1 else 2
    return 2 if axes < 2 and cut_frames(image) else axes


def read_packed(path: Path, header: Header, layout: str | None, grid: Grid | None) -> Stored:
    image, labelled = decode_image(path, header), labelled_packing(header)
    found = labelled or detect_packing(image, is_lossy(path))
    pattern = found is not None and not labelled and is_pattern(image, found)
    certain = labelled is not None or (found is not None and min(found.grid) > 1 and not pattern)
    notes: tuple[str, ...] = ()
    exact = layout and grid and not (image.shape[0] % grid[0] or image.shape[1] % grid[1])
    if not (certain or exact or layout == "macpi") and (frames := read_frames(path, header, image, grid)):
        return Stored(frames)
    if layout == "mosaic" and grid in ((1, 2), (2, 1)):  # a pair whose middle line belongs to neither view
        axis = grid.index(2)
        image = np.delete(image, image.shape[axis] // 2, axis) if image.shape[axis] % 2 else image
    if layout and grid:
        packing = Packing(layout, grid)
        if found and certain and found != packing:
            notes = (f"{path} is read as you say, but its pixels look like {flags(found)}.",)
    elif (
        found
        and (certain or grid or (pattern and layout))
        and layout in (None, found.layout)
        and grid in (None, found.grid)
    ):
        packing = found
    elif found and pattern:
        raise LfsrError(
            f"{path} has a regular pattern, as dither or doubled pixels give, but no parallax. If it is one view, "
            f"give a folder of two or more. If it holds them all, add {flags(found)}."
        )
    elif found:
        raise LfsrError(f"{path}: the layout is not certain; its pixels suggest {flags(found)}. Give both flags.")
    else:
        raise LfsrError(
            f"{path} shows no grid of views, and no stereo pair. If it is one view, give a folder of two or more. "
            "If it holds them all, add --layout macpi or --layout mosaic, and --grid ROWSxCOLUMNS; "
            "for a stereo card or a film strip, --grid alone."
        )
    check_grid(packing.grid, path)
    if image.shape[0] % packing.grid[0] or image.shape[1] % packing.grid[1]:
        raise LfsrError(
            f"{path} is {dimensions(image.shape[:2])}, which does not divide into {packing.grid[0]} rows and "
            f"{packing.grid[1]} columns of views. Check --grid."
        )
    views = as_views(image, packing)
    check_size(views.shape[2:4], f"each view of {path}")
    field = replace(
        LightField.of_every_channel(views, path, packing.grid),
        layout=packing.layout,
        notes=notes,
        profile=header.profile,
    )
    if packing == labelled:
        return Stored(field, settled=True)
    return Stored(field.without_false_alpha(plenoptic=packing.layout == "macpi"))


def flags(packing: Packing) -> str:
    return f"--layout {packing.layout} --grid {as_flag(packing.grid)}"
