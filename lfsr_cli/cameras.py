"""Where the views were shot from. Every pair of numbers is (y, x), as the axes of a view are.

A point of disparity D at pixel p of camera a appears in camera b at

    p - D * (positions[b] - positions[a]) + (offsets[b] - offsets[a])

so larger is nearer. A cell's four corners come in the order top-left, top-right, bottom-left, bottom-right.
"""

from collections.abc import Callable, Sequence
from math import floor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lfsr_cli.lightfield import Grid

Array = Any  # numpy's while the rig is found and pictures are drawn, and torch's inside a model

UNIT_SQUARE = ((0.0, 0.0), (0.0, 1.0), (1.0, 0.0), (1.0, 1.0))


class Cameras(NamedTuple):
    """Those of a grid (rows, columns, 2), of a cell (4, 2), or just one (2,). A step between neighbours is about 1."""

    positions: Array
    offsets: Array  # in pixels: how far a camera's aim moves all that it sees
    aberration: float = 0.0  # spherical: the view at u, from -1 to 1 on each axis, is moved by this many px times u|u|²

    @classmethod
    def regular(cls, grid: Grid) -> "Cameras":
        """An even square grid."""
        return cls(lattice(grid), np.zeros((*grid, 2)))

    @classmethod
    def square(cls, device: Any = "cpu") -> "Cameras":
        """The cell of such a grid, as tensors."""
        import torch

        return cls(torch.tensor(UNIT_SQUARE, device=device), torch.zeros(4, 2, device=device))

    def map(self, function: Callable[[Array], Array]) -> "Cameras":
        """With a function applied to the positions and to the offsets."""
        return self._replace(positions=function(self.positions), offsets=function(self.offsets))

    def at(self, index: Any) -> "Cameras":
        return self.map(lambda values: values[index])

    def among(self, places: Sequence[Grid]) -> "Cameras":
        """A grid's cameras (N, 2) at these places."""
        return self.at(tuple(np.transpose(places)))

    def astype(self, dtype: DTypeLike) -> "Cameras":
        return self.map(lambda values: values.astype(dtype))

    def scaled(self, factor: float) -> "Cameras":
        """For views that are so many times as large."""
        return Cameras(self.positions, self.offsets * factor, self.aberration * factor)

    def between(self, one: Any, other: Any) -> tuple[Array, Array]:
        """The step and the offset, both (..., 2), from one camera to another, or to each of several."""
        return self.at(other).relative_to(self.at(one))[:2]

    def relative_to(self, origin: "Cameras") -> "Cameras":
        return self._replace(positions=self.positions - origin.positions, offsets=self.offsets - origin.offsets)

    def blend(self, shares: Array) -> "Cameras":
        """N cameras and their shares (..., N) -> the cameras (..., 2) in between."""
        return self.map(lambda values: (shares[..., None] * values).sum(-2))

    def seen_from(self, shares: Array) -> "Cameras":
        """N cameras, counted from each of the viewpoints that have these shares (..., N) of them -> (..., N, 2)."""
        return self.relative_to(self.blend(shares[..., None, :]))

    def flow(self, disparity: Array) -> tuple[Array, Array]:
        """How far down and right one camera shows points of this disparity, from where the origin does."""
        (y, x), (offset_y, offset_x) = self.positions, self.offsets
        return offset_y - disparity * y, offset_x - disparity * x

    def lens_shift(self, targets: Array) -> Array:
        """The part (T, 2) of the aberration, at targets (T, 2) in a cell, that blending its corners misses."""
        off_axis = 2 * targets - 1
        return self.aberration * off_axis * ((off_axis**2).sum(-1)[..., None] - 2)

    def interpolated(self, grid: Grid, margin: int = 0) -> "Cameras":
        """Those of a finer grid, which has `margin` rings of views outside these."""
        down, across = (
            np.array([line_shares(at * (given - 1), given) for at in line_viewpoints(count, margin)])
            for given, count in zip(self.positions.shape[:2], grid, strict=True)
        )
        return self.map(lambda values: np.einsum("ri,cj,ijp->rcp", down, across, values, optimize=True))

    def reversed(self) -> "Cameras":
        """A grid that explains the same pictures, with both axes reversed and so near and far exchanged."""
        turned = self.at(np.s_[::-1, ::-1])
        return turned._replace(positions=self.positions[-1, -1] - turned.positions)


def lattice(grid: Grid) -> NDArray[np.float64]:
    """(rows, columns, 2): each view's row and column."""
    return np.moveaxis(np.indices(grid, float), 0, -1)


def line_viewpoints(count: int, margin: int = 0) -> NDArray[np.float64]:
    """Evenly spaced views along an axis: from 0 to 1 across the inputs, and `margin` more past each end."""
    return (np.arange(count) - margin) / (count - 1 - 2 * margin) if count > 1 else np.zeros(1)


def views_around(point: NDArray[np.float64], grid: Grid) -> tuple[list[Grid], NDArray[np.float64]]:
    """The places of the up to four views around a point, which is in steps between them, and their bilinear shares.

    Outside the grid they are those of the nearest cell, and some shares are negative.
    """
    down, across = (line_shares(at, side) for at, side in zip(point.tolist(), grid, strict=True))
    shares = np.outer(down, across)
    return [(row, column) for row, column in np.argwhere(shares).tolist()], shares[shares != 0]


def at_viewpoints(values: NDArray[Any], viewpoints: NDArray[Any]) -> NDArray[np.float64]:
    """A grid's values (rows, columns, K), carried to viewpoints (N, 2) that run from 0 to 1 across it -> (N, K)."""
    grid = values.shape[0], values.shape[1]
    around = (views_around(point, grid) for point in viewpoints * (np.array(grid) - 1))
    return np.array([shares @ values[tuple(np.transpose(places))] for places, shares in around])


def line_shares(at: float, count: int) -> NDArray[np.float64]:
    """The share that each of `count` views in a line has in a point, between them or beyond their ends."""
    if count == 1:
        return np.ones(1)
    shares, before = np.zeros(count), min(max(floor(at), 0), count - 2)
    shares[before : before + 2] = before + 1 - at, at - before
    return shares
