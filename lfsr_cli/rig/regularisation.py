"""Regularisation: the simplest cameras that explain the tracks. An estimate's noise would cost a perfect rig dearly."""

import numpy as np

from lfsr_cli.cameras import Cameras, lattice
from lfsr_cli.lightfield import Floats
from lfsr_cli.rig.layout import centred, steps_of

OUTLIER = 0.7  # pixels by which one view must leave an otherwise true rig to be moved back


def size_of(values: Floats) -> float:
    """The root mean square length of vectors (..., 2)."""
    return float(np.sqrt(2 * np.mean(values**2)))


def split(motions: Floats, positions: Floats) -> tuple[float, Floats]:
    """Motions (..., 2) of the views -> the disparity that best explains them, and what it leaves."""
    motions, positions = centred(motions), centred(np.where(np.isnan(motions), np.nan, positions))
    disparity = -(motions * positions).sum() / ((positions**2).sum() + 1e-12)
    return float(disparity), motions + disparity * positions


def with_offsets(positions: Floats, shifts: Floats, tolerance: float) -> tuple[Cameras, float]:
    """Cameras at `positions` whose median plane moves by `shifts`, and its disparity. Slight offsets are dropped."""
    disparity, offsets = split(shifts, positions)
    return Cameras(positions, offsets * (size_of(offsets) > tolerance)), disparity


def rectangle_near(positions: Floats) -> Floats:
    steps, _ = steps_of(positions)
    return lattice(positions.shape[:2]) * steps / steps.max()


def is_rectangle(cameras: Cameras) -> bool:
    return not cameras.offsets.any() and np.allclose(cameras.positions, rectangle_near(cameras.positions))


def simplest_cameras(measures: list[Floats], shifts: Floats, relief: float, tolerance: float) -> tuple[Cameras, float]:
    """A square grid, a rectangular one or the positions as measured, without offsets if that is possible.

    `measures` are estimates (rows, columns, 2) of the positions, best first. The first one makes `relief` pixels of
    parallax per unit. `shifts` are the median plane's, and `tolerance` the pixels that may go unexplained.
    """
    square = lattice(shifts.shape[:2])
    if not measures:
        return with_offsets(square, shifts, tolerance)
    steps, ideal = steps_of(measures[0])
    free = rectangle_near(measures[0]) + (centred(measures[0]) - ideal * steps) / steps.max()
    simpler = [square, *map(rectangle_near, measures[::-1])]
    fitting = [each for each in simpler if relief * size_of(split(measures[0], each)[1]) < tolerance] or [free]
    fits = [with_offsets(positions, shifts, tolerance) for positions in fitting]
    return next((fit for fit in fits if not fit[0].offsets.any()), fits[0])


def realign_outlier(
    cameras: Cameras, median_disparity: float, tolerance: float
) -> tuple[Cameras, float, Floats] | None:
    """If one view alone is off: `with_offsets` once it is moved back, and the moves (rows, columns, 2) that do it."""
    grid = cameras.positions.shape[:2]
    if grid[0] * grid[1] < 4 or size_of(cameras.offsets) == 0:
        return None
    leftovers = {}
    for place in np.ndindex(grid):
        others = cameras.offsets.copy()
        others[place] = np.nan
        leftovers[place] = split(others, cameras.positions)
    place = min(leftovers, key=lambda each: size_of(leftovers[each][1]))
    disparity, left = leftovers[place]
    kept = tuple(np.argwhere(np.any(lattice(grid) != place, -1))[0])
    unexplained = cameras.offsets + disparity * cameras.positions - left
    miss = unexplained[place] - unexplained[kept]
    if np.linalg.norm(miss) < max(OUTLIER, 6 * size_of(left)):
        return None
    moves = np.zeros_like(cameras.offsets)
    moves[place] = -miss
    shifts = left - (median_disparity + disparity) * cameras.positions
    return *with_offsets(cameras.positions, shifts, tolerance), moves
