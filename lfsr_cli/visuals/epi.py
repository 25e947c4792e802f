"""Epipolar-plane images: one line of pixels followed through a row or a column of views."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import LightField, Pixels, ViewStream

EPI_THICKNESS = 64  # pixels along the view axis that a person can read


def horizontal_epi(field: LightField, y: int) -> Pixels:
    """Line `y` of the middle row of views -> (columns, W, C)."""
    if not 0 <= y < field.size[0]:
        raise LfsrError(f"{field.name} has no line y = {y}. Choose one from 0 to {field.size[0] - 1}.")
    rows, columns = field.grid
    return np.stack([field.view(rows // 2, column)[y].copy() for column in range(columns)])


def vertical_epi(field: LightField, x: int) -> Pixels:
    """Line `x` of the middle column of views -> (H, rows, C)."""
    if not 0 <= x < field.size[1]:
        raise LfsrError(f"{field.name} has no line x = {x}. Choose one from 0 to {field.size[1] - 1}.")
    rows, columns = field.grid
    return np.stack([field.view(row, columns // 2)[:, x].copy() for row in range(rows)], 1)


class EpiCollector:
    """Keeps the middle lines of the views that pass through `stream`, and nothing else of them."""

    def __init__(self, stream: ViewStream) -> None:
        (rows, columns), (height, width) = stream.grid, stream.size
        self._horizontal = np.zeros((columns, width, stream.channels), stream.dtype)
        self._vertical = np.zeros((height, rows, stream.channels), stream.dtype)
        self.stream = replace(stream, views=self._watch(stream))

    def _watch(self, stream: ViewStream) -> Iterator[tuple[int, int, Pixels]]:
        (rows, columns), (height, width) = stream.grid, stream.size
        for row, column, pixels in stream.views:
            if row == rows // 2:
                self._horizontal[column] = pixels[height // 2]
            if column == columns // 2:
                self._vertical[:, row] = pixels[:, width // 2]
            yield row, column, pixels

    def images(self) -> dict[str, Pixels]:
        """Both EPIs by file name, once `stream` is exhausted."""
        return {"epi/horizontal.png": _enlarge(self._horizontal, 0), "epi/vertical.png": _enlarge(self._vertical, 1)}


def _enlarge(epi: Pixels, view_axis: int) -> Pixels:
    # Repeating, unlike interpolating, shows each view's own pixels.
    return epi.repeat(max(1, EPI_THICKNESS // epi.shape[view_axis]), view_axis)
