"""Views and disparity at any viewpoint.

A viewpoint is (y, x), from 0 to 1 across the rig's upright grid. One beyond that is extrapolated from the nearest cell.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager
from itertools import chain, pairwise, product

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import Grid, LightField, Pixels, dimensions
from lfsr_cli.metrics import to_unit
from lfsr_cli.models.precision import autocast
from lfsr_cli.rig import Rig
from lfsr_cli.synthesis.cell import PreparedCell, render_batch
from lfsr_cli.synthesis.deghosting import with_subjects_whole
from lfsr_cli.synthesis.device import Download, lacks_memory, memory_error, upload
from lfsr_cli.synthesis.engine import Engine

Points = NDArray[np.float64]  # (N, 2), in steps between the input's views
Cells = dict[Grid, PreparedCell]  # by their top-left places


def render_views(
    rig: Rig, viewpoints: ArrayLike, engine: Engine, *, exact: bool = False, prepared: Cells | None = None
) -> Iterator[tuple[int, Pixels]]:
    """Each of the viewpoints' (N, 2) index and pixels, cell by cell. An input view comes back as it is.

    Views have the input's type, or with `exact` are float32 that is neither rounded nor clipped to RGB's range.
    Cells that `disparity_map` has `prepared` are used up, and not matched again.
    """
    field, points = rig.field, _in_steps(viewpoints, rig.field.grid, engine)
    is_input = (points == _nearest_inside(points, field.grid).round()).all(1)
    for index in np.flatnonzero(is_input).tolist():
        pixels = field.view(*points[index].astype(int).tolist())
        yield index, to_unit(pixels) if exact else pixels
    with _memory_message(field):
        new = np.flatnonzero(~is_input).tolist()
        for index, pixels in _new_views(rig, points, new, engine, exact, prepared or {}):
            yield index, with_subjects_whole(pixels, rig, points[index]) if rig.moved else pixels


def _new_views(
    rig: Rig, points: Points, indices: list[int], engine: Engine, exact: bool, cells: Cells
) -> Iterator[tuple[int, Pixels]]:
    done: set[int] = set()
    # A batch is collected only after the next is queued, so a GPU never waits for the host.
    for queued, _ in pairwise(chain(_queue_batches(rig, points, indices, engine, exact, cells), [None])):
        assert queued is not None
        batch, download = queued
        views, checksum = download.wait()
        if not np.isfinite(checksum):
            break
        yield from zip(batch, views, strict=True)
        done.update(batch)
    if left := [index for index in indices if index not in done]:
        cells.clear()  # they were matched in the precision that failed
        yield from _new_views(rig, points, left, engine.after_overflow(rig.field.name), exact, cells)


@torch.inference_mode()
def disparity_map(rig: Rig, viewpoint: ArrayLike, engine: Engine, prepared: Cells | None = None) -> NDArray[np.float32]:
    """A viewpoint's disparity (H, W): the shift in pixels between neighbouring input views. Larger is nearer.

    Given `prepared`, it is that of the match which renders views, and the cells are left there for `render_views`.
    """
    if not hasattr(engine.model, "disparity_at"):
        raise LfsrError(f"{engine.name} finds no disparity. Use --model sweep.")
    (point,), (height, width) = _in_steps(viewpoint, rig.field.grid, engine), rig.field.size
    maps = []
    with _memory_message(rig.field):
        for place in _cells_around(point, rig.field.grid):
            cell = PreparedCell(rig.field, rig.cell(*place), engine, for_depth=prepared is None)
            if prepared is not None:
                prepared[place] = cell
            target = upload((point - place).astype(np.float32)[None], engine.device)
            with autocast(engine.device, engine.precision):
                maps.append(cell.disparity(target)[0, :height, :width].float().cpu().numpy())
    if not np.isfinite(maps).all():
        return disparity_map(rig, viewpoint, engine.after_overflow(rig.field.name), prepared)
    return np.median(maps, 0)


def _in_steps(viewpoints: ArrayLike, grid: Grid, engine: Engine) -> Points:
    fractions = np.asarray(viewpoints, np.float64).reshape(-1, 2)
    if not np.isfinite(fractions).all():
        raise LfsrError("a viewpoint is NaN or infinite. Give (y, x), with the input's views from 0 to 1.")
    points = (fractions * (np.array(grid) - 1)).round(8)  # so that a third of three steps is exactly one
    if (points != _nearest_inside(points, grid)).any():
        engine.check_extrapolates()
    return points


def _nearest_inside(points: Points, grid: Grid) -> Points:
    return points.clip(0, np.array(grid) - 1)


def _cells_around(point: Points, grid: Grid) -> tuple[Grid, ...]:
    """The top-left places of the cells nearest to a point: two on a shared edge, four on a shared view."""
    rows, columns = (
        [start for start in range(max(side - 1, 1)) if start <= at <= start + 1]
        for at, side in zip(_nearest_inside(point, grid).tolist(), grid, strict=True)
    )
    return tuple(product(rows, columns))


def _queue_batches(
    rig: Rig, points: Points, indices: list[int], engine: Engine, exact: bool, cells: Cells
) -> Iterator[tuple[list[int], Download]]:
    """Renders the cells in order, and holds each only until its shared edges are done."""
    field = rig.field
    dtype = torch.float32 if exact else getattr(torch, field.dtype.name)
    groups: dict[tuple[Grid, ...], list[int]] = defaultdict(list)
    for index in indices:
        groups[_cells_around(points[index], field.grid)].append(index)
    order = sorted(groups, key=lambda places: places[::-1])
    last_use = {place: places for places in order for place in places}
    for places in order:
        cells |= {place: PreparedCell(field, rig.cell(*place), engine) for place in places if place not in cells}
        group, done = groups[places], 0
        targets = upload((points[group] - np.array(places)[:, None]).astype(np.float32), engine.device)
        while batch := group[done : done + engine.batch_for(field.size)]:
            try:
                out = torch.empty(len(batch), *field.size, field.channels, dtype=dtype, device=engine.device)
                own = targets[:, done : done + len(batch)]
                checksum = render_batch([cells[place] for place in places], own, out, engine, clip=not exact)
            except RuntimeError as error:
                if not lacks_memory(error) or (smaller := engine.with_less_memory(field.size)) is None:
                    raise
                engine = smaller
                continue
            done += len(batch)
            yield batch, Download(out, checksum)
        for place in [place for place in cells if last_use.get(place, places) == places]:
            del cells[place]


def _memory_message(field: LightField) -> AbstractContextManager[None]:
    return memory_error(f"{field.name}'s {dimensions(field.size)} views", "Scale them down with --max-size")
