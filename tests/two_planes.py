"""A light field worked out by slicing alone: a near square in front of a far wall."""

import cv2
import numpy as np

from lfsr_cli.lightfield import LightField

FAR, NEAR = -1, 1  # pixels between neighbouring views
SIZE = (96, 128)
SQUARE = np.s_[24:72, 68:116]
# Parts of each plane that every view sees, and a pixel (x, y) in each.
INSIDE = {FAR: np.s_[20:76, 10:48], NEAR: np.s_[34:62, 78:106]}
PIXEL = {FAR: (28, 48), NEAR: (92, 48)}


def two_planes(grid=(7, 7)) -> LightField:
    rng, margin = np.random.default_rng(0), 32
    shape = (SIZE[0] + 2 * margin, SIZE[1] + 2 * margin)

    def texture():
        octaves = [cv2.GaussianBlur(rng.normal(size=(*shape, 3)), (0, 0), sigma) * sigma for sigma in (1, 3, 8)]
        return (128 + 80 * sum(octaves)).clip(0, 255).astype(np.uint8)

    def seen(plane, disparity, row, column):
        top, left = margin + disparity * (row - grid[0] // 2), margin + disparity * (column - grid[1] // 2)
        return plane[top : top + SIZE[0], left : left + SIZE[1]]

    wall, square, mask = texture(), texture(), np.zeros((*shape, 1), bool)
    mask[margin:, margin:][SQUARE] = True
    views = np.empty((*grid, *SIZE, 3), np.uint8)
    for place in np.ndindex(grid):
        views[place] = np.where(seen(mask, NEAR, *place), seen(square, NEAR, *place), seen(wall, FAR, *place))
    return LightField.from_array(views)


def sharpness(image, plane) -> float:
    return float(cv2.Laplacian(image[INSIDE[plane]].astype(np.float32), -1).var())
