"""The given views, counted row by row: decoded once, scaled down if asked, and with small grey copies to measure."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import LightField, Pixels
from lfsr_cli.rig.tracking import Floats, grey_of
from lfsr_cli.scaling import shrunk, size_within

WORKING_SIDE = 1280  # measuring costs the same for any larger view
SMALLEST_SIDE = 40  # smaller views say too little about the rig
CACHE_BYTES = 256 << 20


def kept(view: Callable[[int], Pixels], field: LightField) -> Callable[[int], Pixels]:
    """`view`, remembering as many of the field's views as is cheap, and never under a cell's four."""
    view_bytes = field.size[0] * field.size[1] * field.channels * field.dtype.itemsize
    return lru_cache(max(4, CACHE_BYTES // view_bytes))(view)


class Views:
    def __init__(self, field: LightField, max_size: int | None) -> None:
        if max_size is not None and max_size < 1:
            raise LfsrError(f"--max-size is {max_size}. Give the longer side in pixels, such as 1600.")
        side = max_size or max(field.size)
        self.name = str(field.source or "the light field")
        self.count = field.grid[0] * field.grid[1]
        self.field = replace(field, size=size_within(field.size, side), view=self._at)
        self.pixels = kept(lambda view: shrunk(field.view(*divmod(view, field.grid[1])), side), self.field)
        self.grey: Callable[[int], Floats] = lru_cache(16)(lambda view: grey_of(self.pixels(view), WORKING_SIDE))

    def _at(self, row: int, column: int) -> Pixels:
        return self.pixels(row * self.field.grid[1] + column)
