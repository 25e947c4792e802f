"""Matching on enlarged views, in which a wire is wide enough to be seen."""

import torch.nn.functional as F
from torch import Tensor

from lfsr_cli.cameras import Cameras
from lfsr_cli.models.sweep.matcher import Matcher
from lfsr_cli.models.sweep.planes import Effort
from lfsr_cli.models.sweep.refiner import Refiner
from lfsr_cli.models.sweep.search import Estimate, checked_estimate, find_disparity

LARGEST_ZOOMED = 1_200_000  # pixels of a view; the cost grows with the cube of the zoom


def zoomed_disparity(
    matcher: Matcher, refiner: Refiner, corners: Tensor, cameras: Cameras, effort: Effort, zoom: float
) -> tuple[Estimate, Tensor]:
    """As `find_disparity` gives it, at the corners' own size. Their sides times `zoom` must be even."""
    scaled = F.interpolate(corners[None], scale_factor=zoom, mode="bicubic")[0]
    found, gains = find_disparity(matcher, refiner, scaled, cameras.scaled(zoom), effort, False)
    disparity, trust = (
        F.interpolate(maps[None], corners.shape[1:], mode="nearest-exact")[0] for maps in (found.disparity, found.trust)
    )
    return checked_estimate(disparity / zoom, trust, cameras), gains
