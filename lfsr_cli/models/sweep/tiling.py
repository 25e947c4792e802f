"""The tiles in which the corners' maps are worked on."""

from collections.abc import Callable, Sequence
from itertools import product
from math import ceil, isqrt

from torch import Tensor

from lfsr_cli.ops.memory import largest_volume
from lfsr_cli.ops.tiling import Tile, Window, tiles_of

HALO = 8
TILE, LARGE_TILE = 256, 640  # for the steps with a network, and for those without
LARGEST_VOLUME = 2_000_000  # planes × pixels on a CPU, at about 100 bytes each


def side_for(maps: Tensor, side: int) -> int:
    """The side of a CPU's tiles -> that for the device of these maps."""
    return side * isqrt(largest_volume(maps.device, LARGEST_VOLUME) // LARGEST_VOLUME)


def cut(area: Window, side: int, size: Sequence[int]) -> list[Tile]:
    """Near-equal tiles of about that side, in views of that size."""
    steps = [8 * ceil(length / max(1, round(length / side)) / 8) for length in (area.height, area.width)]
    return tiles_of(area, steps, HALO, size)


def corner_tiles(maps: Tensor, side: int) -> list[tuple[int, Tile]]:
    return list(product(range(4), cut(Window(0, 0, *maps.shape[1:]), side_for(maps, side), maps.shape[1:])))


def rewrite(maps: Tensor, side: int, step: Callable[[int, Window], Tensor]) -> None:
    """Overwrite maps (4, H, W) with what `step` makes of a corner and a window. Later tiles see the result."""
    for corner, tile in corner_tiles(maps, side):
        tile.kept.crop(maps[corner]).copy_(tile.trim(step(corner, tile.seen)))
