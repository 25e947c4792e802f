"""Tells near from far in a matched pair by figure and ground: an outline belongs to the nearer surface.

Geometry cannot do that with two views, so a network of 25,000 weights judges tiles of the match. It is shown each tile
as it is and with depth reversed, and only the difference counts, so it cannot favour the order that was given. It runs
on numpy, since the rig is found before torch loads; `training.figure_ground` trains it.
"""

from collections.abc import Callable
from functools import cache
from itertools import product
from typing import Any

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from safetensors.numpy import load_file

from lfsr_cli.lightfield import Floats
from lfsr_cli.models.names import shipped_weights
from lfsr_cli.ops.remap import warp_by_disparity
from lfsr_cli.rig.stereo import RIGHTWARDS, Match

TILE, STRIDE = 48, 36
MOST_TILES = 24  # of a view
LAYERS = ((24, 4, 2), (24, 3, 1), (32, 3, 2), (32, 3, 1), (1, 1, 1))  # channels, kernel and stride
SIGNS = np.array([1, 1, 1, 1, 1, -1, -1, -1], np.float32)  # of the features, once a match is mirrored
JUMPS = 5  # the feature that holds them


def features(match: Match) -> Floats:
    """(H, W, 8), each within about ±1, for the case that the other view was shot from the right."""
    view, disparity = match.view, match.disparity
    fine = view - cv2.blur(view, (3, 3))
    contrast = np.sqrt(cv2.blur(fine * fine, (5, 5)) + 0.02**2)
    residual = view - warp_by_disparity(match.other, cv2.medianBlur(disparity, 5), RIGHTWARDS)
    residual -= cv2.blur(residual, (15, 15))
    slope = cv2.Sobel(view, cv2.CV_32F, 1, 0) / 8
    planes = [
        3 * (view - cv2.blur(view, (15, 15))),
        0.6 * fine / contrast,
        0.7 * residual / contrast,
        0.6 * np.log(contrast / 0.07),
        2 / (1 + 4 * disparity**2),  # a sensor's fixed pattern looks like a surface that does not move
        0.6 * (disparity - cv2.blur(disparity, (21, 21))),
        match.round_trip(),
        2 * cv2.blur(residual * slope, (3, 3)) / (cv2.blur(slope * slope, (3, 3)) + 0.02**2),
    ]
    stacked = cv2.merge(planes)
    return stacked / np.sqrt(1 + stacked * stacked)


def mirrored(tiles: Floats) -> Floats:
    """The features (..., H, W, 8) for the case that the other view was shot from the left."""
    return tiles[..., ::-1, :] * SIGNS


def log_odds(tiles: Any, mirror_images: Any, weights: dict[str, Any], convolve: Callable[..., Any]) -> Any:
    """Tiles (N, H, W, 8), as arrays or tensors -> (N,): that the other view was shot from the right."""

    def score(planes: Any) -> Any:
        for layer, (_, _, stride) in enumerate(LAYERS):
            planes = planes.clip(0) if layer else planes
            planes = convolve(planes, weights[f"{layer}.weight"], weights[f"{layer}.bias"], stride)
        return planes.sum((1, 2, 3)) / 8

    return score(tiles) - score(mirror_images)


def convolve(planes: Floats, kernel: Floats, bias: Floats, stride: int) -> Floats:
    """torch's `conv2d`, with the channels last."""
    windows = sliding_window_view(planes, kernel.shape[2:], (1, 2))[:, ::stride, ::stride]
    return np.tensordot(np.moveaxis(windows, 3, 5), kernel.transpose(2, 3, 1, 0), 3) + bias


@cache
def shipped() -> dict[str, Floats]:
    return {name: values.astype(np.float32) for name, values in load_file(shipped_weights("figure_ground")).items()}


def figure_votes(match: Match) -> Floats:
    """(N,): the log odds that the other view was shot from the right, of each of the least flat tiles."""
    shift = round(float(np.median(match.disparity[::4, ::4])))
    planes = features(match)[:, max(shift, 0) : min(shift, 0) or None]  # what both views have in their frames
    if min(planes.shape[:2]) < TILE:
        return np.zeros(0)
    starts = (np.linspace(0, side - TILE, 1 + round((side - TILE) / STRIDE)).astype(int) for side in planes.shape[:2])
    tiles = np.array([planes[top : top + TILE, left : left + TILE] for top, left in product(*starts)])
    tiles = tiles[np.argsort(np.abs(tiles[:, 8:-8, 8:-8, JUMPS]).sum((1, 2)))[-MOST_TILES:]]
    return log_odds(tiles, mirrored(tiles), shipped(), convolve)
