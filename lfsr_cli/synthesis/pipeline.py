"""From a sparse light field to a dense one, view by view."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lfsr_cli.errors import LfsrError
from lfsr_cli.files import Source, as_field
from lfsr_cli.lightfield import Grid, LightField, Pixels, ViewStream
from lfsr_cli.metrics import view_psnr
from lfsr_cli.models.interface import Model
from lfsr_cli.rig import Rig
from lfsr_cli.synthesis.engine import Engine
from lfsr_cli.synthesis.grids import viewpoints_of
from lfsr_cli.synthesis.plan import Plan, select
from lfsr_cli.synthesis.viewpoints import render_views

Progress = Callable[[int, int], None]  # views done, views in all


def upscale(field: Source, views: Grid | None = None, **options: Any) -> LightField:
    """A denser light field, in memory. The options are those of `stream`."""
    return stream(field, views, **options).collect()


def stream(
    field: Source,
    views: Grid | None = None,
    *,
    model: str | Path | Model | Engine = "sweep",
    crop: Grid | None = None,
    orientation: str = "auto",
    max_size: int | None = None,
    allow_unrelated: bool = False,
    ideal_lens: bool = False,
    progress: Progress | None = None,
    **settings: Any,
) -> ViewStream:
    """A denser light field whose views are made as they are consumed. `settings` are those of `Engine.load`."""
    selection = select(as_field(field, allow_unrelated), views, crop)
    if isinstance(model, Engine) and settings:
        raise TypeError(f"an Engine has its own {', '.join(settings)}")
    engine = model if isinstance(model, Engine) else Engine.load(model, **settings)
    plan = selection.plan(
        orientation=orientation, max_size=max_size, allow_unrelated=allow_unrelated, ideal_lens=ideal_lens
    )
    return carry_out(plan, engine, progress)


def carry_out(plan: Plan, engine: Engine, progress: Progress | None = None, *, exact: bool = False) -> ViewStream:
    """The planned views in the user's order, with a record of how they were made."""
    engine.check_fills(plan.input_grid, plan.grid)
    turn = plan.rig.orientation
    upright = turn.turn_grid(plan.grid)
    places = [turn.given_place(row, column, upright) for row, column in np.ndindex(upright)]
    made = _stream_of(plan.rig, plan.grid, places, viewpoints_of(upright), engine, progress, exact)
    made.record["originals"] = [list(place) for place in plan.originals]
    return made if plan.truth is None or plan.rig.resampled else replace(made, views=_scored(made, plan.truth))


def middle_row(rig: Rig, count: int, engine: Engine, progress: Progress | None = None) -> ViewStream:
    """So many viewpoints at half height, from the leftmost camera to the rightmost, whatever the user's order."""
    if rig.field.grid[1] == 1:
        raise LfsrError(f"the views of {rig.field.name} lie above one another. Give views taken side by side.")
    engine.check_fills(rig.field.grid, (1, count))
    viewpoints = viewpoints_of((1, count)) + np.array([0.5, 0])
    return _stream_of(rig, (1, count), [(0, column) for column in range(count)], viewpoints, engine, progress)


def _stream_of(
    rig: Rig,
    grid: Grid,
    places: list[Grid],
    viewpoints: ArrayLike,
    engine: Engine,
    progress: Progress | None,
    exact: bool = False,
) -> ViewStream:
    def views() -> Iterator[tuple[int, int, Pixels]]:
        for done, (index, pixels) in enumerate(render_views(rig, viewpoints, engine, exact=exact), 1):
            yield *places[index], pixels
            if progress:
                progress(done, len(places))

    field = rig.field
    record = {"model": engine.name, "settings": engine.settings, "rig": rig.record, "notes": list(rig.notes)}
    dtype = np.dtype(np.float32) if exact else field.dtype
    return replace(field.stream(), grid=grid, dtype=dtype, views=views(), record=record)


def _scored(made: ViewStream, truth: LightField) -> Iterator[tuple[int, int, Pixels]]:
    """Passes the views on, and records the new ones' mean Y PSNR against the real ones."""
    scores = []
    for row, column, pixels in made.views:
        yield row, column, pixels
        if [row, column] not in made.record["originals"]:
            scores.append(view_psnr(pixels, truth.view(row, column)))
    if scores:
        made.record["psnr"] = fmean(scores)
