"""The baseline with no network: OpenCV's DIS optical flow gives disparity, and the corners are warped and blended."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lfsr_cli.cameras import Cameras
from lfsr_cli.models.interface import Model, Rendering, corner_weights
from lfsr_cli.ops.optical_flow import optical_flow
from lfsr_cli.ops.tiling import Window
from lfsr_cli.ops.warp import along, parallax_grid, warp_and_blend

MORE_LOOKUPS_OUTSIDE = 3  # there the corners all lie on one side, so the errors of their blend do not cancel


class FlowCell(NamedTuple):
    corners: Tensor  # (4, H, W)
    disparity: Tensor  # (4, H, W)
    cameras: Cameras


def corner_disparities(corners: Tensor, cameras: Cameras) -> Tensor:
    """Corners (4, H, W) -> the disparity (4, H, W) that best explains each one's flow along its row and its column."""
    grey = (corners * 255).round().clamp(0, 255).byte().cpu().numpy()
    positions, offsets = (values.cpu().numpy()[:, ::-1] for values in cameras[:2])  # OpenCV's order is (x, y)
    disparity = np.zeros(grey.shape, np.float32)
    for corner in range(4):
        steps = {other: positions[other] - positions[corner] for other in (corner ^ 1, corner ^ 2)}
        baseline = sum(step @ step for step in steps.values())
        for other, step in steps.items():
            if step.any():
                flow = optical_flow(grey[corner], grey[other])
                disparity[corner] -= (flow @ step - (offsets[other] - offsets[corner]) @ step) / baseline
    return torch.from_numpy(disparity).to(corners.device)


def grids_towards_corners(state: FlowCell, disparity: Tensor, targets: Tensor, window: Window) -> Tensor:
    """The targets' disparity (T, h, w) -> where their pixels lie in each corner (T, 4, h, w, 2)."""
    steps, offsets, _ = state.cameras.seen_from(corner_weights(targets))
    height, width = state.corners.shape[1:]
    return parallax_grid(disparity[:, None], steps, offsets, window, (height, width))


def blend_weights(targets: Tensor) -> Tensor:
    """Targets (T, 2) -> (T, 4, 1, 1). Outside the cell they are its nearest point's: negative ones amplify errors."""
    return corner_weights(targets.clamp(0, 1))[..., None, None]


def looked_up(state: FlowCell, guess: Tensor, targets: Tensor, window: Window) -> Tensor:
    """The corners' disparity where a guess (T, h, w) at the targets' points to."""
    grids = grids_towards_corners(state, guess, targets, window)
    return warp_and_blend(state.disparity[:, None], grids, blend_weights(targets), "bilinear")[:, 0]


class Flow(Model):
    has_geometry = True
    extrapolates = True

    def prepare(self, corners: Tensor, cameras: Cameras) -> FlowCell:
        return FlowCell(corners, corner_disparities(corners, cameras), cameras)

    def render(self, state: FlowCell, targets: Tensor, window: Window) -> Rendering:
        weights = blend_weights(targets).expand(-1, -1, window.height, window.width)
        grids = grids_towards_corners(state, self.disparity_in(state, targets, window), targets, window)
        return Rendering(warp_and_blend(state.corners[:, None], grids, weights, "bicubic")[:, 0], along(grids, weights))

    def disparity_in(self, state: FlowCell, targets: Tensor, window: Window) -> Tensor:
        """A window of the targets' disparity (T, h, w): the corners' blend, looked up once more where it points."""
        guess = (blend_weights(targets) * window.crop(state.disparity)).sum(1)
        disparity = looked_up(state, guess, targets, window)
        outside = (targets != targets.clamp(0, 1)).any(1)[:, None, None]
        if not outside.is_cpu or outside.any():  # asking a GPU would stall it
            for _ in range(MORE_LOOKUPS_OUTSIDE):
                disparity = looked_up(state, disparity, targets, window).where(outside, disparity)
        return disparity

    def disparity_at(self, state: FlowCell, targets: Tensor) -> Tensor:
        """Targets (T, 2) -> their disparity (T, H, W)."""
        return self.disparity_in(state, targets, Window(0, 0, *state.corners.shape[1:]))
