"""Which pictures are views, and what grid they form. Names propose and pixels decide, here and nowhere else."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise, permutations, starmap
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lfsr_cli.errors import LfsrError, listing
from lfsr_cli.formats import Stored, lit_block
from lfsr_cli.formats.names import square
from lfsr_cli.formats.order import (
    Distance,
    distances,
    evident_grid,
    found_order,
    is_rail,
    is_square,
    local_contrast,
    reordered,
)
from lfsr_cli.lightfield import Grid, LightField, as_text
from lfsr_cli.ops.scaling import shrink
from lfsr_cli.pipeline.clips import row_of
from lfsr_cli.progress import Note, ignore
from lfsr_cli.rig import calibrate
from lfsr_cli.rig.layout import CLOSE_FIT, FAIR_FIT, arrange, orientation_of
from lfsr_cli.rig.ordering import position_estimates
from lfsr_cli.rig.overlap import unrelated_pair
from lfsr_cli.rig.reconstruction import reconstruct
from lfsr_cli.rig.stacks import stack_refusal
from lfsr_cli.rig.views import SMALLEST_SIDE, GivenViews

MOST_TRACKED = 100
TRACKED_SIDE = 640
IDENTICAL, ALIKE = 1e-3, 0.3  # distances between thumbnails; about 1.1 for any two pictures
SAME_PLACE, SAME_LOOK = 0.08, 0.35  # of a long step from one picture to the next: between cameras, and in likeness
GOOD_FIT = 0.85  # a larger grid that lacks a view still fits the next smaller one fairly


class Finding(NamedTuple):
    grid: Grid
    in_order: bool = True  # row by row, or in a serpentine


class Tracked(NamedTuple):
    """What tracked points say, if anything."""

    positions: NDArray[np.float64] | None = None  # (views, 2)
    finding: Finding | None = None
    unrelated_pair: tuple[int, int] | None = None


def arranged(
    stored: Stored, grid: Grid | None = None, order: str | None = None, allow_unrelated: bool = False
) -> LightField:
    """The stored views on their grid. What the user states is obeyed."""
    if stored.clip:
        stored = row_of(stored, stored.clip, grid)
    field = stored.field
    if grid and (prod(grid) != len(stored.counted) if stored.counted else grid != field.grid):
        held = len(stored.counted) or as_text(field.grid)
        raise LfsrError(f"{field.source} holds {held} views, not {as_text(grid)}. Correct --grid, or leave it out.")
    if stored.counted and grid:
        field = field.regridded(grid)
        if grid == (2, 2) and order is None and by_likeness(4, distances(field)) == Finding(grid, in_order=False):
            field = replace(field, ordered=False)  # taken round the square, so their numbers give no places
    elif stored.counted:
        field = on_found_grid(stored, allow_unrelated)
    elif field.layout == "mosaic" and min(field.grid) > 1 and not (grid or order or stored.settled):
        field = unfolded(field)
    if order is None and field.ordered and not stored.settled and (order := found_order(field)) != "stored":
        line = "row" if order == "serpentine" else "column"
        field = noted(field, f"Turned round every other {line} of {field.name}'s views, which ran backwards.")
    return reordered(field, order or "stored")


def noted(field: LightField, note: str) -> LightField:
    return replace(field, notes=(*field.notes, note))


def on_found_grid(stored: Stored, allow_unrelated: bool, may_repeat: bool = True) -> LightField:
    """Views that are only counted, less any that repeat a viewpoint."""
    row, names = stored.field, stored.counted
    small = shrink(row, TRACKED_SIDE)
    small = replace(small, view=lru_cache(MOST_TRACKED)(small.view))
    count, distance = len(names), distances(small)
    usual = stored.named_grid or square(count) or row.grid
    likely = by_likeness(count, distance)
    # A stack drifts from picture to picture as a rail does, so it is looked for before any likeness is believed.
    if refusal := stack_refusal(lit_block(row.regridded(likely.grid if likely else usual))):
        if not allow_unrelated:
            raise refusal
        return row.regridded(usual)
    identical = all(distance(0, other) < IDENTICAL for other in range(1, count))  # then every grid is as good
    if identical or (count == 2 and row.ordered and distance(0, 1) < ALIKE):
        return row.regridded(usual)
    if likely and row.ordered and likely.in_order and (likely.grid == stored.named_grid or is_sure(likely.grid)):
        return on_grid(stored, likely)

    tracked = track(small) if count <= MOST_TRACKED else Tracked()
    subject = row.source or "the array"
    if stored.named_grid:
        return on_grid(stored, tracked.finding or Finding(stored.named_grid))
    if tracked.unrelated_pair and allow_unrelated:
        return row.regridded(usual)
    if tracked.unrelated_pair:
        first, second = (names[view] for view in sorted(tracked.unrelated_pair))
        raise LfsrError(
            f"{subject}: {first} and {second} do not seem to show the same scene. "
            "Keep only the views of one scene, or give --grid or --allow-unrelated."
        )
    if may_repeat and count <= MOST_TRACKED and (repeats := repeated(small, tracked.positions)):
        return on_found_grid(without(stored, repeats), allow_unrelated, may_repeat=False)
    if tracked.positions is not None and not tracked.finding and count > 2:
        likely = None  # the pictures move, but on no grid, and their likeness follows the same moves
    # Pictures are seldom numbered out of order, so either witness for the order is believed first.
    if findings := sorted(filter(None, (tracked.finding, likely)), key=lambda f: row.ordered and not f.in_order):
        return on_grid(stored, findings[0])
    raise LfsrError(
        f"{subject} holds {count} views, {names[0]} to {names[-1]}, that form no evident grid. "
        "If one is missing, add it; otherwise give --grid ROWSxCOLUMNS, unless they have no parallax at all."
    )


def is_sure(likely: Grid) -> bool:
    """Among few views a shaky hand outweighs the likeness of neighbours, which then needs tracked points."""
    return prod(likely) > (4 if min(likely) == 1 else 9)


def on_grid(stored: Stored, found: Finding) -> LightField:
    row, grid = stored.field, found.grid
    if row.ordered and min(grid) == 1:  # a numbered rail is a row, unless it is named as a column
        grid = stored.named_grid if stored.named_grid and min(stored.named_grid) == 1 else row.grid
    field = replace(row.regridded(grid), ordered=row.ordered and found.in_order)
    expected = stored.named_grid or square(prod(grid))
    return field if grid == expected else noted(field, f"The pictures of {row.name} form {as_text(grid)} views.")


def by_likeness(count: int, distance: Distance) -> Finding | None:
    if is_rail(range(count), distance):
        return Finding((1, count))
    if count != 4:
        return Finding(grid) if (grid := evident_grid(count, distance)) else None
    if any(is_rail(views, distance) for views in permutations(range(4))):
        return Finding((1, 4), in_order=False)
    squares = (corners for corners in ((0, 1, 2, 3), (0, 1, 3, 2), (0, 2, 3, 1)) if is_square(distance, corners))
    return next((Finding((2, 2), corners[3] == 3) for corners in squares), None)


def track(row: LightField) -> Tracked:
    """By the rig's own means, so that it will not come to another grid later."""
    if min(row.size) < SMALLEST_SIDE:
        return Tracked()
    count = row.grid[1]
    views = GivenViews(replace(row.regridded(square(count) or row.grid), ordered=False), None)
    sfm, related = reconstruct(views)
    if sfm is None or len(related) < count or not np.isfinite(sfm.positions).all():
        return Tracked(unrelated_pair=unrelated_pair(views.grey, views.field.grid, related))
    if not (measures := position_estimates(views, sfm)):
        return Tracked()
    findings = []
    for positions, least_fit in measures:
        if (layout := arrange(positions, views.field.grid, ordered=False, least_fit=least_fit)) is None:
            continue
        shape = layout.order.shape
        counted = next((grid for grid in (shape, shape[::-1]) if orientation_of(layout.order, grid)), None)
        if row.ordered and counted and layout.fit > (FAIR_FIT if min(shape) == 1 or count == 4 else GOOD_FIT):
            return Tracked(positions, Finding(counted))
        if not row.ordered or layout.fit > CLOSE_FIT:  # any pictures can be sorted into some grid
            findings.append(Finding(shape, in_order=False))
    return Tracked(measures[0][0], next(iter(findings), None))


def repeated(row: LightField, positions: NDArray[np.float64] | None) -> dict[int, int]:
    """Each picture that was taken from where an earlier one was, with that one."""
    count, distance = row.grid[1], distances(row, local_contrast)

    def near(apart: Distance, share: float) -> Callable[[int, int], bool]:
        long_step = np.percentile([apart(*pair) for pair in pairwise(range(count))], 90)
        return lambda first, second: bool(apart(first, second) < share * long_step)

    tests = [near(distance, SAME_PLACE if positions is None else SAME_LOOK)]
    if positions is not None:
        tests.insert(0, near(lambda a, b: float(np.linalg.norm(positions[a] - positions[b])), SAME_PLACE))
    twins = {view: [seen for seen in range(view) if all(test(seen, view) for test in tests)] for view in range(count)}
    return {view: earlier[0] for view, earlier in twins.items() if earlier}


def without(stored: Stored, repeats: dict[int, int]) -> Stored:
    names = stored.counted
    kept = [view for view in range(len(names)) if view not in repeats]
    twins = listing([f"{names[view]} (of {names[twin]})" for view, twin in repeats.items()])
    row = replace(stored.field.select([0], kept), ignored=(*stored.field.ignored, *(names[view] for view in repeats)))
    row = noted(row, f"Left out of {row.name}, as repeats of a viewpoint: {twins}.")
    return Stored(row, tuple(names[view] for view in kept))


def unfolded(mosaic: LightField) -> LightField:
    """One row of views, if that is what the tiles are: a quilt that lost its name, or a contact sheet of a rail."""
    distance, (rows, columns) = distances(mosaic), mosaic.grid

    def runs_on(line: NDArray[np.intp], after: NDArray[np.intp]) -> bool:
        """The next line starts where this one ends and, unlike in a serpentine, does not come back."""
        return distance(line[-1], after[0]) < distance(line[0], line[-1]) / 2 < distance(line[0], after[-1])

    for lines, start in ((range(rows - 1, -1, -1), "bottom"), (range(rows), "top")):
        tiles = np.arange(rows * columns).reshape(rows, columns)[lines]
        if all(starmap(runs_on, pairwise(tiles))) if columns > 3 else is_rail(tiles.ravel().tolist(), distance):
            row = mosaic.select(lines, range(columns)).regridded((1, rows * columns))
            return noted(row, f"The tiles of {mosaic.name} are one row of views, from the {start} left.")
    return mosaic


def placed(field: LightField, note: Note = ignore) -> LightField:
    """Photos whose names give no places, where `upscale` would put them. No pixel changes."""
    if field.ordered:
        return field
    rig = calibrate(field, allow_unrelated=True, ideal_lens=True, align=False)
    for text in rig.notes:
        note(text)
    return replace(rig.field, ordered=False, notes=(*field.notes, *rig.notes))
