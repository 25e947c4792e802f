"""The interactive page."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from lfsr_cli import formats
from lfsr_cli.files import Source, as_field
from lfsr_cli.lightfield import LightField, as_text, dimensions
from lfsr_cli.measure.protocol import Protocol
from lfsr_cli.measure.results import lined_up, with_luma_as_grey
from lfsr_cli.ops.scaling import shrink, size_within
from lfsr_cli.rig import Rig, calibrate
from lfsr_cli.synthesis.grids import default_grid
from lfsr_cli.synthesis.plan import Plan
from lfsr_cli.uses.checks import destination, matching_views
from lfsr_cli.uses.subject import Subject
from lfsr_cli.visuals.viewer import Comparison, Numbering, compare, longest_side_for, viewer_page


def view(
    field: Source,
    out: Path | str,
    *,
    reference: Source | None = None,
    overwrite: bool = False,
    **options: Any,
) -> None:
    """Write one web page that shows the light field offline. The options are the fields of `Subject`."""
    field, reference = as_field(field), None if reference is None else as_field(reference)
    path = destination(out, (".html", ".htm"), overwrite, field, reference)
    subject = Subject(field, **options)
    grid = subject.views or default_grid(subject.inputs.grid)
    side = min(longest_side_for(grid, field.size, 2 if reference else 1), subject.max_size or max(field.size))
    if (size := size_within(field.size, side)) != field.size:
        subject.note(f"the page shows the views at {dimensions(size)}")
    if reference:
        if subject.inputs.grid == grid and max(grid) > 2:
            subject.inputs = _as_eval_reads(subject, reference)
        rig, comparison = _as_eval_scores(subject, reference, side)
    else:
        # Shrinking first spares the model the pixels that the page would drop.
        subject = replace(subject, field=shrink(subject.inputs, side), crop=subject.inputs.grid, max_size=None)
        rig, comparison = subject.dense(), None
    page = viewer_page(rig, _numbering(subject, field), max(field.size) / max(size), comparison)
    formats.save_file(path, page.encode(errors="replace"), overwrite=overwrite)


def _as_eval_reads(subject: Subject, reference: LightField) -> LightField:
    """A finished result, which may hold Y alone, lack the scene's profile, or be numbered in another direction."""
    given, (rows, columns) = subject.inputs, subject.inputs.grid
    truth = matching_views(reference, given, given.grid)
    result = replace(given, profile=given.profile or truth.profile, notes=())
    protocol = Protocol(given.grid, (min(rows, 2), min(columns, 2)))
    result = lined_up(with_luma_as_grey(result, truth), reference, truth, protocol)
    for text in result.notes:
        subject.note(text)
    return result


def _as_eval_scores(subject: Subject, reference: LightField, side: int) -> tuple[Rig, Comparison]:
    """The views at full size, never aligned, and not yet rounded."""
    subject.rig = rig = calibrate(
        subject.inputs, orientation=subject.orientation, allow_unrelated=subject.allow_unrelated, align=False
    )
    for text in rig.notes:
        subject.note(text)
    result, turn, grid = rig.field, rig.orientation, rig.orientation.turn_grid(subject.grid)
    truth = turn.to_upright(matching_views(reference, result, grid))
    if result.grid != subject.grid:
        from lfsr_cli.measure.evaluation import rebuild

        subject.note(f"filling {as_text(result.grid)} views to {as_text(subject.grid)} with {subject.engine.name}")
        result = turn.to_upright(rebuild(Plan(rig, grid), subject.engine, subject.progress))
    return rig.filled(result).shrunk(side), compare(result, truth, side, rig.field.grid)


def _numbering(subject: Subject, field: LightField) -> Numbering:
    """A block of the user's own views keeps their numbers. New views have those that `upscale` would give them."""
    filled = subject.grid != subject.rig.field.grid
    top, left = ((held - used + 1) // 2 for held, used in zip(field.grid, subject.inputs.grid, strict=True))
    return Numbering(subject.rig.orientation, (0, 0) if filled else (top, left))
