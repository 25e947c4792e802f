"""Warp the corners to a target along two surfaces, and let a U-Net blend the eight pictures."""

from itertools import pairwise
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lfsr_cli.models.interface import Window
from lfsr_cli.models.sweep.filters import compress, detail, local_mean
from lfsr_cli.models.sweep.geometry import Aim
from lfsr_cli.models.sweep.matcher import CONTRAST, conv, enlarged
from lfsr_cli.models.warp import parallax_grid, sample

OUTSIDE = 4096.0  # the disparity of whatever lies beyond a view's border: it hides everything
RIVAL_HANDICAP = 3.0  # logits
FEATURES = 28
OUTPUTS = (8, 8, 3, 1)  # blend logits, signed blend weights, filter taps, residual


class Sources(NamedTuple):
    """The corners of T cells, or of one cell expanded."""

    luma: Tensor  # (T, 4, H, W)
    nearness: Tensor  # (T, 4, H, W): disparity less OUTSIDE, so that sampling's zero padding reads as OUTSIDE


class Warped(NamedTuple):
    """The corners as they look on one surface; all (T, 4, h, w)."""

    luma: Tensor
    mismatch: Tensor  # by how much each corner's own disparity there is nearer than the surface
    prior: Tensor  # logits: a corner counts if it is close to the target and nothing hides the surface from it
    grids: Tensor  # with a last axis of 2


def warp_along(surface: Tensor, sources: Sources, aim: Aim, window: Window, mode: str) -> Warped:
    """`surface` is a disparity (T, 1, h, w)."""
    height, width = sources.luma.shape[-2:]
    grids = parallax_grid(surface, aim.steps, aim.offsets, window, (height, width))

    def look(images: Tensor, mode: str, outside: str) -> Tensor:
        return sample(images.flatten(0, 1)[:, None], grids.flatten(0, 1), mode, outside).view(grids.shape[:-1])

    mismatch = look(sources.nearness, "nearest", "zeros").sub_(surface - OUTSIDE).clamp_(-4, 4)
    prior = mismatch.clamp(0.7, 2.7).mul_(-3).add_((aim.shares[..., None, None] + 0.004).log())
    return Warped(look(sources.luma, mode, "border"), mismatch, prior, grids)


def blurriness(surface: Tensor, aim: Aim) -> Tensor:
    """How far between pixels each corner is sampled (T, 4, h, w), from 0 to 1. Interpolation loses detail there."""
    shift = torch.addcmul(aim.offsets[..., None, None], surface[:, :, None], -aim.steps[..., None, None])
    return shift.sub_(shift.round()).abs_().sum(2)


class UNet(nn.Module):
    """Planes in, planes out; it starts as the zero function."""

    def __init__(self, inputs: int, outputs: int, conditions: int, widths: tuple[int, ...]) -> None:
        super().__init__()
        fine, *coarse = widths
        self.enter, self.condition = nn.Linear(inputs, fine, bias=False), nn.Linear(conditions, fine)
        self.down = nn.ModuleList([nn.Conv2d(fine, coarse[0], 4, 2, 1), *(conv(*pair, 2) for pair in pairwise(coarse))])
        self.think = nn.ModuleList(conv(width, width) for width in coarse)
        self.up = nn.ModuleList(conv(coarser, finer) for finer, coarser in pairwise(coarse))
        self.merge = nn.ModuleList(conv(width, width) for width in coarse[:-1])
        self.last_up, self.last_merge = conv(coarse[0], fine), conv(fine, fine)
        self.leave = nn.Linear(fine, outputs, bias=False)
        nn.init.zeros_(self.leave.weight)

    def forward(self, planes: Tensor, conditions: Tensor) -> Tensor:
        """Planes (T, inputs, h, w) and conditions (T, n) -> (T, outputs, h, w)."""
        count, _, height, width = planes.shape
        # The first and last layers are matrix products, which change the memory layout at no extra cost.
        x = (planes.transpose(0, 1).flatten(1).T @ self.enter.weight.T).view(count, height, -1)
        x = x.add_(self.condition(conditions).repeat(1, width)[:, None]).relu_()
        x = first = x.view(count, height, width, -1).movedim(3, 1)
        skips = []
        for down, think in zip(self.down, self.think, strict=True):
            x = down(x).relu_()
            x = think(x).add_(x).relu_()
            skips.append(x)
        for up, merge, skip in zip(reversed(self.up), reversed(self.merge), reversed(skips[:-1]), strict=True):
            x = merge(enlarged(up(x), skip).add_(skip)).relu_()
        x = enlarged(self.last_up(x), first).add_(first).relu_()
        x = self.last_merge(x).add_(x).relu_()
        return (self.leave.weight @ x.movedim(1, 3).flatten(0, 2).T).view(-1, count, height, width).transpose(0, 1)


def slopes_and_curvature(image: Tensor) -> Tensor:
    """(T, 1, h, w) -> (T, 3, h, w). Adding these in small amounts shifts, sharpens or smooths the image."""
    padded = F.pad(image, (1, 1, 1, 1), mode="replicate")
    left, right = padded[..., 1:-1, :-2], padded[..., 1:-1, 2:]
    above, below = padded[..., :-2, 1:-1], padded[..., 2:, 1:-1]
    return torch.cat([right - left, below - above, (left + right + above + below).sub_(image, alpha=4)], 1)


class Renderer(nn.Module):
    def __init__(self, widths: tuple[int, ...] = (16, 32, 64, 64)) -> None:
        super().__init__()
        self.net = UNet(FEATURES, sum(OUTPUTS), 12, widths)

    def forward(self, main: Warped, rival: Warped, surfaces: Tensor, aim: Aim) -> tuple[Tensor, Tensor]:
        """The corners on both surfaces (T, 2, h, w) -> luma (T, h, w) and the eight pictures' weights (T, 8, h, w)."""
        conditions = torch.cat([aim.shares, aim.steps.flatten(1)], 1)
        # Only differences from a float32 mean pass through the network's number type, so 16-bit input stays 16-bit.
        dtype = self.net.condition(conditions).dtype
        prior_weights = main.prior.softmax(1)
        mean = (prior_weights * main.luma).sum(1, keepdim=True)
        rival_mean = (rival.prior.softmax(1) * rival.luma).sum(1, keepdim=True)
        main_spread, rival_spread, gap, texture = (
            part.to(dtype) for part in (main.luma - mean, rival.luma - rival_mean, rival_mean - mean, detail(mean))
        )
        contrasts = torch.cat([main_spread, rival_spread, gap, texture], 1).mul_(CONTRAST)
        others = (
            compress(surfaces[:, 1:] - surfaces[:, :1]),
            main.mismatch,
            rival.mismatch,
            prior_weights,
            blurriness(surfaces[:, :1], aim),
            mean,
        )
        features = torch.cat([compress(contrasts), *(part.to(dtype) for part in others)], 1)
        logits, signed, taps, residual = self.net(features, conditions).split(OUTPUTS, 1)

        prior = torch.cat([main.prior.to(dtype), rival.prior.to(dtype) - RIVAL_HANDICAP], 1)
        weights = prior.add(logits, alpha=2).softmax(1)
        deviations = torch.cat([main_spread, rival_spread + gap], 1)
        blended = mean + (weights.add(signed, alpha=0.3) * deviations).sum(1, keepdim=True)
        # Corrections scale with the corners' disagreement: where they all agree, the picture is left alone.
        doubt = local_mean(main_spread.abs().sum(1, keepdim=True).float())
        filtered = (taps * slopes_and_curvature(blended)).sum(1, keepdim=True)
        return (blended + doubt * (0.2 * filtered + 0.02 * residual) / (doubt + 0.004))[:, 0], weights
