"""Warp the corners to a target along two surfaces, and let a U-Net blend the eight pictures."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from lfsr_cli.models.interface import Rendering
from lfsr_cli.models.precision import active_type
from lfsr_cli.models.sweep.aim import AIM_NUMBERS, Aim
from lfsr_cli.models.sweep.matcher import CONTRAST
from lfsr_cli.models.sweep.resampler import Resampler
from lfsr_cli.models.sweep.unet import UNet
from lfsr_cli.ops.filters import compress, detail, local_mean, slopes_and_curvature
from lfsr_cli.ops.tiling import Window
from lfsr_cli.ops.warp import along, parallax_grid, sample

OUTSIDE = 4096.0  # the disparity of whatever lies beyond a view's border: it hides everything
RIVAL_HANDICAP = 3.0  # logits
RESAMPLING_DOUBT = 0.001  # corners that are blurred alike agree well, and still need sharpening
FEATURES = 32
WIDTHS = (16, 32, 64, 64)  # of the U-Net, from full resolution down
OUTPUTS = (8, 8, 3, 1, 2)  # blend logits, signed blend weights, filter taps, residual, shares of the ghost


class Sources(NamedTuple):
    """The corners of T cells, or of one cell expanded. The disparity may be at half the luma's scale."""

    luma: Tensor  # (T, 4, H, W)
    nearness: Tensor  # (T, 4, H, W): disparity less OUTSIDE, so that sampling's zero padding reads as OUTSIDE


def look(images: Tensor, grids: Tensor, mode: str, outside: str = "border") -> Tensor:
    """Images (T, 4, H, W) at grids (T, 4, h, w, 2) -> (T, 4, h, w)."""
    # One by one: flattening a cell that is expanded to T targets would copy its whole views for every tile.
    seen = [
        sample(cell[:, None], grid, mode, outside).transpose(0, 1) for cell, grid in zip(images, grids, strict=True)
    ]
    return seen[0] if len(seen) == 1 else torch.cat(seen)


def visibility(nearness: Tensor, surface: Tensor, grids: Tensor, aim: Aim) -> tuple[Tensor, Tensor]:
    """By how much each corner sees something nearer than a surface (T, 1, h, w), and prior logits for blending.

    A corner counts if it is close to the target and nothing hides the surface from it.
    """
    mismatch = look(nearness, grids, "nearest", "zeros").sub_(surface - OUTSIDE).clamp_(-4, 4)
    return mismatch, mismatch.clamp(0.7, 2.7).mul_(-3).add_((aim.shares[..., None, None] + 0.004).log())


def doubt_of(spread: Tensor) -> Tensor:
    """How much the warped corners (T, 4, h, w) differ around each pixel (T, 1, h, w)."""
    return local_mean(spread.abs().float().sum(1, keepdim=True))


def retouched(image: Tensor, correction: Tensor, doubt: Tensor, half_at: float = 0.004) -> Tensor:
    """A correction fades with the doubt: where all corners agree, the picture is left alone."""
    return torch.addcmul(image, correction.float(), doubt / (doubt + half_at))


def phases(surface: Tensor, aim: Aim) -> Tensor:
    """How far from a whole pixel each corner is sampled (T, 4, 2, h, w), from -0.5 to 0.5."""
    shift = torch.mul(surface[:, :, None], -aim.steps[..., None, None]).add_(aim.offsets[..., None, None])
    return shift.sub_(shift.round())


def ghost_of(corners: Tensor, mean: Tensor, aim: Aim) -> Tensor:
    """Evidence (T, 4, h, w) of what does not move with the scene, such as a plenoptic camera's fixed pattern.

    The first two planes are what the unwarped corners (T, 4, h, w) add to the warped `mean`: all of it, and its grain.
    """
    shares = aim.shares[..., None, None]
    unwarped = (shares * corners).sum(1, keepdim=True)
    gap, spread = unwarped - mean, (corners - unwarped).abs_().mul_(shares).sum(1, keepdim=True)
    return torch.cat([gap, gap - local_mean(gap), spread, local_mean(spread)], 1)


class Renderer(nn.Module):
    scale = 1  # of the disparity that it takes

    def __init__(self, levels: int) -> None:
        super().__init__()
        self.net = UNet(FEATURES, sum(OUTPUTS), AIM_NUMBERS, WIDTHS[:levels])
        self.resampler = Resampler(WIDTHS[1])

    def forward(self, sources: Sources, surfaces: Tensor, aim: Aim, window: Window) -> Rendering:
        """`surfaces` (T, 2, h, w) holds the targets' disparity and its rival."""
        size = sources.luma.shape[-2], sources.luma.shape[-1]
        main, rival = surfaces.split(1, 1)
        grids, rival_grids = (parallax_grid(surface, aim.steps, aim.offsets, window, size) for surface in (main, rival))
        warped, rival_warped = look(sources.luma, grids, "bicubic"), look(sources.luma, rival_grids, "bilinear")
        mismatch, prior = visibility(sources.nearness, main, grids, aim)
        rival_mismatch, rival_prior = visibility(sources.nearness, rival, rival_grids, aim)
        prior_weights = prior.softmax(1)
        mean = (prior_weights * warped).sum(1, keepdim=True)
        rival_mean = (rival_prior.softmax(1) * rival_warped).sum(1, keepdim=True)

        # Only differences from a float32 mean pass through the network's number type, so 16-bit input stays 16-bit.
        dtype = active_type(mean)
        phase, mismatch = phases(main, aim), mismatch.to(dtype)
        spread, rival_spread, gap, texture = (
            part.to(dtype) for part in (warped - mean, rival_warped - rival_mean, rival_mean - mean, detail(mean))
        )
        contrasts = compress(torch.cat([spread, rival_spread, gap, texture], 1).mul_(CONTRAST))
        others = compress(rival - main), mismatch, rival_mismatch, prior_weights, phase.abs().sum(2), mean
        unmoved = ghost_of(window.crop(sources.luma), mean, aim).to(dtype)
        features = torch.cat([contrasts, *(part.to(dtype) for part in others), compress(CONTRAST * unmoved)], 1)
        outputs, context = self.net(features, aim.numbers())
        logits, signed, taps, residual, ghost = outputs.split(OUTPUTS, 1)

        priors = torch.cat([prior.to(dtype), rival_prior.to(dtype) - RIVAL_HANDICAP], 1)
        weights = priors.add(logits, alpha=2).softmax(1)
        deviations = torch.cat([spread, rival_spread + gap], 1)
        blended = mean + (weights.add(signed, alpha=0.3) * deviations).sum(1, keepdim=True)
        correction = 0.2 * (taps * slopes_and_curvature(blended)).sum(1, keepdim=True) + 0.02 * residual
        correction += 0.3 * (ghost * unmoved[:, :2]).sum(1, keepdim=True)
        in_sight = (1.7 - mismatch.abs()).clamp_(0, 1)
        restored = self.resampler(in_sight.mul_(spread).add_(texture), phase[..., ::2, ::2], context, aim)
        doubt = doubt_of(spread)
        luma = retouched(retouched(blended, correction, doubt), restored, doubt, RESAMPLING_DOUBT)
        return Rendering(luma[:, 0], along(grids, weights[:, :4] + weights[:, 4:]))
