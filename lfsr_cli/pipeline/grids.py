"""Which grids can be made from which. Each cell between neighbouring input views is cut into equal steps.

A margin is so many more steps past the inputs, at both ends of each axis that has parallax. It counts within the grid.
"""

from itertools import product
from math import prod

import numpy as np
from numpy.typing import NDArray

from lfsr_cli.cameras import line_viewpoints
from lfsr_cli.errors import LfsrError
from lfsr_cli.formats.limits import MAX_VIEWS
from lfsr_cli.lightfield import Grid, LightField, as_flag, as_task, as_text

DENSE_SIDE = 7
PAPERS_GRID = (DENSE_SIDE, DENSE_SIDE)


def is_dense(grid: Grid) -> bool:
    return min(grid) >= DENSE_SIDE


def default_grid(inputs: Grid, margin: int = 0) -> Grid:
    """The smallest grid that holds the inputs and has at least 7 views along each axis with parallax."""
    return _finer(inputs[0], DENSE_SIDE, margin), _finer(inputs[1], DENSE_SIDE, margin)


def holds(views: Grid, inputs: Grid, margin: int = 0) -> bool:
    """Whether evenly spread inputs all fall on views."""
    return all(_finer(given, asked, margin) == asked for given, asked in zip(inputs, views, strict=True))


def check_holds(views: Grid, inputs: Grid, name: str, margin: int = 0, other_way: str = "") -> None:
    if holds(views, inputs, margin):
        return
    above = _finer(inputs[0], views[0], margin), _finer(inputs[1], views[1], margin)
    below = _coarser(inputs[0], views[0], margin), _coarser(inputs[1], views[1], margin)
    useful = [grid for grid in dict.fromkeys([below, above]) if grid != inputs and prod(grid) <= MAX_VIEWS]
    nearest = " or ".join(map(as_flag, useful or [doubled(inputs)]))
    raise LfsrError(
        f"a grid of {as_task(views, margin)} does not contain the positions of {name}'s {as_text(inputs)} "
        f"views. Use --views {nearest}{', or a smaller --margin' * bool(margin)}{other_way}."
    )


def corner_grid(views: Grid) -> Grid:
    """2×2, or the two ends of a line."""
    return min(views[0], 2), min(views[1], 2)


def doubled(grid: Grid) -> Grid:
    """The grid with one more view between each two neighbours."""
    return 2 * grid[0] - 1, 2 * grid[1] - 1


def widened(grid: Grid, margin: int) -> Grid:
    """The grid with its margin added."""
    return _finer(grid[0], 1, margin), _finer(grid[1], 1, margin)


def spread(count: int, length: int, margin: int = 0) -> range:
    """The indices of `count` evenly spread views among `length`, which holds them."""
    return range(margin, length - margin, (length - 2 * margin - 1) // (count - 1)) if count > 1 else range(1)


def input_places(inputs: Grid, views: Grid, margin: int = 0) -> list[Grid]:
    """Where evenly spread inputs stand among the views."""
    return list(product(spread(inputs[0], views[0], margin), spread(inputs[1], views[1], margin)))


def viewpoints_of(grid: Grid, margin: int = 0) -> NDArray[np.float64]:
    """Every view's (y, x), row by row. The inputs span 0 to 1."""
    return np.array(list(product(*(line_viewpoints(side, margin) for side in grid))))


def thinned(field: LightField, grid: Grid, margin: int = 0) -> LightField:
    """Evenly spread views, which reach to the margin."""
    return field.select(spread(grid[0], field.grid[0], margin), spread(grid[1], field.grid[1], margin))


def _finer(given: int, least: int, margin: int) -> int:
    """The fewest views along an axis, from `least` up, that hold those given. One view has no parallax to fill."""
    return 1 if given == 1 else max(given + 2 * margin, least + (1 + 2 * margin - least) % (given - 1))


def _coarser(given: int, most: int, margin: int) -> int:
    return 1 if given == 1 else max(given + 2 * margin, most - (most - 2 * margin - 1) % (given - 1))
