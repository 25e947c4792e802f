"""Tell from its pixels whether an image is a MacPI or a mosaic, and of what grid.

Each axis is judged alone, on a sample of lines. In a MacPI the step between neighbouring pixels follows the same
course in every macro-pixel. In a mosaic the picture repeats, one view's width further on.
"""

from typing import NamedTuple

import numpy as np

from lfsr_cli.lightfield import Grid, Pixels

SAMPLED_LINES = 192
SMALLEST_VIEW = 12
LARGEST_SIDE = 65
PERIOD_PENALTY = 2.0  # on each phase's mean, in units of the Bayesian information criterion
LEAST_RIPPLE = 0.2  # of the step from one macro-pixel to the next; JPEG blocks stay below it
DEEPEST_REPEAT = 0.7  # a tile's difference from the next, over that of unrelated parts


class Packing(NamedTuple):
    layout: str  # macpi or mosaic
    grid: Grid


def detect_packing(image: Pixels) -> Packing | None:
    """The packing that both axes bear out, if any. The same grid along one axis only is a hint, with a side of 1."""
    lines = sample_lines(image.swapaxes(0, 1)), sample_lines(image)
    found = [
        Packing(layout, (count(lines[0]), count(lines[1])))
        for layout, count in (("macpi", macro_pixel_side), ("mosaic", tile_count))
    ]
    best = max(found, key=lambda packing: sum(side > 1 for side in packing.grid))
    return best if best.grid != (1, 1) else None


def sample_lines(image: Pixels) -> Pixels:
    """(lines, width) in grey. The lines are drawn at random, since even steps could all fall on dark views."""
    chosen = np.sort(np.random.default_rng(0).permutation(len(image))[:SAMPLED_LINES])
    return image[chosen].mean(axis=2, dtype=np.float32)


def step(lines: Pixels, lag: int) -> Pixels:
    """The mean difference between each column and the one `lag` further on."""
    return np.abs(lines[:, lag:] - lines[:, :-lag]).mean(axis=0)


def macro_pixel_side(lines: Pixels) -> int:
    width = lines.shape[1]
    if width < 2 * SMALLEST_VIEW:
        return 1
    steps = step(lines, 1)
    phases = np.arange(len(steps))
    # In logarithms, a busy part of the scene and a plain one show the same ripple.
    course = np.log(steps + 0.05 * steps.mean() + 1e-9)

    def folded(values: Pixels, period: int) -> Pixels:
        return np.bincount(phases % period, values) / np.bincount(phases % period)

    def cost(period: int) -> float:
        rest = course - folded(course, period)[phases % period]
        return len(rest) * np.log(rest.var() + 1e-9) + PERIOD_PENALTY * period * np.log(len(rest))

    period = min((side for side in range(1, width // 2 + 1) if width % side == 0), key=cost)
    if period > LARGEST_SIDE or width // period < max(period, SMALLEST_VIEW):
        return 1
    return period if np.ptp(folded(steps, period)) > LEAST_RIPPLE * step(lines, period).mean() else 1


def tile_count(lines: Pixels) -> int:
    width = lines.shape[1]
    for count in range(min(LARGEST_SIDE, width // SMALLEST_VIEW), 1, -1):
        tile, rest = divmod(width, count)
        if rest == 0:
            unrelated = min(step(lines, lag).mean() for lag in (tile * 2 // 3, tile * 4 // 3))
            if step(lines, tile).mean() < DEEPEST_REPEAT * unrelated:
                return count
    return 1
