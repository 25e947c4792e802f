"""Coarse-to-fine matching: each scale sets the next one's range, tile by tile, and breaks its ties."""

from functools import partial
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from lfsr_cli.cameras import Cameras
from lfsr_cli.models.sweep.exposure import exposed, matched_gains, mean_gains
from lfsr_cli.models.sweep.geometry import cross_checked, doubled, doubled_disparity, filled
from lfsr_cli.models.sweep.matcher import Matcher, plane_differences
from lfsr_cli.models.sweep.peaks import LEAST_LEAD, RUNNERS_UP, peaks
from lfsr_cli.models.sweep.planes import (
    COARSE,
    TRUSTED,
    Bias,
    Effort,
    choose_planes,
    near_coarser,
    smallest_shift,
)
from lfsr_cli.models.sweep.polish import polished, snapped
from lfsr_cli.models.sweep.refiner import Guesses, Refiner
from lfsr_cli.models.sweep.symmetry import Symmetry
from lfsr_cli.models.sweep.tiling import LARGE_TILE, LARGEST_VOLUME, TILE, corner_tiles, cut, rewrite, side_for
from lfsr_cli.ops.filters import detail, local_mean, wide_mean
from lfsr_cli.ops.memory import largest_volume
from lfsr_cli.ops.tiling import Window

COARSEST_SIDE = 96
SMALLEST_TILE = 128
GAIN_PIXELS = 100_000  # finer scales add nothing to an estimate of four numbers
ALIASED = 0.07  # the share of its energy that detail near the sampling limit keeps under a blur


class Estimate(NamedTuple):
    """Maps (4, H, W), one for each corner."""

    disparity: Tensor
    confirmed: Tensor  # the same, with a HOLE where the cross-check failed
    trust: Tensor  # the matcher's belief, or 0 where the other corners do not bear it out


def checked_estimate(disparity: Tensor, belief: Tensor, cameras: Cameras) -> Estimate:
    """Cross-check the matcher's maps (4, H, W), which this overwrites."""
    confirmed = torch.empty_like(disparity)
    for corner, (_, tile) in corner_tiles(disparity, LARGE_TILE):
        tile.crop(confirmed[corner])[:], seconded = cross_checked(disparity, corner, cameras, tile)
        tile.crop(belief[corner]).mul_(seconded)
    rewrite(disparity, LARGE_TILE, lambda at, window: filled(window.crop(confirmed[at]), window.crop(disparity[at])))
    return Estimate(disparity, confirmed, belief)


def match_corner(
    matcher: Matcher, corners: Tensor, cameras: Cameras, corner: int, planes: Tensor, window: Window, bias: Bias
) -> tuple[Tensor, Tensor, Tensor]:
    """A window of one corner's `Guesses`, among runs of whole disparities (P,)."""
    mirrored = Symmetry(corner).images
    differences = plane_differences(corners, cameras, corner, planes, window)
    logits = matcher(mirrored(differences)[None], mirrored(window.crop(corners[corner, None, None])))
    logits = mirrored(logits[0])
    indices, belief, leads = peaks(logits, bias(logits))
    skipped = planes - torch.arange(len(planes), device=planes.device)
    found = indices + skipped[indices.round().long()]
    return found[0], belief, torch.cat([found[1:] - found[0], leads])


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


def match_scale(
    matcher: Matcher, corners: Tensor, cameras: Cameras, coarser: Estimate | None, effort: Effort
) -> Guesses:
    """A tile that needs too many planes keeps the coarser scale's."""
    height, width = corners.shape[1:]
    runners_up = corners.new_zeros(4, 2 * RUNNERS_UP, height, width, dtype=torch.float16)
    runners_up[:, RUNNERS_UP:] = LEAST_LEAD
    guesses = Guesses(torch.empty_like(corners), torch.empty_like(corners), runners_up)
    tiles = cut(Window(0, 0, height, width), side_for(corners, TILE), (height, width))
    while tiles:
        tile = tiles.pop()
        window = tile.seen
        if coarser is None:
            guess = trust = torch.zeros_like(window.crop(corners))
        else:
            under = window.shrunk(2)
            guess, trust = doubled_disparity(under.crop(coarser.disparity)), doubled(under.crop(coarser.trust))
        planes, lost = choose_planes(guess[:, ::2, ::2], trust[:, ::2, ::2], max(height, width), effort)
        side = max(tile.kept.height, tile.kept.width)
        # Cutting a tile also narrows its range.
        too_large = len(planes) * window.height * window.width > largest_volume(corners.device, LARGEST_VOLUME)
        if (too_large or len(planes) > effort.most_planes) and side > SMALLEST_TILE:
            tiles += cut(tile.kept, side // 2, (height, width))
            continue
        for corner in range(4):
            maps: tuple[Tensor, ...] = guess[corner], trust[corner]
            if len(planes) <= effort.most_planes:
                bias = smallest_shift(planes) if lost else near_coarser(planes, *maps)
                maps = match_corner(matcher, corners, cameras, corner, planes, window, bias)
            for whole, part in zip(guesses, maps, strict=False):
                tile.kept.crop(whole[corner]).copy_(tile.trim(part))
    return guesses


def well_sampled(images: Tensor) -> Tensor:
    """False on patterns so fine that a wrong whole shift matches better than the right fractional one."""
    fine = detail(images)
    return wide_mean(local_mean(fine).square()) >= ALIASED * wide_mean(fine.square())


def coarse_estimate(
    matcher: Matcher, corners: Tensor, cameras: Cameras, coarser: Estimate | None, effort: Effort
) -> Estimate:
    """Of any scale but the last."""
    disparity, belief, _ = match_scale(matcher, corners, cameras, coarser, effort)
    return checked_estimate(disparity, belief * well_sampled(corners), cameras)


def find_disparity(
    matcher: Matcher, refiner: Refiner, corners: Tensor, cameras: Cameras, effort: Effort, halved: bool
) -> tuple[Estimate, Tensor]:
    """Corners (4, H, W) of even sides -> their disparity, and the gains (4,) that expose them alike and well.

    `halved` stops at half resolution. `effort` holds at the last scale; coarser ones are cheap enough for more.
    """
    gains, estimate = mean_gains(corners), None
    for level, images in reversed(list(enumerate(pyramid(corners)))[halved:]):
        scaled, alike = cameras.scaled(0.5**level), exposed(images, gains)
        if level > halved:
            estimate = coarse_estimate(matcher, alike, scaled, estimate, COARSE)
        else:
            disparity, belief = refiner.refine(alike, match_scale(matcher, alike, scaled, estimate, effort), scaled)
            rewrite(disparity, LARGE_TILE, partial(polished, alike, disparity, scaled))
            rewrite(disparity, LARGE_TILE, partial(snapped, images, disparity, scaled))
            del alike  # large views are near their peak of memory here
            estimate = checked_estimate(disparity, belief, scaled)
        if images[0].numel() <= GAIN_PIXELS:
            gains = matched_gains(images, estimate.disparity[0], estimate.trust[0] > TRUSTED, scaled, gains)
    assert estimate is not None
    return estimate, gains
