"""A flat, textured wall: the one scene whose every view is known exactly."""

from pathlib import Path

import cv2
import numpy as np

from lfsr_cli.lightfield import LightField
from lfsr_cli.rig import Rig


def wall(grid=(7, 7), size=(59, 67), step=1, channels=3, dtype=np.uint8, seed=0) -> np.ndarray:
    """(rows, columns, H, W, C) views of a wall that moves `step` whole pixels from each view to the next."""
    height, width = (side + step * count for side, count in zip(size, grid, strict=True))
    noise = np.random.default_rng(seed).random((height, width, channels), np.float32)
    texture = cv2.GaussianBlur(noise, (0, 0), 1.5).reshape(noise.shape)
    texture = 0.1 + 0.8 * (texture - texture.min()) / np.ptp(texture)
    if dtype != np.float32:
        texture = np.rint(texture * np.iinfo(dtype).max).astype(dtype)
    return np.array(
        [[texture[r * step :, c * step :][: size[0], : size[1]] for c in range(grid[1])] for r in range(grid[0])]
    )


def square_rig(views: np.ndarray) -> Rig:
    return Rig.ideal(LightField.from_array(views, grid=views.shape[:2]))


def save_views(views: np.ndarray, folder: Path) -> Path:
    folder.mkdir(parents=True)
    for row, column in np.ndindex(views.shape[:2]):
        assert cv2.imwrite(str(folder / f"view_{row:02}_{column:02}.png"), views[row, column, ..., ::-1])
    return folder


def load_views(folder: Path, grid) -> np.ndarray:
    def view(row, column):
        return np.atleast_3d(cv2.imread(str(folder / f"view_{row:02}_{column:02}.png"), cv2.IMREAD_UNCHANGED))

    return np.array([[view(row, column)[..., ::-1] for column in range(grid[1])] for row in range(grid[0])])
