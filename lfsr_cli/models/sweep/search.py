"""Coarse-to-fine matching: each scale sets the next one's range, tile by tile, and breaks its ties."""

from collections.abc import Iterator
from itertools import product
from math import ceil, floor
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from lfsr_cli.models.interface import Cameras, Window
from lfsr_cli.models.sweep.exposure import exposed, matched_gains, mean_gains
from lfsr_cli.models.sweep.filters import local_max, local_min
from lfsr_cli.models.sweep.geometry import HOLE, cross_checked, filled
from lfsr_cli.models.sweep.matcher import MIRRORS, Matcher, peak, plane_differences

COARSEST_SIDE = 48
TILE, HALO = 256, 16
SPARE_PLANES = 2  # beyond what the coarser scale found
OUTLIERS = 0.002  # the share of trusted estimates, at either end, that may fall outside a tile's range
TRUSTED = 0.7  # the belief from which an estimate sets ranges and gains
FEWEST_TRUSTED = 0.02
TIE_BREAK = 1.5  # logits lost for each of the first two planes away from what the coarser scale found nearby
SMALL_SHIFT_BIAS = 0.15  # logits lost for each plane from zero where there is no such evidence
GAIN_PIXELS = 100_000  # finer scales add nothing to an estimate of four numbers


class Estimate(NamedTuple):
    """Maps (4, H, W), one for each corner."""

    disparity: Tensor
    confirmed: Tensor  # the same, with a HOLE where the cross-check failed
    trust: Tensor  # the matcher's belief, or 0 at a HOLE


def checked_estimate(disparity: Tensor, belief: Tensor, cameras: Cameras) -> Estimate:
    confirmed = cross_checked(disparity, cameras)
    whole = torch.stack([filled(*maps) for maps in zip(confirmed, disparity, strict=True)])
    return Estimate(whole, confirmed, belief.masked_fill_(confirmed == HOLE, 0))


def match_corner(
    matcher: Matcher, corners: Tensor, cameras: Cameras, corner: int, planes: Tensor, window: Window, bias: Tensor
) -> tuple[Tensor, Tensor]:
    """One corner's disparity and the belief in it, both (h, w), among planes one pixel apart."""
    mirror = MIRRORS[corner]
    differences = plane_differences(corners, cameras, corner, planes, window).flip(mirror)
    logits = matcher(differences[None], window.crop(corners[corner, None, None]).flip(mirror))
    index, belief = (part[0].flip(mirror) for part in peak(logits, bias.flip(mirror)))
    return planes[0] + index, belief


def pyramid(corners: Tensor) -> list[Tensor]:
    """From the corners themselves to the coarsest scale; all sides are even."""
    scales = [corners]
    while max(scales[-1].shape[1:]) > COARSEST_SIDE:
        # A wide kernel: a fine pattern that aliased would move the wrong way, and be believed.
        half = F.interpolate(scales[-1][None], scale_factor=0.5, mode="bicubic", antialias=True)[0]
        scales.append(F.pad(half, (0, half.shape[2] % 2, 0, half.shape[1] % 2), mode="replicate"))
    return scales


def tiles(height: int, width: int) -> Iterator[Window]:
    tall, wide = (8 * ceil(side / max(1, round(side / TILE)) / 8) for side in (height, width))
    for top, left in product(range(0, height, tall), range(0, width, wide)):
        yield Window(top, left, min(tall, height - top), min(wide, width - left))


def doubled(maps: Tensor, window: Window) -> Tensor:
    """The part of a coarser scale's maps (..., H, W) that lies under a window, at the window's scale."""
    under = Window(*(side // 2 for side in window)).crop(maps)
    return under.repeat_interleave(2, -1).repeat_interleave(2, -2)


def plane_range(disparity: Tensor, trust: Tensor) -> range | None:
    """The whole disparities that cover the trusted estimates, if there are enough of them."""
    trusted = disparity[trust > TRUSTED]
    if len(trusted) <= FEWEST_TRUSTED * disparity.numel():
        return None
    skipped = int(OUTLIERS * len(trusted))
    farthest, nearest = (trusted.kthvalue(rank).values.item() for rank in (1 + skipped, len(trusted) - skipped))
    return range(floor(farthest + 0.5) - SPARE_PLANES, ceil(nearest - 0.5) + SPARE_PLANES + 1)


def choice_bias(planes: Tensor, coarser: Tensor, trust: Tensor) -> Tensor:
    """Favours the planes (P, 1, 1) that a coarser scale found nearby (h, w), and failing that the smallest shift.

    Without it a repeated pattern matches one period off. It is bounded, so that thin structures can overrule it.
    """
    beyond = torch.maximum(local_min(coarser, 2) - planes, planes - local_max(coarser, 2)).sub_(1).clamp_(0, 2)
    return beyond.mul_(-TIE_BREAK * trust).addcmul_(planes.abs().clamp(max=20), SMALL_SHIFT_BIAS * (trust - 1))


def match_scale(
    matcher: Matcher, corners: Tensor, cameras: Cameras, coarser: Estimate | None, most_planes: int
) -> Estimate:
    """Match one scale. A tile whose range exceeds `most_planes` only refines the coarser scale's surface."""
    height, width = corners.shape[1:]
    reach = min(max(height, width), COARSEST_SIDE) // 4 + SPARE_PLANES
    overall = range(-reach, reach + 1)
    if coarser is not None:
        every = ceil(max(height, width) / (2 * TILE))
        overall = plane_range(2 * coarser.disparity[:, ::every, ::every], coarser.trust[:, ::every, ::every]) or overall
    disparity, belief = torch.empty_like(corners), torch.empty_like(corners)
    for tile in tiles(height, width):
        window = tile.widened(HALO, (height, width))
        kept = tile._replace(top=tile.top - window.top, left=tile.left - window.left)
        if coarser is None:
            guess = trust = torch.zeros_like(window.crop(corners))
        else:
            guess, trust = 2 * doubled(coarser.disparity, window), doubled(coarser.trust, window)
        span = plane_range(guess[:, ::2, ::2], trust[:, ::2, ::2]) or overall
        refining = coarser is not None and len(span) > most_planes
        span = range(-SPARE_PLANES, SPARE_PLANES + 1) if refining else span
        steps = torch.arange(span.start, span.stop, dtype=corners.dtype, device=corners.device)[:, None, None]
        for corner in range(4):
            planes = guess[corner] + steps if refining else steps
            bias = -SMALL_SHIFT_BIAS * steps.abs() if refining else choice_bias(steps, guess[corner], trust[corner])
            found = match_corner(matcher, corners, cameras, corner, planes, window, bias)
            for whole, part in zip((disparity, belief), found, strict=True):
                tile.crop(whole[corner]).copy_(kept.crop(part))
    return checked_estimate(disparity, belief, cameras)


def search(matcher: Matcher, corners: Tensor, cameras: Cameras, most_planes: int) -> tuple[Estimate, Tensor]:
    """Corners (4, H, W) of even sides -> their disparity, and the gains (4,) that expose them alike and well.

    `most_planes` holds at full resolution. Coarser scales are cheaper, so they may sweep more.
    """
    scales = pyramid(corners)
    gains, estimate = mean_gains(corners), None
    for level, images in reversed(list(enumerate(scales))):
        scaled = Cameras(cameras.positions, cameras.offsets / 2**level)
        estimate = match_scale(matcher, exposed(images, gains), scaled, estimate, 96 if level else most_planes)
        if images[0].numel() <= GAIN_PIXELS:
            gains = matched_gains(images, estimate.disparity[0], estimate.trust[0] > TRUSTED, scaled, gains)
    assert estimate is not None
    return estimate, gains
