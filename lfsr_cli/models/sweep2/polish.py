"""Sub-pixel disparity from the pixels themselves: planes lie a whole pixel apart, and clean views allow far better."""

import torch
from torch import Tensor

from lfsr_cli.models.sweep2.projection import Part, Projection, sample_others
from lfsr_cli.ops.filters import local_mean, slopes_and_curvature, wide_mean

LARGEST_STEP = 0.4
DAMPING = 20.0  # times the residual's energy, so that noisy or occluded matches stay as the matcher found them
SAMPLING = "bilinear"  # a cubic as torch and OpenCV have it is up to 0.05 px out of place
TINY = 1e-9


def polished(luma: Tensor, disparities: Tensor, projection: Projection, steps: int, part: Part) -> Tensor:
    """A part of the views' disparity (V, B, H, W), after damped Gauss-Newton steps against their nearest two others."""
    projection = Projection(projection.signs[:2], projection.steps[:, :2], projection.origins[:, :2])
    reference, disparity = part.crop(luma)[:, None], part.crop(disparities)
    across, down, _ = slopes_and_curvature(reference.flatten(0, 2)[:, None]).unbind(1)
    step_y, step_x = projection.steps[part.views, ..., None, None].mul(0.5).unbind(3)
    slopes = (down.view_as(reference) * step_y).addcmul_(across.view_as(reference), step_x)
    for _ in range(steps):
        y, x = projection.places(part, disparity[:, :, None])
        residual = sample_others(luma[..., None], part, y, x, SAMPLING)[0, :, :, :, 0].sub_(reference)
        weighted = slopes / local_mean(residual.square()).add_(TINY)
        pull, stiffness = wide_mean(torch.stack([(weighted * residual).sum(1), (weighted * slopes).sum(1)]))
        disparity = disparity + pull.div_(stiffness + DAMPING).clamp_(-LARGEST_STEP, LARGEST_STEP)
    return disparity
