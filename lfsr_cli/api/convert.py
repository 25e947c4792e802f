"""The same views in files, or in another format."""

from os import PathLike
from pathlib import Path
from typing import Unpack

from lfsr_cli import formats
from lfsr_cli.api.quilt import check_quilt_options, chosen_row
from lfsr_cli.formats.batch import Stamp
from lfsr_cli.lightfield import ViewStream
from lfsr_cli.pipeline.arrangement import placed
from lfsr_cli.pipeline.options import Keywords, Options
from lfsr_cli.pipeline.reading import Source, as_field, source_path


def write(
    field: Source | ViewStream, out: str | PathLike[str], *, to: str | None = None, overwrite: bool = False
) -> formats.Written:
    """Write a light field, or a stream of views: as a folder, or as one file if `out` has such a format's suffix."""
    views = field if isinstance(field, ViewStream) else placed(as_field(field, Options()))
    return formats.write(views, out, to=to, overwrite=overwrite)


def convert(
    field: Source, out: str | PathLike[str], *, stamp: Stamp | None = None, **keywords: Unpack[Keywords]
) -> formats.Written:
    """The same for a central block of the views or, in a quilt, for as many of the middle row as its display takes."""
    options, out = Options.of(keywords), Path(out).expanduser()
    to, overwrite = options.to, options.overwrite
    check_quilt_options(options)
    formats.check_destination(out, to=to, overwrite=overwrite, source=source_path(field))
    field = as_field(field, options)
    if to == "quilt":
        written = formats.write(chosen_row(field, options), out, to=to, overwrite=overwrite, stamp=stamp)
    else:
        field = placed(field, options.note)
        field = field.central(options.crop) if options.crop else field
        written = formats.write(field, out, to=to, overwrite=overwrite, stamp=stamp, progress=options.progress)
    for text in written.notes:
        options.note(text)
    return written
