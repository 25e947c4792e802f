"""Quilts for Looking Glass displays: one row of viewpoints, tiled from the bottom left, the leftmost camera first."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from lfsr_cli.errors import LfsrError
from lfsr_cli.formats.codecs.header import Header
from lfsr_cli.formats.detect import Packing, sample_lines, tile_count
from lfsr_cli.formats.images import decode_image, encode_image
from lfsr_cli.formats.limits import check_grid
from lfsr_cli.formats.packed import as_views
from lfsr_cli.lightfield import LightField, Pixels, Size, ViewStream, as_text, cast
from lfsr_cli.ops import icc
from lfsr_cli.ops.alpha import flattened
from lfsr_cli.ops.scaling import resized

QUILT_TAG = re.compile(r"(?:^|[ _.-])qs(\d+)x(\d+)(?:a(\d*\.?\d+))?", re.IGNORECASE)
MOST_STRETCH = 4


class Display(NamedTuple):
    columns: int
    rows: int
    size: Size  # of the whole quilt
    aspect: float  # the screen's width over its height; tiles are stretched to it

    @property
    def views(self) -> int:
        return self.columns * self.rows

    @property
    def tile(self) -> Size:
        return self.size[0] // self.rows, self.size[1] // self.columns

    @property
    def shown(self) -> Size:
        return unstretched(self.tile, self.aspect)

    def file_name(self, stem: str, suffix: str) -> str:
        """Looking Glass software reads the layout from the name's end."""
        return f"{QUILT_TAG.sub('', stem)}_qs{self.columns}x{self.rows}a{self.aspect:g}{suffix}"


DISPLAYS = {
    "portrait": Display(8, 6, (3360, 3360), 0.75),
    "go": Display(11, 6, (4092, 4092), 0.5625),
    "16": Display(7, 7, (5999, 5999), 1.777),
    "16-portrait": Display(11, 6, (6000, 5995), 0.5625),
    "27": Display(8, 6, (4320, 7680), 1.777),
    "27-portrait": Display(12, 4, (4320, 7680), 0.5625),
    "32": Display(7, 7, (8190, 8190), 1.777),
    "32-portrait": Display(11, 6, (8184, 8184), 0.5625),
    "65": Display(8, 9, (8192, 8192), 1.777),
    "16-gen2": Display(5, 9, (4096, 4096), 1.777),
    "32-gen2": Display(5, 9, (8192, 8192), 1.777),
}
DEFAULT_DISPLAY = "portrait"


def display_named(name: str | None) -> Display:
    if name and name not in DISPLAYS:
        raise LfsrError(f"there is no display '{name}'. Choose from {', '.join(DISPLAYS)}.")
    return DISPLAYS[name or DEFAULT_DISPLAY]


def display_of(row: ViewStream) -> Display:
    """The one that these views were made for."""
    name = row.record.get("display", DEFAULT_DISPLAY)
    if row.grid != (1, (display := display_named(name)).views):
        raise LfsrError(
            f"a quilt for '{name}' takes one row of {display.views} views, not {as_text(row.grid)}. "
            "Make them with `lfsr upscale --to quilt`."
        )
    return display


def unstretched(tile: Size, aspect: float) -> Size:
    """A tile's size in the screen's shape: enlarged, so that no detail is lost."""
    return max(tile[0], round(tile[1] / aspect)), max(tile[1], round(tile[0] * aspect))


def encode_quilt(row: ViewStream, suffix: str) -> bytes:
    """Views of another shape than the screen's are cropped about their centre."""
    display = display_of(row)
    image = np.empty((display.rows * display.tile[0], display.columns * display.tile[1], 3), np.uint8)
    tiles = as_views(image, Packing("mosaic", (display.rows, display.columns)))[::-1]
    profile, (height, width) = icc.usable(row.profile, "rgb"), row.size
    top, left = (max(0, int(spare / 2)) for spare in (height - width / display.aspect, width - height * display.aspect))
    interpolation = cv2.INTER_AREA if height - 2 * top >= display.shown[0] else cv2.INTER_CUBIC
    for _, index, pixels in row.views:
        pixels = flattened(icc.converted(pixels[top : height - top, left : width - left], row.profile, profile))
        tiles[divmod(index, display.columns)] = resized(cast(pixels, np.uint8), display.tile, interpolation)
    return encode_image(image, suffix, profile)


def read_quilt(path: Path, header: Header) -> LightField:
    """The tiles as one row of views, left to right, in the shape in which the display shows them."""
    *counts, aspect = QUILT_TAG.findall(path.stem)[-1]
    columns, rows = map(int, counts)
    check_grid((rows, columns), path)
    image = decode_image(path, header)
    height, width = image.shape[0] // rows, image.shape[1] // columns
    stretch = float(aspect) * height / width if aspect and width else 1
    seen = tile_count(sample_lines(image.swapaxes(0, 1))), tile_count(sample_lines(image))
    if min(height, width) == 0 or not 1 / MOST_STRETCH < stretch < MOST_STRETCH or rows % seen[0] or columns % seen[1]:
        raise LfsrError(f"{path} does not hold the {columns}×{rows} tiles that its name states. Check the name.")
    tiles = as_views(image[-rows * height :, : columns * width], Packing("mosaic", (rows, columns)))[::-1]
    field = LightField.from_array(tiles, path, (rows, columns)).regridded((1, rows * columns))
    size = unstretched((height, width), stretch * width / height)

    def view(_: int, index: int) -> Pixels:
        return resized(field.view(0, index), size, cv2.INTER_CUBIC)

    return replace(field, size=size, view=view, layout="quilt", profile=header.profile)
