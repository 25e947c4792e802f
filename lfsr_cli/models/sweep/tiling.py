"""The tiles in which the corners' maps are worked on."""

from collections.abc import Callable, Sequence
from itertools import product
from math import ceil

from torch import Tensor

from lfsr_cli.ops.tiling import Tile, Window, tiles_of

HALO = 8
TILE, LARGE_TILE = 256, 640  # for the steps with a network, and for those without


def cut(area: Window, side: int, size: Sequence[int]) -> list[Tile]:
    """Near-equal tiles of about that side, in views of that size."""
    steps = [8 * ceil(length / max(1, round(length / side)) / 8) for length in (area.height, area.width)]
    return tiles_of(area, steps, HALO, size)


def corner_tiles(size: Sequence[int], side: int) -> list[tuple[int, Tile]]:
    return list(product(range(4), cut(Window(0, 0, *size), side, size)))


def rewrite(maps: Tensor, side: int, step: Callable[[int, Window], Tensor]) -> None:
    """Overwrite maps (4, H, W) with what `step` makes of a corner and a window. Later tiles see the result."""
    for corner, tile in corner_tiles(maps.shape[1:], side):
        tile.kept.crop(maps[corner]).copy_(tile.trim(step(corner, tile.seen)))
