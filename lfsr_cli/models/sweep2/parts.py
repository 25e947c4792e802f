"""Working on the corners' maps a part at a time, where they would not fit the cache or a GPU's memory."""

from collections.abc import Callable
from itertools import product
from math import isqrt

import torch
from torch import Tensor

from lfsr_cli.models.sweep2.projection import Part
from lfsr_cli.ops.memory import largest_volume
from lfsr_cli.ops.tiling import Window, cut_tiles

HALO = 8
CPU_VOLUME = 1_000_000  # planes × pixels


def by_parts(step: Callable[[Part], Tensor], like: Tensor, planes: int, scale: int = 1) -> Tensor:
    """Join what `step` makes of each part of maps `like` these (V, B, H, W) -> (V, ..., H / scale, W / scale)."""
    views, batch, height, width = like.shape
    pixels = largest_volume(like.device, CPU_VOLUME) // planes
    # A training batch stays whole, as its loss is taken over all of it.
    if like.numel() <= pixels or torch.is_grad_enabled():
        return step(Part(slice(None), Window(0, 0, height, width)))
    whole = None
    for view, tile in product(range(views), cut_tiles((height, width), isqrt(pixels // batch), HALO, 4)):
        (made,) = step(Part(slice(view, view + 1), tile.seen))
        if whole is None:
            whole = made.new_empty(views, *made.shape[:-2], height // scale, width // scale)
        tile.kept.shrunk(scale).crop(whole[view]).copy_(tile.kept.within(tile.seen).shrunk(scale).crop(made))
    assert whole is not None
    return whole
