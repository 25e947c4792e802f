"""What the pictures say of their order: a view looks most like its neighbours."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from threading import Lock

import cv2
import numpy as np

from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import Grid, LightField, Pixels

ORDERS = ("stored", "serpentine", "serpentine-columns")
THUMBNAIL_SIDE = 256
CLEARLY_NEARER = 0.9
PROBED_SPAN = 7  # views this near the middle are lit, even in a Lytro's grid

Distance = Callable[[int, int], float]


def thumbnail(view: Pixels) -> Pixels:
    """Small, grey and of standard brightness and contrast, so that only parallax tells two views apart."""
    shrink = max(1, max(view.shape[:2]) // THUMBNAIL_SIDE)
    size = max(1, view.shape[1] // shrink), max(1, view.shape[0] // shrink)
    small = np.atleast_3d(cv2.resize(view, size, interpolation=cv2.INTER_AREA)).astype(np.float32)
    grey = cv2.GaussianBlur(small[..., small.shape[2] // 2], (0, 0), 1.5)
    return (grey - grey.mean()) / (grey.std() + 1e-6)


def distances(field: LightField) -> Distance:
    """How unlike two views are, counting views row by row. Each is decoded when first compared."""
    small = cache(lambda index: thumbnail(field.view(*divmod(index, field.grid[1]))))
    return lambda first, second: float(np.abs(small(first) - small(second)).mean())


def evident_grid(count: int, distance: Distance) -> Grid | None:
    """The grid of views that were counted row by row: one row on, the count comes back beside where it was."""

    def returns(above: int, columns: int) -> bool:
        below = above + columns
        straight = distance(above, below)
        return all(straight < CLEARLY_NEARER * distance(above, beside) for beside in (below - 1, below + 1))

    for columns in range(2, count // 2 + 1):
        rows, rest = divmod(count, columns)
        start = (rows // 2 - 1) * columns + columns // 2
        probes = [above for above in (start, start + columns) if above + columns + 1 < count]
        if not rest and probes and all(returns(above, columns) for above in probes):
            return rows, columns
    return None


def is_rail(count: int, distance: Distance) -> bool:
    """Whether the views keep moving apart, with no turn and no jump back."""
    return all(
        max(distance(first, last - 1), distance(first + 1, last)) < 0.97 * distance(first, last)
        for first in range(count - 2)
        for last in range(first + 2, min(first + 4, count))
    )


def is_crossed(distance: Distance, corners: tuple[int, int, int, int]) -> bool:
    """Whether the second pair of views runs against the first."""
    a, b, c, d = corners
    return distance(a, d) + distance(b, c) < CLEARLY_NEARER * (distance(a, c) + distance(b, d))


def check_order(field: LightField) -> None:
    """Refuse a grid in which every other row, or column, runs backwards."""
    rows, columns = field.grid
    distance = distances(field)
    for lines, length, across, along, word, order in (
        (rows, columns, columns, 1, "row", "serpentine"),
        (columns, rows, 1, columns, "column", "serpentine-columns"),
    ):
        if lines < 2 or length < 3:
            continue
        margin = max(0, length - PROBED_SPAN + 1) // 2
        first, last = ((lines // 2 - 1) * across + step * along for step in (margin, length - 1 - margin))
        if not is_crossed(distance, (first, last, first + across, last + across)):
            continue
        # A repeating texture can match across the grid too, but then it also matches along one line.
        if length == 3 or distance(first, last + across) < CLEARLY_NEARER * distance(first, last):
            raise LfsrError(
                f"{field.source}: neighbouring views do not follow one another; every other {word} of the "
                f"{rows}×{columns} runs backwards. Add --order {order} to mend that, or --order stored to keep it."
            )


def checked_on_use(field: LightField) -> LightField:
    """Check the order once two neighbours are both asked for, so that taking the corners decodes only those."""
    asked: set[Grid] = set()
    check, lock = cache(lambda: check_order(field)), Lock()

    def view(row: int, column: int) -> Pixels:
        with lock:
            asked.add((row, column))
            if asked & {(row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)}:
                check()
        return field.view(row, column)

    return replace(field, view=view)


def reordered(field: LightField, order: str) -> LightField:
    """Undo a serpentine: the second, fourth… row or column is turned round."""
    rows, columns = field.grid
    if order == "serpentine":
        return replace(field, view=lambda r, c: field.view(r, columns - 1 - c if r % 2 else c))
    if order == "serpentine-columns":
        return replace(field, view=lambda r, c: field.view(rows - 1 - r if c % 2 else r, c))
    return field
