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
WIDEST_FOCUS = 0.5  # of the views' width


class Display(NamedTuple):
    columns: int
    rows: int
    side: int  # of the square quilt, in pixels
    aspect: float  # the screen's width over its height; tiles are stretched to it

    @property
    def views(self) -> int:
        return self.columns * self.rows

    @property
    def tile(self) -> Size:
        return self.side // self.rows, self.side // self.columns

    @property
    def tag(self) -> str:
        """The end of the file's name, from which Looking Glass software reads the layout."""
        return f"_qs{self.columns}x{self.rows}a{self.aspect:g}"


DISPLAYS = {
    "portrait": Display(8, 6, 3360, 0.75),
    "go": Display(11, 6, 4092, 0.5625),
    "16": Display(7, 7, 5999, 1.777),
    "16-gen2": Display(5, 9, 4096, 1.777),
    "32-gen2": Display(5, 9, 8192, 1.777),
}
DEFAULT_DISPLAY = "portrait"


def display_named(name: str | None) -> Display:
    if name and name not in DISPLAYS:
        raise LfsrError(f"there is no display '{name}'. Choose from {', '.join(DISPLAYS)}.")
    return DISPLAYS[name or DEFAULT_DISPLAY]


class Quilt(NamedTuple):
    """`focus` is the disparity that lands on the screen: pixels across the whole row of views, larger is nearer."""

    display: str = DEFAULT_DISPLAY
    focus: float = 0.0

    def file_name(self, stem: str, suffix: str) -> str:
        return QUILT_TAG.sub("", stem) + DISPLAYS[self.display].tag + suffix

    def check(self, stream: ViewStream) -> None:
        if stream.grid != (1, count := display_named(self.display).views):
            raise LfsrError(
                f"a quilt for '{self.display}' takes one row of {count} views, not {as_text(stream.grid)}. "
                "Make them with `lfsr upscale --to quilt`."
            )
        if not abs(self.focus) <= (most := WIDEST_FOCUS * stream.size[1]):
            raise LfsrError(f"--focus {self.focus:g} shifts the views out of frame. Keep it within ±{most:g} pixels.")


def encode_quilt(stream: ViewStream, quilt: Quilt, suffix: str) -> bytes:
    display = DISPLAYS[quilt.display]
    image = np.empty((display.rows * display.tile[0], display.columns * display.tile[1], 3), np.uint8)
    tiles = as_views(image, Packing("mosaic", (display.rows, display.columns)))[::-1]
    profile = icc.usable(stream.profile, "rgb")
    for _, index, pixels in stream.views:
        pixels = flattened(icc.converted(pixels, stream.profile, profile))
        # A point of disparity D moves left by D from the first view to the last; the window follows it.
        shift = -quilt.focus * (index / (display.views - 1) - 0.5)
        tiles[divmod(index, display.columns)] = framed(cast(pixels, np.uint8), display, shift, abs(quilt.focus))
    return encode_image(image, suffix, profile)


def framed(view: Pixels, display: Display, shift: float, travel: float) -> Pixels:
    """The largest window of the screen's shape that stays inside every view, moved by `shift`, as one tile."""
    height, width = view.shape[:2]
    window_width = min(width - travel, height * display.aspect)
    zoom = np.array(display.tile[::-1]) / (window_width, window_width / display.aspect)
    # Warping alone would alias a large view, so it is first averaged down to about the tile's scale.
    reduced = np.ceil(np.minimum(zoom, 1) * (width, height)).astype(int)
    view = cv2.resize(view, reduced.tolist(), interpolation=cv2.INTER_AREA)
    kept = reduced / (width, height)
    scale = kept / zoom
    origin = (reduced - 1) / 2 + (shift * kept[0], 0) - scale * (np.array(display.tile[::-1]) - 1) / 2
    to_view = np.column_stack([np.diag(scale), origin])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return np.atleast_3d(
        cv2.warpAffine(view, to_view, display.tile[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
    )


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
    size = round(height / min(stretch, 1)), round(width * max(stretch, 1))  # enlarged, so that no detail is lost

    def view(_: int, index: int) -> Pixels:
        return resized(field.view(0, index), size, cv2.INTER_CUBIC)

    return replace(field, size=size, view=view, layout="quilt", profile=header.profile)
