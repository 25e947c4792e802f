"""What the likeness of pictures says of their order: a view looks most like its neighbours."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise

import cv2
import numpy as np

from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import Grid, LightField, Pixels
from lfsr_cli.ops.alpha import flattened

ORDERS = ("stored", "serpentine", "serpentine-columns")
THUMBNAIL_SIDE = 256
CLEARLY_NEARER = 0.9
REPEAT = 0.1  # so much nearer, and it is the same view again
PROBED_SPAN = 7  # views this near the middle are lit, even in a Lytro's grid

Distance = Callable[[int, int], float]


def thumbnail(view: Pixels) -> Pixels:
    """Small, grey and of standard brightness and contrast, so that only parallax tells two views apart."""
    shrink = max(1, max(view.shape[:2]) // THUMBNAIL_SIDE)
    size = max(1, view.shape[1] // shrink), max(1, view.shape[0] // shrink)
    small = np.atleast_3d(cv2.resize(flattened(view), size, interpolation=cv2.INTER_AREA)).astype(np.float32)
    grey = cv2.GaussianBlur(small[..., small.shape[2] // 2], (0, 0), 1.5)
    return (grey - grey.mean()) / (grey.std() + 1e-6)


def local_contrast(view: Pixels) -> Pixels:
    """A thumbnail that another exposure or another lamp hardly changes."""
    detail = (small := thumbnail(view)) - cv2.blur(small, (11, 11))
    return detail / np.sqrt(cv2.blur(detail * detail, (11, 11)) + 0.05**2)


def distances(field: LightField, look: Callable[[Pixels], Pixels] = thumbnail) -> Distance:
    """How unlike two views are, counting views row by row. Each is decoded when first compared."""
    small = cache(lambda index: look(field.view(*divmod(index, field.grid[1]))))
    return lambda first, second: float(np.abs(small(first) - small(second)).mean())


def lit_ends(length: int) -> tuple[int, int]:
    """The outermost views of a line that are sure to be lit."""
    margin = max(0, length - PROBED_SPAN + 1) // 2
    return margin, length - 1 - margin


def evident_grid(count: int, distance: Distance) -> Grid | None:
    """The grid of views that were counted row by row: one row on, the count comes back beside where it was."""

    def returns(above: int, below: int) -> bool:
        straight = distance(above, below)
        aslant = min(distance(above, below - 1), distance(above, below + 1))
        return REPEAT * aslant < straight < CLEARLY_NEARER * aslant

    for winding in (False, True):  # every other row may run backwards
        for columns in range(2 + 2 * winding, count // 2 + 1, 1 + winding):
            rows, rest = divmod(count, columns)
            start = (rows // 2 - 1) * columns + columns // 2
            if winding:  # which only an even length shows in the middle of a row
                probes = [(start - 1, start + columns), (start, start + columns - 1)]
            else:
                probes = [(above, above + columns) for above in (start, start + columns) if above + columns + 1 < count]
            if not rest and probes and all(returns(*probe) for probe in probes):
                return rows, columns
    return None


def is_rail(views: Sequence[int], distance: Distance) -> bool:
    """Whether the views keep moving apart, with no turn and no jump back."""
    return all(
        max(distance(views[first], views[last - 1]), distance(views[first + 1], views[last]))
        < 0.97 * distance(views[first], views[last])
        for first in range(len(views) - 2)
        for last in range(first + 2, min(first + 4, len(views)))
    )


def is_square(distance: Distance, corners: tuple[int, int, int, int]) -> bool:
    """Whether four views, row by row, lie farther apart along the diagonals than along either pair of sides."""
    a, b, c, d = corners
    sides = max(distance(a, b) + distance(c, d), distance(a, c) + distance(b, d))
    return sides < 0.97 * (distance(a, d) + distance(b, c))


def is_crossed(distance: Distance, first: tuple[int, int], second: tuple[int, int]) -> bool:
    """Whether the second line of views, given by its ends, runs against the first."""
    (a, b), (c, d) = first, second
    return distance(a, d) + distance(b, c) < CLEARLY_NEARER * (distance(a, c) + distance(b, d))


def found_order(field: LightField) -> str:
    """Which of `ORDERS` the views are in."""
    distance, numbers = distances(field), np.arange(field.grid[0] * field.grid[1]).reshape(field.grid)
    for lines, word, order in ((numbers, "row", "serpentine"), (numbers.T, "column", "serpentine-columns")):
        count, length = lines.shape
        if count < 2 or length < 3:
            continue
        ends = [(int(line[lit_ends(length)[0]]), int(line[lit_ends(length)[1]])) for line in lines]
        above, below = ends[count // 2 - 1 : count // 2 + 1]
        if not is_crossed(distance, above, below):
            continue
        # A repeating texture can match across the grid too, but then it also matches along one line.
        if length > 3 and distance(above[0], below[1]) >= CLEARLY_NEARER * distance(*above):
            continue
        first, last = lit_ends(count)
        if all(is_crossed(distance, *pair) for pair in pairwise(ends[first : last + 1])):
            return order
        raise LfsrError(
            f"{field.source or 'the array'}: some {word}s of the {field.grid[0]}×{field.grid[1]} views run backwards, "
            "but not every other one. Number them all the same way, or add --order stored to keep them so."
        )
    return "stored"


def reordered(field: LightField, order: str) -> LightField:
    """Undo a serpentine: the second, fourth… row or column is turned round."""
    rows, columns = field.grid
    if order == "serpentine":
        return replace(field, view=lambda r, c: field.view(r, columns - 1 - c if r % 2 else c))
    if order == "serpentine-columns":
        return replace(field, view=lambda r, c: field.view(rows - 1 - r if c % 2 else r, c))
    return field
