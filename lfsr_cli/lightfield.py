"""The light field and its invariants. Axes are always (row, column, y, x, channel), RGB, row 0 at the top."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lfsr_cli.errors import LfsrError

Grid = tuple[int, int]  # rows, columns
Size = tuple[int, int]  # height, width
Pixels = NDArray[Any]  # uint8 or uint16 over the type's whole range, or float32 from 0 to 1


def peak_of(dtype: np.dtype[Any]) -> float:
    """The value that stands for white."""
    return float(np.iinfo(dtype).max) if dtype.kind == "u" else 1.0


@dataclass(frozen=True)
class LightField:
    """A grid of equal views, each decoded only when it is asked for."""

    grid: Grid
    size: Size
    channels: int  # 1 or 3
    dtype: np.dtype[Any]
    view: Callable[[int, int], Pixels] = field(repr=False)  # (row, column) -> (H, W, C); safe across threads
    source: Path | None = None
    ordered: bool = True  # False where the names say nothing of the cameras' places, as with a phone's photos
    record: dict[str, Any] = field(default_factory=dict, repr=False)  # how it was made, for lightfield.json

    @classmethod
    def from_array(cls, views: Pixels, source: Path | None = None) -> "LightField":
        """Wrap a (rows, columns, H, W) or (rows, columns, H, W, C) array."""
        if views.ndim == 4:
            views = views[..., None]
        if views.ndim != 5 or views.shape[4] not in (1, 3):
            raise LfsrError(f"the array has shape {views.shape}. Reshape it to (rows, columns, H, W, 1 or 3).")
        rows, columns, height, width, channels = views.shape
        return cls((rows, columns), (height, width), channels, views.dtype, lambda r, c: views[r, c], source)

    @property
    def name(self) -> str:
        return self.source.resolve().stem if self.source else "scene"

    def select(self, rows: Sequence[int], columns: Sequence[int]) -> "LightField":
        """The views at these rows and columns, in the order given."""
        return replace(self, grid=(len(rows), len(columns)), view=lambda r, c: self.view(rows[r], columns[c]))

    def array(self) -> Pixels:
        """Every view, as (rows, columns, H, W, C)."""
        views = np.empty((*self.grid, *self.size, self.channels), self.dtype)

        def decode(place: Grid) -> None:
            views[place] = self.view(*place)

        with ThreadPoolExecutor() as pool:
            list(pool.map(decode, product(*map(range, self.grid))))
        return views


@dataclass(frozen=True)
class ViewStream:
    """A light field whose views arrive once each, in any order, so that writing can overlap making them."""

    grid: Grid
    size: Size
    channels: int
    dtype: np.dtype[Any]
    views: Iterable[tuple[int, int, Pixels]]  # row, column, (H, W, C)
    source: Path | None = None
    record: dict[str, Any] = field(default_factory=dict)  # complete once `views` is exhausted

    def collect(self) -> LightField:
        views = np.empty((*self.grid, *self.size, self.channels), self.dtype)
        for row, column, pixels in self.views:
            views[row, column] = pixels
        return replace(LightField.from_array(views, self.source), record=self.record)
