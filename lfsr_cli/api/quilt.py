"""The row of views that a Looking Glass shows, with one point on the plane of its screen."""

from dataclasses import replace
from math import ceil

import numpy as np

from lfsr_cli.api.holding import check_hold, check_side_by_side, interpolated, is_outside, rendered, swung
from lfsr_cli.errors import LfsrError, UsageError
from lfsr_cli.formats.quilt import DEFAULT_DISPLAY, display_named
from lfsr_cli.lightfield import Floats, LightField, ViewStream
from lfsr_cli.pipeline import grids
from lfsr_cli.pipeline.options import Options
from lfsr_cli.pipeline.pipeline import Pipeline, display_pipeline
from lfsr_cli.pipeline.selection import usable_block

HEADROOM = 1.1  # for what alignment and holding crop away


def check_quilt_options(options: Options) -> None:
    if options.to == "quilt" and options.views:
        raise UsageError("a quilt has the views that its --display needs, so leave out --views.")
    for name in ("display", "at", "focus", "swing"):
        if options.to != "quilt" and getattr(options, name) is not None:
            raise UsageError(f"--{name} is for --to quilt.")


def rendered_row(field: LightField, options: Options) -> tuple[Pipeline, ViewStream]:
    """By the model, at about the size of a tile."""
    pipeline, viewpoints = _middle_row(field, options)
    pipeline.engine.check_fills(pipeline.rig.field.grid, (1, len(viewpoints)), options.margin)
    return pipeline, _labelled(rendered(pipeline, viewpoints, display_named(options.display)), options)


def chosen_row(field: LightField, options: Options) -> ViewStream:
    """From the field's own views."""
    display, grid = display_named(options.display), usable_block(field, options.crop).grid
    too_few = LfsrError(
        f"{field.name} has fewer than {display.views} views along the swing. Use `lfsr upscale --to quilt`."
    )
    if max(grid) < display.views:
        raise too_few
    pipeline, viewpoints = _middle_row(field, replace(options, views=grid))
    last = np.array(pipeline.rig.field.grid) - 1
    places = np.floor(viewpoints * last + 0.5)
    if is_outside(viewpoints) or np.ptp(places[:, 1]) < display.views - 1:
        raise too_few
    return _labelled(interpolated(pipeline, places / np.maximum(last, 1), display), options)


def _middle_row(field: LightField, options: Options) -> tuple[Pipeline, Floats]:
    """Viewpoints at half height, from the leftmost camera to the rightmost, whatever the user's order."""
    check_hold(field, options)
    display, margin = display_named(options.display), options.margin
    if display.views < 2 * margin + 2:
        raise LfsrError(
            f"a margin of {margin} leaves no room in {display.views} views. "
            f"Use --margin {display.views // 2 - 1} or less."
        )
    side = ceil(HEADROOM * max(field.size) * max(np.divide(display.shown, field.size)))
    pipeline = display_pipeline(field, replace(options, max_size=options.max_size or side))
    check_side_by_side(pipeline.rig)
    path = grids.viewpoints_of((1, display.views), margin) + np.array([0.5, 0])
    return pipeline, swung(pipeline.rig, path, options.swing)


def _labelled(row: ViewStream, options: Options) -> ViewStream:
    """So that `write` knows how to tile it."""
    return replace(row, record=row.record | {"display": options.display or DEFAULT_DISPLAY})
