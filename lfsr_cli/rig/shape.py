"""The simplest rig that explains a survey. An estimate's own noise would cost a perfect rig more than it gains."""

from typing import NamedTuple

import numpy as np

from lfsr_cli.rig.layout import centred, lattice, steps_of
from lfsr_cli.rig.tracking import Floats

KNOCK = 0.7  # pixels by which one view must leave an otherwise true rig to be moved back


class Shape(NamedTuple):
    """A point of disparity D appears moved by  offsets - D * positions,  in (x, y) pixels of the grey views."""

    positions: Floats  # (rows, columns, 2), a step being about 1
    offsets: Floats  # (rows, columns, 2)
    median_disparity: float  # per step

    @classmethod
    def ideal(cls, grid: tuple[int, int]) -> "Shape":
        return cls(lattice(grid), np.zeros((*grid, 2)), 0.0)

    def reversed(self) -> "Shape":
        """The same pictures explained with near and far exchanged."""
        return Shape(
            self.positions[-1, -1] - self.positions[::-1, ::-1], self.offsets[::-1, ::-1], -self.median_disparity
        )

    @property
    def is_rectangle(self) -> bool:
        return not self.offsets.any() and np.allclose(self.positions, rectangle_near(self.positions))


def size_of(values: Floats) -> float:
    """The root mean square length of vectors (..., 2)."""
    return float(np.sqrt(2 * np.mean(values**2)))


def split(motions: Floats, positions: Floats) -> tuple[float, Floats]:
    """Motions (..., 2) of the views -> the disparity that best explains them, and what it leaves."""
    motions, positions = centred(motions), centred(np.where(np.isnan(motions), np.nan, positions))
    disparity = -(motions * positions).sum() / ((positions**2).sum() + 1e-12)
    return float(disparity), motions + disparity * positions


def with_offsets(positions: Floats, shifts: Floats, tolerance: float) -> Shape:
    """The rig whose median plane moves by `shifts`, as `positions` (rows, columns, 2). Slight offsets are dropped."""
    disparity, offsets = split(shifts, positions)
    return Shape(positions, offsets * (size_of(offsets) > tolerance), disparity)


def rectangle_near(positions: Floats) -> Floats:
    steps, _ = steps_of(positions)
    return lattice(positions.shape[:2]) * steps / steps.max()


def simplest_shape(measures: list[Floats], shifts: Floats, relief: float, tolerance: float) -> Shape:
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
    shapes = [with_offsets(positions, shifts, tolerance) for positions in fitting]
    return next((shape for shape in shapes if not shape.offsets.any()), shapes[0])


def undo_knock(shape: Shape, tolerance: float) -> tuple[Shape, Floats] | None:
    """If one view alone is off: the rig with that view moved back, and the moves (rows, columns, 2) that do it."""
    grid = shape.positions.shape[:2]
    if grid[0] * grid[1] < 4 or size_of(shape.offsets) == 0:
        return None
    leftovers = {}
    for place in np.ndindex(grid):
        others = shape.offsets.copy()
        others[place] = np.nan
        leftovers[place] = split(others, shape.positions)
    place = min(leftovers, key=lambda each: size_of(leftovers[each][1]))
    disparity, left = leftovers[place]
    kept = tuple(np.argwhere(np.any(lattice(grid) != place[::-1], -1))[0])
    unexplained = shape.offsets + disparity * shape.positions - left
    knock = unexplained[place] - unexplained[kept]
    if np.linalg.norm(knock) < max(KNOCK, 6 * size_of(left)):
        return None
    moves = np.zeros_like(shape.offsets)
    moves[place] = -knock
    shifts = left - (shape.median_disparity + disparity) * shape.positions
    return with_offsets(shape.positions, shifts, tolerance), moves
