"""Coarse-to-fine matching: each scale sets the next one's range, tile by tile, and breaks its ties."""

from collections.abc import Iterator
from itertools import product
from math import ceil
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from lfsr_cli.models.interface import Cameras, Window
from lfsr_cli.models.sweep.exposure import exposed, matched_gains, mean_gains
from lfsr_cli.models.sweep.filters import local_max, local_min
from lfsr_cli.models.sweep.geometry import HOLE, cross_checked, doubled, doubled_disparity, filled
from lfsr_cli.models.sweep.matcher import Matcher, peak, plane_differences
from lfsr_cli.models.sweep.symmetry import Symmetry

COARSEST_SIDE = 48
TILE, HALO = 256, 8
OUTLIERS = 0.0005  # a plane with a smaller share of a tile's trusted estimates is not in use
GAPLESS_SPAN = 20  # a narrower range is swept whole, for the thin things that the coarser scale missed
MOST_PLANES = 96  # bounds the memory of a tile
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
    """One corner's disparity and the belief in it, both (h, w), among runs of whole disparities (P,)."""
    mirrored = Symmetry(corner).images
    differences = plane_differences(corners, cameras, corner, planes[:, None, None], window)
    logits = matcher(mirrored(differences)[None], mirrored(window.crop(corners[corner, None, None])))
    index, belief = (mirrored(part[0]) for part in peak(logits, mirrored(bias)))
    skipped = planes - torch.arange(len(planes), device=planes.device)
    return index + skipped[index.round().long()], belief


def half_size(corners: Tensor) -> Tensor:
    # A wide kernel: a fine pattern that aliased would move the wrong way, and be believed.
    half = F.interpolate(corners[None], scale_factor=0.5, mode="bicubic", antialias=True)[0]
    return F.pad(half, (0, half.shape[2] % 2, 0, half.shape[1] % 2), mode="replicate")


def pyramid(corners: Tensor) -> list[Tensor]:
    """At least two scales, from the corners themselves to the coarsest; all sides are even."""
    scales = [corners, half_size(corners)]
    while max(scales[-1].shape[1:]) > COARSEST_SIDE:
        scales.append(half_size(scales[-1]))
    return scales


def tiles(height: int, width: int) -> Iterator[Window]:
    tall, wide = (8 * ceil(side / max(1, round(side / TILE)) / 8) for side in (height, width))
    for top, left in product(range(0, height, tall), range(0, width, wide)):
        yield Window(top, left, min(tall, height - top), min(wide, width - left))


def planes_in_use(disparity: Tensor, trust: Tensor, spare: int) -> Tensor | None:
    """The whole disparities (P,) within `spare` of the trusted estimates, if there are enough of them."""
    trusted = disparity[trust > TRUSTED].round()
    if len(trusted) <= FEWEST_TRUSTED * disparity.numel():
        return None
    farthest = trusted.min()
    counts = (trusted - farthest).long().bincount()
    common = (counts > min(OUTLIERS * len(trusted), int(counts.max()) / 2)).nonzero() + farthest
    planes = (common + torch.arange(-spare, spare + 1, device=common.device)).unique()
    if planes[-1] - planes[0] < GAPLESS_SPAN:
        return torch.arange(int(planes[0]), int(planes[-1]) + 1.0, device=planes.device)
    return planes


def choice_bias(planes: Tensor, coarser: Tensor, trust: Tensor) -> Tensor:
    """Favours the planes (P,) that a coarser scale found nearby (h, w), and failing that the smallest shift.

    Without it a repeated pattern matches one period off. It is bounded, so that thin structures can overrule it.
    """
    planes = planes[:, None, None]
    beyond = torch.maximum(local_min(coarser, 2) - planes, planes - local_max(coarser, 2)).sub_(1).clamp_(0, 2)
    return beyond.mul_(-TIE_BREAK * trust).addcmul_(planes.abs().clamp(max=20), SMALL_SHIFT_BIAS * (trust - 1))


def match_scale(
    matcher: Matcher, corners: Tensor, cameras: Cameras, coarser: Estimate | None, most_planes: int, spare: int
) -> Estimate:
    """Match one scale. A tile that needs more than `most_planes` keeps the coarser scale's estimate."""
    height, width = corners.shape[1:]
    reach = min(max(height, width), COARSEST_SIDE) // 4 + 2
    default = torch.arange(-reach, reach + 1.0, device=corners.device)
    disparity, belief = torch.zeros_like(corners), torch.zeros_like(corners)
    for tile in tiles(height, width):
        window = tile.widened(HALO, (height, width))
        kept = tile._replace(top=tile.top - window.top, left=tile.left - window.left)
        guess, trust, planes = torch.zeros_like(window.crop(corners)), torch.zeros_like(window.crop(corners)), default
        if coarser is not None:
            under = window.shrunk(2)
            guess, trust = doubled_disparity(under.crop(coarser.disparity)), doubled(under.crop(coarser.trust))
            found = planes_in_use(guess[:, ::2, ::2], trust[:, ::2, ::2], spare)
            planes = default if found is None else found
        for corner in range(4):
            maps = guess[corner], trust[corner]
            if len(planes) <= most_planes:
                maps = match_corner(matcher, corners, cameras, corner, planes, window, choice_bias(planes, *maps))
            for whole, part in zip((disparity, belief), maps, strict=True):
                tile.crop(whole[corner]).copy_(kept.crop(part))
    return checked_estimate(disparity, belief, cameras)


def find_disparity(
    matcher: Matcher, corners: Tensor, cameras: Cameras, most_planes: int = MOST_PLANES, halved: bool = False
) -> tuple[Estimate, Tensor]:
    """Corners (4, H, W) of even sides -> their disparity, and the gains (4,) that expose them alike and well.

    `most_planes` holds at full resolution; coarser scales are cheaper, so they may sweep more. `halved` stops at
    half resolution.
    """
    gains, estimate = mean_gains(corners), None
    for level, images in reversed(list(enumerate(pyramid(corners)))[halved:]):
        scaled = Cameras(cameras.positions, cameras.offsets / 2**level)
        limit, spare = (MOST_PLANES, 2) if level > halved else (most_planes, 1)
        estimate = match_scale(matcher, exposed(images, gains), scaled, estimate, limit, spare)
        if images[0].numel() <= GAIN_PIXELS:
            gains = matched_gains(images, estimate.disparity[0], estimate.trust[0] > TRUSTED, scaled, gains)
    assert estimate is not None
    return estimate, gains
