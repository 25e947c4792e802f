"""Working on the corners' maps a tile at a time, which keeps it in the cache and small in memory."""

from collections.abc import Callable, Sequence
from itertools import product
from math import ceil

from torch import Tensor

from lfsr_cli.models.interface import Window

HALO = 8
TILE, LARGE_TILE = 256, 640  # for the steps with a network, and for those without


def cut(window: Window, side: int) -> list[Window]:
    """Near-equal tiles of about that side."""
    tall, wide = (8 * ceil(length / max(1, round(length / side)) / 8) for length in (window.height, window.width))
    return [
        Window(window.top + y, window.left + x, min(tall, window.height - y), min(wide, window.width - x))
        for y, x in product(range(0, window.height, tall), range(0, window.width, wide))
    ]


def paste(part: Tensor, window: Window, whole: Tensor, tile: Window) -> None:
    """Copy a tile out of `part`, which covers the window around it, into `whole`."""
    tile.crop(whole).copy_(tile.within(window).crop(part))


def corner_tiles(size: Sequence[int], side: int) -> list[tuple[int, Window]]:
    return list(product(range(4), cut(Window(0, 0, *size), side)))


def rewrite(maps: Tensor, side: int, step: Callable[[int, Window], Tensor]) -> None:
    """Overwrite maps (4, H, W) with what `step` makes of a corner and a window. Later tiles see the result."""
    for corner, tile in corner_tiles(maps.shape[1:], side):
        window = tile.widened(HALO, maps.shape[1:])
        paste(step(corner, window), window, maps[corner], tile)
