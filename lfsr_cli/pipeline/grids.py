"""Which grids can be made from which. Each cell between neighbouring input views is cut into equal steps."""

from itertools import product
from math import prod

import numpy as np
from numpy.typing import NDArray

from lfsr_cli.cameras import lattice
from lfsr_cli.errors import LfsrError
from lfsr_cli.formats.limits import MAX_VIEWS
from lfsr_cli.lightfield import Grid, LightField, as_flag, as_text

DENSE_SIDE = 7
PAPERS_GRID = (DENSE_SIDE, DENSE_SIDE)


def is_dense(grid: Grid) -> bool:
    return min(grid) >= DENSE_SIDE


def default_grid(inputs: Grid) -> Grid:
    """The smallest grid that holds the inputs and has at least 7 views along each axis with parallax."""
    return _finer(inputs[0], DENSE_SIDE), _finer(inputs[1], DENSE_SIDE)


def holds(views: Grid, inputs: Grid) -> bool:
    """Whether evenly spread inputs all fall on views."""
    return all(_finer(given, asked) == asked for given, asked in zip(inputs, views, strict=True))


def check_holds(views: Grid, inputs: Grid, name: str, other_way: str = "") -> None:
    if holds(views, inputs):
        return
    above = _finer(inputs[0], views[0]), _finer(inputs[1], views[1])
    below = _coarser(inputs[0], views[0]), _coarser(inputs[1], views[1])
    useful = [grid for grid in dict.fromkeys([below, above]) if grid != inputs and prod(grid) <= MAX_VIEWS]
    nearest = " or ".join(map(as_flag, useful or [doubled(inputs)]))
    raise LfsrError(
        f"a {as_text(views)} grid does not contain the positions of {name}'s {as_text(inputs)} views. "
        f"Use --views {nearest}{other_way}."
    )


def doubled(grid: Grid) -> Grid:
    """The grid with one more view between each two neighbours."""
    return 2 * grid[0] - 1, 2 * grid[1] - 1


def spread(count: int, length: int) -> range:
    """The indices of `count` evenly spread views among `length`, which holds them."""
    return range(0, length, (length - 1) // (count - 1) if count > 1 else length)


def input_places(inputs: Grid, views: Grid) -> list[Grid]:
    """Where evenly spread inputs stand among the views."""
    return list(product(spread(inputs[0], views[0]), spread(inputs[1], views[1])))


def viewpoints_of(grid: Grid) -> NDArray[np.float64]:
    """Every view's (y, x) from 0 to 1, row by row."""
    return lattice(grid).reshape(-1, 2) / np.maximum(np.array(grid) - 1, 1)


def thinned(field: LightField, grid: Grid) -> LightField:
    """Evenly spread views, the corners among them."""
    return field.select(spread(grid[0], field.grid[0]), spread(grid[1], field.grid[1]))


def _finer(given: int, least: int) -> int:
    """The fewest views along an axis, from `least` up, that hold those given. One view has no parallax to fill."""
    return 1 if given == 1 else max(given, least + (1 - least) % (given - 1))


def _coarser(given: int, most: int) -> int:
    return 1 if given == 1 else max(given, most - (most - 1) % (given - 1))
