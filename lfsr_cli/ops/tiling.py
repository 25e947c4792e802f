"""Cutting views into tiles, which bound memory and stay in the cache."""

from collections.abc import Sequence
from itertools import product
from math import ceil
from typing import TYPE_CHECKING, NamedTuple

from lfsr_cli.lightfield import Size

if TYPE_CHECKING:
    from torch import Tensor


class Window(NamedTuple):
    """A rectangle of pixels inside the views."""

    top: int
    left: int
    height: int
    width: int

    def crop(self, images: "Tensor") -> "Tensor":
        return images[..., self.top : self.top + self.height, self.left : self.left + self.width]

    def within(self, outer: "Window") -> "Window":
        """The same pixels, counted from the top left of `outer`."""
        return self._replace(top=self.top - outer.top, left=self.left - outer.left)

    def shrunk(self, scale: int) -> "Window":
        return Window(*(side // scale for side in self))

    def widened(self, margin: int, size: Sequence[int]) -> "Window":
        """With a margin all round, as far as views of that size reach."""
        top, left = max(self.top - margin, 0), max(self.left - margin, 0)
        bottom, right = min(self.top + self.height + margin, size[0]), min(self.left + self.width + margin, size[1])
        return Window(top, left, bottom - top, right - left)


class Tile(NamedTuple):
    seen: Window  # what is worked on, halo included
    kept: Window  # the part of the result that is used

    def trim(self, images: "Tensor") -> "Tensor":
        """Images (..., h, w) of what is seen -> the part that is kept."""
        return self.kept.within(self.seen).crop(images)


def round_up(length: int, multiple: int) -> int:
    return length + -length % multiple


def tiles_of(area: Window, steps: Sequence[int], halo: int, size: Sequence[int]) -> list[Tile]:
    """An area in tiles of `steps`, row by row. Each sees `halo` past its cuts, as far as views of `size` reach."""
    (tall, wide), corners = steps, product(range(0, area.height, steps[0]), range(0, area.width, steps[1]))
    kept = (
        Window(area.top + y, area.left + x, min(tall, area.height - y), min(wide, area.width - x)) for y, x in corners
    )
    return [Tile(window.widened(halo, size), window) for window in kept]


def cut_tiles(size: Size, tile: int, halo: int, multiple: int) -> list[Tile]:
    """Whole views in tiles of at most `tile`. What each sees lies on the grid of `multiple`, in views padded to it."""
    halo, tile = round_up(halo, multiple), max(tile - tile % multiple, multiple)
    padded = [round_up(length, multiple) for length in size]

    def step(length: int) -> int:
        if length <= tile + 2 * halo:  # no larger than a tile in the middle of a large view
            return length
        # Where context matters, equal tiles are better than full ones and a sliver.
        return round_up(ceil(length / ceil(length / tile)), multiple) if halo else tile

    tiles = tiles_of(Window(0, 0, *padded), [*map(step, padded)], halo, padded)
    return [Tile(seen, kept.widened(0, size)) for seen, kept in tiles]
