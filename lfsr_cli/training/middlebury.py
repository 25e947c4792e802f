"""Real stereo pairs to learn from: Middlebury's 2005 and 2006 scenes, each a row of seven views, at half size."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from lfsr_cli.errors import LfsrError
from lfsr_cli.formats.images import decode_image
from lfsr_cli.lightfield import Size
from lfsr_cli.scenes.sensor import as_luma
from lfsr_cli.scenes.shots import LEVEL_PAIR, Shot, grey_and_chroma
from lfsr_cli.scenes.textures import Floats, log_uniform

CREDIT = "Middlebury 2005 and 2006 stereo scenes (Scharstein and Pal, 2007; Hirschmüller and Scharstein, 2007)"
LEFT, RIGHT, VIEWS = 1, 5, 7
FILES = *(f"view{index}.png" for index in range(VIEWS)), f"disp{LEFT}.png", f"disp{RIGHT}.png"
LEVELS_PER_PIXEL = 2  # in a disparity file, where 0 is unknown


def find_rows(folder: Path) -> list[Path]:
    """The scenes in a folder."""
    rows = sorted(path.parent for path in folder.glob(f"*/{FILES[0]}"))
    if not rows or not all((row / name).is_file() for row in rows for name in FILES):
        raise LfsrError(
            f"{folder} does not hold Middlebury scenes. Give a folder of folders, each with {', '.join(FILES)}."
        )
    return rows


@cache
def read_row(folder: Path) -> tuple[Floats, Floats]:
    """Its 8-bit views (7, H, W, 3), and the disparity (2, H, W) of the pair among them."""
    images = [decode_image(folder / name) for name in FILES]
    levels = np.stack([image[..., 0] for image in images[VIEWS:]]).astype(np.float32)
    return np.stack(images[:VIEWS]), np.where(levels > 0, levels / LEVELS_PER_PIXEL, np.nan)


def real_shot(rng: Generator, folder: Path, size: Size) -> Shot:
    """A crop at any scale, in other colours, from cameras that are turned in to keep it in sight."""
    views, disparity = read_row(folder)
    whole, baseline = views.shape[1:3], RIGHT - LEFT
    scale = max(1 if rng.random() < 0.3 else log_uniform(rng, 0.4, 0.9), size[0] / whole[0], size[1] / whole[1])
    height, width = (round(side / scale) for side in size)
    top, left = rng.integers(whole[0] - height + 1), rng.integers(whole[1] - width + 1)
    far, near = np.percentile(
        np.nan_to_num(disparity[0, top : top + height, left : left + width], nan=float(np.nanmean(disparity))), [1, 99]
    )
    toe_in = (far + near) / 2 / baseline * rng.uniform(0.3 if near * scale < size[1] / 4 else 0.8, 1.1)
    toe_in = min(round(toe_in), (whole[1] - width) // (VIEWS - 1))  # pixels from one view to the next
    left = np.clip(left, (VIEWS - 1 - LEFT) * toe_in, whole[1] - width - LEFT * toe_in)

    def crop(image: Floats, index: int, interpolation: int) -> Floats:
        start = left - (index - LEFT) * toe_in
        pixels = image[top : top + height, start : start + width].astype(np.float32)
        return cv2.resize(pixels, size[::-1], interpolation=interpolation)

    order = np.array([LEFT, RIGHT, 2, 3, 4, rng.choice([0, 6])])
    rgb = np.stack([crop(views[index], index, cv2.INTER_AREA) for index in order])[..., rng.permutation(3)] / 255
    rgb = np.clip(rgb ** log_uniform(rng, 0.7, 1.3) * rng.uniform(0.8, 1.2, 3).astype(np.float32), 0, 1)
    shifts = np.stack([crop(disparity[side], order[side], cv2.INTER_NEAREST_EXACT) for side in range(2)])
    if rng.random() < 0.5:
        rgb, shifts = rgb[:, ::-1], shifts[:, ::-1]
    grey, chroma = grey_and_chroma(rng, rgb)
    pair = np.concatenate([as_luma(grey[:2, None]), chroma[:2]], 1)
    targets = np.outer((order[2:] - LEFT) / baseline, (0, 1))
    return Shot.of(pair, (shifts - baseline * toe_in) * size[1] / width, LEVEL_PAIR, targets, as_luma(grey[2:]))
