"""The given views, counted row by row: decoded once, scaled down if asked, and with small grey copies to measure."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple, TypeVar

from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import Floats, Grid, LightField, Pixels, Size
from lfsr_cli.ops.scaling import scaled_to, size_within, view_from
from lfsr_cli.ops.tracking import grey_of

WORKING_SIDE = 1280  # measuring costs the same for any larger view
SMALLEST_SIDE = 40  # smaller views say too little about the rig
MANY_VIEWS = 25  # a larger grid is judged by its corners
CACHE_BYTES = 256 << 20

Kept = TypeVar("Kept")


def kept(view: Callable[[int], Kept], field: LightField) -> Callable[[int], Kept]:
    """`view`, remembering as many of the field's views as is cheap, and never under a cell's four."""
    view_bytes = field.size[0] * field.size[1] * field.channels * field.dtype.itemsize
    return lru_cache(max(4, CACHE_BYTES // view_bytes))(view)


class Given(NamedTuple):
    """How the views came, as must those of every frame that shares their rig."""

    grid: Grid
    size: Size
    ordered: bool = True
    max_size: int | None = None


class GivenViews:
    def __init__(self, field: LightField, max_size: int | None) -> None:
        if max_size is not None and max_size < 1:
            raise LfsrError(f"--max-size is {max_size}. Give the longer side in pixels, such as 1600.")
        self.name = str(field.source or "the light field")
        self.count = field.grid[0] * field.grid[1]
        self.field = replace(field, size=size_within(field.size, max_size or max(field.size)), view=self._at)
        self.grey_size = size_within(field.size, WORKING_SIDE)  # whatever `max_size` is, so that the rig is too
        self.given, self.as_given = field, Given(field.grid, field.size, field.ordered, max_size)
        self._decoded = kept(self._decode, replace(field, size=max(self.field.size, self.grey_size)))
        self.grey: Callable[[int], Floats] = lru_cache(16)(lambda view: grey_of(self._decoded(view)[1], WORKING_SIDE))

    @property
    def are_measurable(self) -> bool:
        return self.count > 1 and min(self.grey_size) >= SMALLEST_SIDE

    def pixels(self, view: int) -> Pixels:
        return self._decoded(view)[0]

    def _decode(self, view: int) -> tuple[Pixels, Pixels]:
        """The view at the size that was asked for, and at one that is large enough to measure."""
        given = view_from(self.given, *divmod(view, self.given.grid[1]), max(*self.field.size, *self.grey_size))
        pixels = scaled_to(given, self.field.size)
        return pixels, given if self.field.size == self.given.size else scaled_to(given, self.grey_size)

    def _at(self, row: int, column: int) -> Pixels:
        return self.pixels(row * self.field.grid[1] + column).copy()
