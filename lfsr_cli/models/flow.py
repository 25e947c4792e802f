"""The baseline with no network: OpenCV's DIS optical flow gives disparity, and the corners are warped and blended."""

from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from lfsr_cli.models.aim import Aim
from lfsr_cli.models.interface import Cameras, Model, Rendering, Window, corner_weights
from lfsr_cli.models.warp import follow, parallax_grid

SMALLEST_SIDE = 32  # DIS refuses, or reads past, images that are narrower than its coarsest patches


class Matched(NamedTuple):
    corners: Tensor  # (4, H, W)
    disparity: Tensor  # (4, H, W)
    cameras: Cameras


def corner_disparities(corners: Tensor, cameras: Cameras) -> Tensor:
    """Corners (4, H, W) -> the disparity (4, H, W) that best explains each one's flow along its row and its column."""
    height, width = corners.shape[1:]
    grey = (corners * 255).round().clamp(0, 255).byte().cpu().numpy()
    grey = np.pad(grey, ((0, 0), (0, max(SMALLEST_SIDE - height, 0)), (0, max(SMALLEST_SIDE - width, 0))), "edge")
    positions, offsets = (values.cpu().numpy()[:, ::-1] for values in cameras[:2])  # OpenCV's order is (x, y)
    dis = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    dis.setFinestScale(0)
    disparity = np.zeros((4, height, width), np.float32)
    for corner in range(4):
        steps = {other: positions[other] - positions[corner] for other in (corner ^ 1, corner ^ 2)}
        baseline = sum(step @ step for step in steps.values())
        for other, step in steps.items():
            if step.any():
                flow = dis.calc(grey[corner], grey[other], None)[:height, :width]  # type: ignore[call-overload]
                disparity[corner] -= (flow @ step - (offsets[other] - offsets[corner]) @ step) / baseline
    return torch.from_numpy(disparity).to(corners.device)


def grids_towards_corners(state: Matched, disparity: Tensor, targets: Tensor, window: Window) -> Tensor:
    """The targets' disparity (T, h, w) -> where their pixels lie in each corner (T, 4, h, w, 2)."""
    aim = Aim.at(targets, state.cameras)
    height, width = state.corners.shape[1:]
    return parallax_grid(disparity[:, None], aim.steps, aim.offsets, window, (height, width))


class Flow(Model):
    has_geometry = True

    def prepare(self, corners: Tensor, cameras: Cameras) -> Matched:
        return Matched(corners, corner_disparities(corners, cameras), cameras)

    def render(self, state: Matched, targets: Tensor, window: Window) -> Rendering:
        weights = corner_weights(targets)[..., None, None].expand(-1, -1, window.height, window.width)
        grids = grids_towards_corners(state, self.disparity_in(state, targets, window), targets, window)
        return Rendering(follow(state.corners[:, None], grids, weights, "bicubic")[:, 0], grids, weights)

    def disparity_in(self, state: Matched, targets: Tensor, window: Window) -> Tensor:
        """A window of the targets' disparity (T, h, w): the corners' blend, looked up once more where it points."""
        weights = corner_weights(targets)[..., None, None]
        guess = (weights * window.crop(state.disparity)).sum(1)
        grids = grids_towards_corners(state, guess, targets, window)
        return follow(state.disparity[:, None], grids, weights, "bilinear")[:, 0]

    def disparity_at(self, state: Matched, targets: Tensor) -> Tensor:
        """Targets (T, 2) -> their disparity (T, H, W)."""
        return self.disparity_in(state, targets, Window(0, 0, *state.corners.shape[1:]))
