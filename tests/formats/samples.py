"""A small scene, and ways of saving it that share no code with lfsr."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np


def texture(rng, size, blur):
    noise = cv2.GaussianBlur(rng.random((*size, 3), np.float32), (0, 0), blur)
    return (0.5 + 0.15 * (noise - noise.mean()) / noise.std()).clip(0, 1)


@cache
def scene(grid=(3, 5), size=(34, 46), seed=0, dtype=np.uint8, step=0.7, wall_share=-0.5):
    """A square in front of a wall, as (rows, columns, H, W, 3). It moves by `step` pixels from view to view."""
    rng = np.random.default_rng(seed)
    wall, front = texture(rng, size, 1.5), texture(rng, size, 1.5)
    square = np.zeros((*size, 3), np.float32)
    square[size[0] // 3 : 2 * size[0] // 3, size[1] // 3 : 2 * size[1] // 3] = 1

    def seen(image, row, column, disparity):
        move = np.float32([[1, 0, -disparity * (column - grid[1] // 2)], [0, 1, -disparity * (row - grid[0] // 2)]])
        return cv2.warpAffine(image, move, size[::-1], borderMode=cv2.BORDER_REFLECT)

    views = np.empty((*grid, *size, 3), dtype)
    for place in np.ndindex(grid):
        cover = seen(square, *place, step)
        view = cover * seen(front, *place, step) + (1 - cover) * seen(wall, *place, step * wall_share)
        views[place] = view if dtype == np.float32 else np.rint(view * np.iinfo(dtype).max)
    views.flags.writeable = False
    return views


def save(path: Path, pixels) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    order = {1: [0], 3: [2, 1, 0], 4: [2, 1, 0, 3]}[pixels.shape[2]]
    path.write_bytes(cv2.imencode(path.suffix.lower(), np.ascontiguousarray(pixels[..., order]))[1].tobytes())
    return path


def save_views(folder: Path, views, name="view_{r:02}_{c:02}.png") -> Path:
    """`name` is a function of (row, column, count), or a template of r, c and n."""
    for count, (row, column) in enumerate(np.ndindex(views.shape[:2])):
        named = name(row, column, count) if callable(name) else name.format(r=row, c=column, n=count)
        save(folder / named, views[row, column])
    return folder


def macro_pixels(views):
    rows, columns, height, width, channels = views.shape
    image = np.empty((height * rows, width * columns, channels), views.dtype)
    for row, column in np.ndindex(rows, columns):
        image[row::rows, column::columns] = views[row, column]
    return image


def mosaic(views):
    return np.vstack([np.hstack(list(row)) for row in views])


def dithered(view):
    """Six levels a channel, by a 4×4 ordered dither."""
    order = np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]])
    y, x = np.indices(view.shape[:2]) % 4
    return np.uint8(view / 51 + (order[y, x, None] + 0.5) / 16) * np.uint8(51)


def lytro(views):
    """Dark outside a round aperture, with the weight as a fourth channel."""
    row, column = np.indices(views.shape[:2]) - views.shape[0] // 2
    weight = ((6.2 - np.hypot(row, column)) / 1.5).clip(0, 1)[..., None, None, None]
    confidence = np.broadcast_to(weight * np.iinfo(views.dtype).max, (*views.shape[:4], 1))
    return np.concatenate([views * weight, confidence], axis=4).astype(views.dtype)


def snapshot(folder: Path) -> dict:
    """Everything under a folder, hidden or not, with its contents."""
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}
