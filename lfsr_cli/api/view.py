"""The interactive page."""

from dataclasses import replace
from pathlib import Path
from typing import Unpack

from lfsr_cli import formats
from lfsr_cli.api.checks import as_reference, destination, matching_views
from lfsr_cli.evaluation.protocol import Protocol
from lfsr_cli.evaluation.result_checks import checked
from lfsr_cli.evaluation.result_files import Result
from lfsr_cli.lightfield import GridLike, LightField, dimensions
from lfsr_cli.ops.scaling import shrink, size_within
from lfsr_cli.pipeline.grids import default_grid
from lfsr_cli.pipeline.options import Keywords, Options
from lfsr_cli.pipeline.pipeline import Pipeline, build_pipeline, display_pipeline
from lfsr_cli.pipeline.reading import Source, as_field
from lfsr_cli.pipeline.selection import all_views, usable_block
from lfsr_cli.progress import Note
from lfsr_cli.visuals.viewer import Numbering, compare, longest_side_for, viewer_page


def view(
    field: Source,
    out: Path | str,
    *,
    reference: Source | None = None,
    views: GridLike | None = None,
    **keywords: Unpack[Keywords],
) -> None:
    """Write one web page that shows the light field offline."""
    options = Options.of(keywords, views)
    field, reference = as_field(field, options), as_reference(reference, options)
    path = destination(out, (".html", ".htm"), options.overwrite, field, reference)
    inputs = usable_block(field, options.crop)
    grid = options.views or default_grid(inputs.grid)
    side = min(longest_side_for(grid, field.size, 2 if reference else 1), options.max_size or max(field.size))
    if (size := size_within(field.size, side)) != field.size:
        options.note(f"the page shows the views at {dimensions(size)}")
    if reference:  # as eval scores them: at full size, never aligned, and not yet rounded
        if inputs.grid == grid and max(grid) > 2:
            inputs = _as_eval_reads(inputs, reference, options.note)
        pipeline = build_pipeline(inputs, replace(options, margin=0, max_size=None, align=False), all_views)
        truth = pipeline.rig.orientation.to_upright(matching_views(reference, pipeline.rig.field, pipeline.grid))
        dense = pipeline.dense_rig(exact=True)
        dense, comparison = dense.shrunk(side), compare(dense.field, truth, side, pipeline.rig.field.grid)
    else:  # shrinking first spares the model the pixels that the page would drop
        small, max_size = (inputs, side) if options.rig else (shrink(inputs, side), None)
        pipeline = display_pipeline(small, replace(options, crop=inputs.grid, max_size=max_size))
        dense, comparison = pipeline.dense_rig(), None
    page = viewer_page(dense, _numbering(pipeline, field), max(field.size) / max(size), comparison)
    formats.save_file(path, page.encode(errors="replace"), overwrite=options.overwrite)


def _as_eval_reads(given: LightField, reference: LightField, note: Note) -> LightField:
    """A finished result, which may hold Y alone, lack the scene's profile, or be numbered in another direction."""
    truth = matching_views(reference, given, given.grid)
    result = replace(given, notes=())
    protocol = Protocol(given.grid, given.corners().grid)
    result = checked(Result(result), reference, truth, protocol)
    for text in result.notes:
        note(text)
    return result


def _numbering(pipeline: Pipeline, field: LightField) -> Numbering:
    """A block of the user's own views keeps their numbers. New views have those that `upscale` would give them."""
    filled = pipeline.grid != pipeline.rig.given_grid
    top, left = ((held - used + 1) // 2 for held, used in zip(field.grid, pipeline.selection.inputs.grid, strict=True))
    return Numbering(pipeline.rig.orientation, (0, 0) if filled else (top, left))
