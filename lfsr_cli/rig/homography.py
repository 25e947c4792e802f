"""Homographies (3, 3), which warp a view into a common frame. They act on points as OpenCV has them: (x, y)."""

from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np

from lfsr_cli.lightfield import Floats, Pixels, Size
from lfsr_cli.ops.alpha import resampled

Box = tuple[int, int, int, int]  # top, left, height, width

GENERATORS = np.array(
    [
        [[0, 0, 1], [0, 0, 0], [0, 0, 0]],  # shifts
        [[0, 0, 0], [0, 0, 1], [0, 0, 0]],
        [[0, -1, 0], [1, 0, 0], [0, 0, 0]],  # roll
        [[1, 0, 0], [0, 1, 0], [0, 0, 0]],  # zoom
        [[0, 0, 0], [0, 0, 0], [1, 0, 0]],  # pan and tilt
        [[0, 0, 0], [0, 0, 0], [0, 1, 0]],
        [[1, 0, 0], [0, -1, 0], [0, 0, 0]],  # stretch and shear
        [[0, 1, 0], [1, 0, 0], [0, 0, 0]],
    ],
    float,
)


def to_xy(vectors: Floats) -> Floats:
    """Cameras' (y, x) -> points' (x, y)."""
    return vectors[..., ::-1]


def to_yx(vectors: Floats) -> Floats:
    return vectors[..., ::-1]


def project(warps: Floats, points: Floats) -> Floats:
    """Homographies (..., 3, 3) applied to points (..., N, 2)."""
    mapped = points @ np.swapaxes(warps[..., :2], -1, -2) + warps[..., None, :, 2]
    return mapped[..., :2] / mapped[..., 2:]


def step_of(amounts: Floats) -> Floats:
    """Amounts (..., freedom) of the generators -> homographies (..., 3, 3)."""
    return np.eye(3) + np.tensordot(amounts, GENERATORS[: amounts.shape[-1]], 1)


def translation(shifts: Floats) -> Floats:
    """Shifts (..., 2) -> homographies (..., 3, 3)."""
    return step_of(shifts)


def resizing(size: Size, new_size: Size) -> Floats:
    """From a picture's pixels to those of a scaled copy."""
    scale = to_xy(np.divide(new_size, size))
    return translation((scale - 1) / 2) @ np.diag([*scale, 1])


def in_pixels(warps: Floats, size: Sequence[int], scale: float = 1.0) -> Floats:
    """Homographies about the centre of a picture `scale` times this size -> those of this picture's own pixels."""
    to_centred = np.diag([scale, scale, 1]) @ translation(-(np.array(size[::-1]) - 1) / 2)
    return np.linalg.inv(to_centred) @ warps @ to_centred


def shared_box(warps: Floats, size: Size) -> Box:
    """A rectangle of the common frame that every warped view (V, 3, 3) covers; empty if there is none."""
    height, width = size
    corners = project(warps, np.array([[0, 0], [width - 1, 0], [0, height - 1], [width - 1, height - 1]], float))
    x, y = np.sort(corners[..., 0], 1), np.sort(corners[..., 1], 1)
    left, top = (int(np.ceil(values[:, 1].max() - 0.25)) for values in (x, y))
    right, bottom = (int(np.floor(values[:, 2].min() + 0.25)) for values in (x, y))
    return top, left, max(0, bottom - top + 1), max(0, right - left + 1)


def warp_view(view: Pixels, warp: Floats, box: Box | None = None, interpolation: int = cv2.INTER_LANCZOS4) -> Pixels:
    top, left, height, width = box or (0, 0, *view.shape[:2])
    if np.allclose(warp, np.eye(3), rtol=0, atol=1e-9):
        return view[top : top + height, left : left + width]
    into_box = translation(np.array([-left, -top], float)) @ warp
    move = partial(cv2.warpPerspective, M=into_box, dsize=(width, height), flags=interpolation)
    return resampled(view, partial(move, borderMode=cv2.BORDER_REPLICATE)).reshape(height, width, *view.shape[2:])
