"""Tell from its pixels whether an image is a MacPI or a mosaic, and of what grid.

Each axis is judged alone, on a sample of lines. In a MacPI the step between neighbouring pixels follows the same
course in every macro-pixel. In a mosaic the picture repeats, one view's width further on.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from lfsr_cli.lightfield import Grid, Pixels, colours_of
from lfsr_cli.ops.alpha import premultiplied

SAMPLED_LINES = 192
SMALLEST_VIEW = 12
LARGEST_SIDE = 65
PERIOD_PENALTY = 2.0  # on each phase's mean, in units of the Bayesian information criterion
LEAST_RIPPLE = 0.15  # of the difference between one macro-pixel and the next
FAINT_RIPPLE = 0.04
LEAST_RIPPLE_IN_BLOCKS = 0.45  # for the periods that a sensor or a lossy codec gives to any picture
SENSOR_BLOCK, CODEC_BLOCK = 2, 16
MOST = 0.6  # of the ripple's variance; half the true period explains under 0.5
OWN_VIEW = 0.95  # the difference from the same view's next pixel, over that from the pixels beside it
DEEPEST_REPEAT = 0.7  # a tile's difference from the next, over that of unrelated parts


class Packing(NamedTuple):
    layout: str  # macpi or mosaic
    grid: Grid


def detect_packing(image: Pixels, lossy: bool) -> Packing | None:
    """The packing that the pixels bear out, if any. With a side of 1, only one axis does, and it is a mere hint."""
    lines = sample_lines(image.swapaxes(0, 1)), sample_lines(image)
    block = CODEC_BLOCK if lossy else SENSOR_BLOCK
    sides = [macro_pixel_side(axis, block, LEAST_RIPPLE) for axis in lines]
    if min(sides) == 1 < max(sides):  # once one axis shows macro-pixels, a faint ripple will do for the other
        sides[sides.index(1)] = macro_pixel_side(lines[sides.index(1)], block, FAINT_RIPPLE)
    found = Packing("macpi", (sides[0], sides[1])), Packing("mosaic", (tile_count(lines[0]), tile_count(lines[1])))
    best = max(found, key=lambda packing: sum(side > 1 for side in packing.grid))
    return best if best.grid != (1, 1) else None


def sample_lines(image: Pixels) -> Pixels:
    """(lines, width) in grey. The lines are drawn at random, since even steps could all fall on dark views."""
    chosen = np.sort(np.random.default_rng(0).permutation(len(image))[:SAMPLED_LINES])
    return grey_of(image[chosen])


def grey_of(pixels: Pixels) -> Pixels:
    """(H, W) from 0 to 1. A last channel scales it, whether it is alpha or a Lytro's weight."""
    unit = premultiplied(pixels)
    return unit[..., : colours_of(unit.shape[2])].mean(axis=2)


def step(lines: Pixels, lag: int) -> Pixels:
    """The mean difference between each column and the one `lag` further on."""
    return np.abs(lines[:, lag:] - lines[:, :-lag]).mean(axis=0)


def kinks(lines: Pixels) -> Pixels:
    """How far each step departs from those either side. It shows a macro-pixel's end when only the sign changes."""
    return np.pad(np.abs(np.diff(lines, 3, axis=1)).mean(axis=0) / 4, 1, mode="mean")


def folded(values: Pixels, period: int) -> Pixels:
    """The mean at each place in the period."""
    phases = np.arange(len(values)) % period
    return np.bincount(phases, values) / np.bincount(phases)


def macro_pixel_side(lines: Pixels, block: int, least_ripple: float) -> int:
    width = lines.shape[1]
    if width < 2 * SMALLEST_VIEW:
        return 1
    difference = cache(lambda lag: step(lines, lag).mean())
    periods = [period for period in range(1, width // 2 + 1) if width % period == 0]
    possible = [side for side in periods[1:] if side <= LARGEST_SIDE and width // side >= max(side, SMALLEST_VIEW)]
    found = {1}
    for steps in (step(lines, 1), kinks(lines)):
        period = ripple_period(steps, periods, difference)
        found.add(period)
        course = folded(steps, period)
        least = LEAST_RIPPLE_IN_BLOCKS if block % period == 0 else least_ripple
        if period in possible and np.ptp(course) > least * difference(period):
            # The step out of a macro-pixel is its largest or, between dark views, its smallest.
            aligned = min(course.max() - course[-1], course[-1] - course.min()) <= np.ptp(course) / 4
            return period if aligned else 1
    # With wide parallax every step is large, but a pixel is still like the next one of its own view.
    for side in possible:
        nearer = difference(side) < OWN_VIEW * min(difference(side - 1), difference(side + 1))
        if nearer and {*found, ripple_period(step(lines, side), periods, difference)} <= {1, side}:
            return side
    return 1


def ripple_period(steps: Pixels, periods: list[int], difference: Callable[[int], float]) -> int:
    """The period that best explains the steps between neighbouring columns; 1 if none does."""
    # In logarithms, a busy part of the scene and a plain one show the same ripple.
    course = np.log(steps + 0.05 * steps.mean() + 1e-9)

    def cost(period: int) -> float:
        rest = course - np.resize(folded(course, period), len(course))
        return len(rest) * np.log(rest.var() + 1e-9) + PERIOD_PENALTY * period * np.log(len(rest))

    best = min(periods, key=cost)
    # A faint pattern of the sensor or of JPEG makes a multiple of the true period fit a little better.
    for period in periods[1 : periods.index(best)]:
        explains_most = folded(course, period).var() > MOST * folded(course, best).var()
        if best % period == 0 and explains_most and difference(period) < difference(best):
            return period
    return best


def tile_count(lines: Pixels) -> int:
    width = lines.shape[1]
    repeats = {}
    for count in range(2, min(LARGEST_SIDE, width // SMALLEST_VIEW) + 1):
        tile, rest = divmod(width, count)
        if rest == 0:
            unrelated = min(step(lines, lag).mean() for lag in (tile * 2 // 3, tile * 4 // 3))
            if (difference := step(lines, tile).mean()) < DEEPEST_REPEAT * unrelated:
                repeats[count] = difference
    closest = min(repeats, key=repeats.__getitem__, default=1)
    return max((count for count in repeats if count % closest == 0), default=1)
