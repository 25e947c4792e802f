"""The renderer of `--quality fast`: one surface, with geometry and network at half resolution."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lfsr_cli.models.interface import Rendering
from lfsr_cli.models.precision import active_type
from lfsr_cli.models.sweep.aim import AIM_NUMBERS, Aim
from lfsr_cli.models.sweep.geometry import doubled_disparity
from lfsr_cli.models.sweep.matcher import CONTRAST
from lfsr_cli.models.sweep.renderer import Sources, doubt_of, look, retouched, visibility
from lfsr_cli.models.sweep.unet import UNet
from lfsr_cli.ops.filters import compress, detail
from lfsr_cli.ops.tiling import Window
from lfsr_cli.ops.warp import along, parallax_grid

FEATURES = 4 * 5 + 9
WIDTHS = (16, 32, 32)
OUTPUTS = 4 * 5  # for each of a block's pixels, a change to each corner's weight and an amount of sharpening


class QuickRenderer(nn.Module):
    scale = 2

    def __init__(self, levels: int) -> None:
        super().__init__()
        self.net = UNet(FEATURES, OUTPUTS, AIM_NUMBERS, WIDTHS[:levels])

    def forward(self, sources: Sources, surfaces: Tensor, aim: Aim, window: Window) -> Rendering:
        """`surfaces` (T, 1, h/2, w/2) is the targets' disparity at half scale."""
        height, width = sources.luma.shape[-2:]
        coarse = parallax_grid(surfaces, aim.steps, aim.offsets / 2, window.shrunk(2), (height // 2, width // 2))
        mismatch, prior = visibility(sources.nearness, surfaces, coarse, aim)
        coarse_weights = prior.softmax(1)
        weights = F.interpolate(coarse_weights, scale_factor=2)
        surface = doubled_disparity(surfaces[:, 0])[:, None]
        grids = parallax_grid(surface, aim.steps, aim.offsets, window, (height, width))
        warped = look(sources.luma, grids, "bicubic")
        mean = (weights * warped).sum(1, keepdim=True)

        dtype = active_type(mean)
        spread, texture = warped.sub_(mean).to(dtype), detail(mean).to(dtype)
        contrasts = torch.cat([spread, texture], 1)
        others = mismatch, coarse_weights, compress(detail(surfaces))
        features = [F.pixel_unshuffle(compress(CONTRAST * contrasts), 2), *(part.to(dtype) for part in others)]
        amounts = F.pixel_shuffle(self.net(torch.cat(features, 1), aim.numbers())[0].contiguous(), 2)
        correction = (amounts * contrasts).sum(1, keepdim=True)
        return Rendering(retouched(mean, correction, doubt_of(spread))[:, 0], along(grids, weights))
