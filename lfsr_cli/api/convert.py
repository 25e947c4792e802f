"""The same views in files, or in another format."""

from os import PathLike
from pathlib import Path
from typing import Unpack

from lfsr_cli import formats
from lfsr_cli.errors import LfsrError
from lfsr_cli.formats.batch import Stamp
from lfsr_cli.formats.quilt import DEFAULT_DISPLAY, display_named
from lfsr_cli.lightfield import LightField, ViewStream
from lfsr_cli.pipeline.arrangement import placed
from lfsr_cli.pipeline.options import Keywords, Options
from lfsr_cli.pipeline.reading import Source, as_field, source_path
from lfsr_cli.rig import Rig, calibrate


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
    to, overwrite, quilt = options.to, options.overwrite, None
    formats.check_destination(out, to=to, overwrite=overwrite, source=source_path(field))
    field = placed(as_field(field, options), options.note)
    field = field.central(options.crop) if options.crop else field
    if to == "quilt":
        field, quilt = _as_quilt(formats.lit_block(field), options)
    written = formats.write(field, out, to=to, overwrite=overwrite, stamp=stamp, quilt=quilt, progress=options.progress)
    for text in written.notes:
        options.note(text)
    return written


def quilt_for(rig: Rig, options: Options) -> formats.Quilt:
    """Unless the options say otherwise, the scene's median depth lies on the screen."""
    focus = rig.zero_parallax if options.focus is None else options.focus
    return formats.Quilt(options.display or DEFAULT_DISPLAY, focus)


def _as_quilt(field: LightField, options: Options) -> tuple[LightField, formats.Quilt]:
    """Evenly spread views of the middle row, from left to right."""
    count = display_named(options.display).views
    too_few = LfsrError(f"{field.source} has fewer than {count} views in a row. Use `lfsr upscale --to quilt`.")
    if max(field.grid) < count:
        raise too_few
    rig = calibrate(field.corners(), orientation=options.orientation)
    upright = rig.orientation.to_upright(field)
    rows, columns = upright.grid
    if columns < count:
        raise too_few
    chosen = [round(index * (columns - 1) / (count - 1)) for index in range(count)]
    return upright.select([rows // 2], chosen), quilt_for(rig, options)
