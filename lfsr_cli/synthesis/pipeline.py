"""From a sparse light field to a dense one, view by view."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from lfsr_cli.lightfield import Grid, LightField, Pixels, ViewStream
from lfsr_cli.metrics import luma, psnr, without_border
from lfsr_cli.models.interface import Model
from lfsr_cli.synthesis.engine import Engine
from lfsr_cli.synthesis.grids import viewpoints_of
from lfsr_cli.synthesis.plan import Plan, select
from lfsr_cli.synthesis.viewpoints import render_views

Progress = Callable[[int, int], None]  # views done, views in all


def upscale(field: LightField, views: Grid | None = None, **options: Any) -> LightField:
    """A denser light field, in memory. The options are those of `stream`."""
    return stream(field, views, **options).collect()


def stream(
    field: LightField,
    views: Grid | None = None,
    *,
    model: str | Path | Model | Engine = "sweep",
    crop: Grid | None = None,
    orientation: str = "auto",
    max_size: int | None = None,
    allow_unrelated: bool = False,
    progress: Progress | None = None,
    **settings: Any,
) -> ViewStream:
    """A denser light field whose views are made as they are consumed. `settings` are those of `Engine.load`."""
    selection = select(field, views, crop)
    if isinstance(model, Engine) and settings:
        raise TypeError(f"an Engine has its own {', '.join(settings)}")
    engine = model if isinstance(model, Engine) else Engine.load(model, **settings)
    return carry_out(selection.plan(orientation, max_size, allow_unrelated), engine, progress)


def carry_out(plan: Plan, engine: Engine, progress: Progress | None = None, *, exact: bool = False) -> ViewStream:
    """The planned views in the user's order, with a record of how they were made."""
    engine.check_fills(plan.input_grid, plan.grid)
    rig, field = plan.rig, plan.rig.field
    upright = rig.orientation.turn_grid(plan.grid)
    record = {
        "originals": [list(place) for place in plan.originals],
        "model": engine.name,
        "settings": engine.settings,
        "rig": rig.record,
    }

    def views() -> Iterator[tuple[int, int, Pixels]]:
        for done, (index, pixels) in enumerate(render_views(rig, viewpoints_of(upright), engine, exact=exact), 1):
            yield *rig.orientation.given_place(*divmod(index, upright[1]), upright), pixels
            if progress:
                progress(done, upright[0] * upright[1])

    made = ViewStream(plan.grid, field.size, field.channels, field.dtype, views(), field.source, record)
    return made if plan.truth is None or rig.resampled else replace(made, views=_scored(made, plan.truth))


def _scored(made: ViewStream, truth: LightField) -> Iterator[tuple[int, int, Pixels]]:
    """Passes the views on, and records the new ones' mean Y PSNR against the real ones."""
    scores = []
    for row, column, pixels in made.views:
        yield row, column, pixels
        if [row, column] not in made.record["originals"]:
            scores.append(psnr(without_border(luma(pixels)), without_border(luma(truth.view(row, column)))))
    if scores:
        made.record["psnr"] = fmean(scores)
