"""The interactive page."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from lfsr_cli import formats
from lfsr_cli.errors import LfsrError
from lfsr_cli.files import Source, as_field
from lfsr_cli.lightfield import dimensions
from lfsr_cli.scaling import shrink
from lfsr_cli.synthesis.grids import default_grid
from lfsr_cli.uses.checks import destination, matching_views
from lfsr_cli.uses.subject import Subject
from lfsr_cli.visuals.pixels import for_screen
from lfsr_cli.visuals.viewer import longest_side_for, viewer_page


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
    field, reference = for_screen(field), reference and for_screen(reference)
    path = destination(out, (".html", ".htm"), overwrite, field, reference)
    subject = Subject(field, **options)
    grid = subject.views or default_grid(subject.inputs.grid)
    side = min(longest_side_for(grid, field.size), subject.max_size or max(field.size))
    if reference:
        reference = shrink(matching_views(reference, field, grid), side)
    # Shrinking first spares the model the pixels that the page would drop.
    subject = replace(subject, field=shrink(subject.inputs, side), crop=subject.inputs.grid, max_size=None)
    if subject.field.size != field.size:
        subject.note(f"the page shows the views at {dimensions(subject.field.size)}")
    if reference:
        if subject.rig.resampled:
            raise LfsrError(f"{field.name}'s views had to be aligned, so no reference fits them. Drop --reference.")
        reference = subject.rig.orientation.to_upright(reference)
    formats.save_file(path, viewer_page(subject.dense(), reference).encode(errors="replace"), overwrite=overwrite)
