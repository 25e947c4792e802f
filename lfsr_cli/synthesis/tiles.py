"""Cutting views into windows that a model can render in bounded memory."""

from itertools import product
from typing import NamedTuple

from lfsr_cli.lightfield import Size
from lfsr_cli.models.interface import Window


class Tile(NamedTuple):
    seen: Window  # what the model renders, halo included, in the padded views
    kept: Window  # the part that is used, in the views

    @property
    def kept_of_seen(self) -> Window:
        return self.kept.within(self.seen)


def round_up(length: int, multiple: int) -> int:
    return length + -length % multiple


def cut_tiles(size: Size, tile: int, halo: int, multiple: int) -> list[Tile]:
    """Tiles that keep each pixel once. Each sees `halo` past its cuts, and lies on the grid of `multiple`."""
    halo, tile = round_up(halo, multiple), max(tile - tile % multiple, multiple)

    def spans(length: int) -> list[tuple[int, int, int, int]]:
        padded = round_up(length, multiple)
        if padded <= tile + 2 * halo:  # no larger than a tile in the middle of a large view
            return [(0, padded, 0, length)]
        # Where context matters, equal tiles are better than full ones and a sliver.
        count = -(-padded // tile)
        step = round_up(-(-padded // count), multiple) if halo else tile
        starts = ((max(start - halo, 0), start) for start in range(0, length, step))
        return [(at, min(start + step + halo, padded) - at, start, min(step, length - start)) for at, start in starts]

    return [
        Tile(Window(down[0], across[0], down[1], across[1]), Window(down[2], across[2], down[3], across[3]))
        for down, across in product(*map(spans, size))
    ]
