"""Puts measured camera positions on a grid."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lfsr_cli.cameras import lattice
from lfsr_cli.lightfield import Floats, Grid
from lfsr_cli.rig.orientation import ORIENTATIONS, Orientation

Order = NDArray[np.intp]  # (rows, columns): which given view, counted row by row, stands at each upright place

FLATTEST = 0.12  # a grid's shorter step over its longer one; with less, the shorter one's direction is a guess
# Shares of the positions' variance that an even, level grid explains. A pair shot on a diagonal has a half.
LOOSE_FIT = 0.45
FAIR_FIT = 0.75
CLOSE_FIT = 0.95


class Layout(NamedTuple):
    order: Order
    sign: int  # of the positions, for which the order is upright
    fit: float


def order_of(orientation: Orientation, grid: Grid) -> Order:
    upright = orientation.turn_grid(grid)
    places = [orientation.given_place(row, column, upright) for row, column in np.ndindex(upright)]
    return np.array([row * grid[1] + column for row, column in places]).reshape(upright)


def orientation_of(order: Order, grid: Grid) -> Orientation | None:
    """The simplest orientation of the given grid that has this order, if any has."""
    return next((each for each in ORIENTATIONS.values() if np.array_equal(order_of(each, grid), order)), None)


def same_axes(order: Order, other: Order) -> bool:
    """Whether two orders differ at most in which way round depth is."""
    return np.array_equal(order, other) or np.array_equal(order, other[::-1, ::-1])


def ring_of(order: Order, measured: Floats) -> list[int]:
    """Far-flung measured views, each a neighbour of the next: a grid's corners, or a rail's ends and middle."""
    while not measured[order].all() and max(order.shape) > 2:
        order = order[1:-1] if len(order) > 3 else order[:2]
        order = order[:, 1:-1] if order.shape[1] > 3 else order[:, :2]
    line = order.ravel()
    ring = [0, len(line) // 2, -1] if min(order.shape) == 1 else [0, order.shape[1] - 1, -1, -order.shape[1]]
    return [int(view) for view in dict.fromkeys(line[ring])]


def centred(values: Floats) -> Floats:
    """Values (..., 2) about their mean, with 0 for those unknown."""
    return np.nan_to_num(values - np.nanmean(values.reshape(-1, 2), 0))


def steps_of(positions: Floats) -> tuple[Floats, Floats]:
    """Positions (rows, columns, 2) -> the (y, x) steps of the nearest rectangular grid, and that grid of steps 1."""
    ideal = centred(np.where(np.isnan(positions), np.nan, lattice(positions.shape[:2])))
    return (ideal * centred(positions)).sum((0, 1)) / ((ideal**2).sum((0, 1)) + 1e-12), ideal


def judged(order: Order, positions: Floats) -> Layout:
    """How well an order suits the positions (V, 2), given their better sign."""
    steps, ideal = steps_of(positions[order])
    sign = 1 if steps.sum() >= 0 else -1
    used = sign * steps[np.array(order.shape) > 1]
    fit = ((steps * ideal) ** 2).sum() / ((centred(positions) ** 2).sum() + 1e-12)
    return Layout(order, sign, float(fit) if used.min() > FLATTEST * used.max() else 0.0)


def sorted_order(positions: Floats, grid: Grid) -> Order:
    rows = np.argsort(positions[:, 0], kind="stable").reshape(grid)
    return np.take_along_axis(rows, np.argsort(positions[rows, 1], axis=1, kind="stable"), 1)


def arrange(positions: Floats, grid: Grid, *, ordered: bool, least_fit: float) -> Layout | None:
    """The layout of views given as `grid`, up to its reversal. None if the positions (V, 2) do not show one.

    Ordered views keep their grid, and are sorted afresh only if no orientation fits, as with a serpentine numbering.
    """
    oriented = [judged(order_of(orientation, grid), positions) for orientation in ORIENTATIONS.values()]
    best = max(oriented, key=lambda layout: round(layout.fit, 3))
    if np.isfinite(positions).all() and (not ordered or best.fit < least_fit):
        count = len(positions)
        grids = [(rows, count // rows) for rows in range(1, count + 1) if count % rows == 0]
        grids = [each for each in grids if not ordered or each in (grid, grid[::-1])]
        shuffled = max((judged(sorted_order(positions, each), positions) for each in grids), key=lambda x: x.fit)
        if shuffled.fit > (CLOSE_FIT if ordered else best.fit):
            best = shuffled
    return best if best.fit >= least_fit else None
