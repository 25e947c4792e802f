"""A few views in, a dense grid out."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, overload

from lfsr_cli import formats
from lfsr_cli.api.quilt import check_quilt_options, rendered_row
from lfsr_cli.formats.batch import Stamp
from lfsr_cli.lightfield import GridLike, LightField, ViewStream, as_flag, as_text
from lfsr_cli.pipeline.grids import doubled, widened
from lfsr_cli.pipeline.options import Keywords, Options
from lfsr_cli.pipeline.pipeline import Pipeline, build_pipeline
from lfsr_cli.pipeline.reading import Source, as_field, source_path
from lfsr_cli.pipeline.tensors import tensor_for_tensor
from lfsr_cli.visuals.epi import EpiCollector

if TYPE_CHECKING:
    from torch import Tensor


@overload
def upscale(field: "Tensor", views: GridLike | None = None, **keywords: Unpack[Keywords]) -> "Tensor": ...
@overload
def upscale(field: Source, views: GridLike | None = None, **keywords: Unpack[Keywords]) -> LightField: ...
@overload
def upscale(
    field: Source,
    views: GridLike | None = None,
    *,
    out: str | PathLike[str],
    stamp: Stamp | None = None,
    **keywords: Unpack[Keywords],
) -> formats.Written: ...
@tensor_for_tensor
def upscale(
    field: Source,
    views: GridLike | None = None,
    *,
    out: str | PathLike[str] | None = None,
    stamp: Stamp | None = None,
    **keywords: Unpack[Keywords],
) -> "LightField | Tensor | formats.Written":
    """A denser light field: in memory or, given `out`, written view by view with its EPIs.

    A `stamp` is kept in lightfield.json, where it tells a batch that the scene is done.
    """
    options = Options.of(keywords, views)
    check_quilt_options(options)
    if out is not None:
        out = Path(out).expanduser()
        formats.check_destination(out, to=options.to, overwrite=options.overwrite, source=source_path(field))
    field = as_field(field, options)
    pipeline, made = _planned(field, options)
    result = made.collect() if out is None else _written(pipeline, made, out, stamp)
    for text in (*result.notes, *_surprises(field, pipeline, result.record)):
        options.note(text)
    return result


def stream(field: Source, views: GridLike | None = None, **keywords: Unpack[Keywords]) -> ViewStream:
    """A denser light field whose views are made as they are consumed."""
    options = Options.of(keywords, views)
    check_quilt_options(options)
    return _planned(field, options)[1]


def _planned(field: Source, options: Options) -> tuple[Pipeline, ViewStream]:
    if options.to == "quilt":
        return rendered_row(as_field(field, options), options)
    pipeline = build_pipeline(field, options)
    return pipeline, pipeline.stream()


def _written(pipeline: Pipeline, made: ViewStream, out: Path, stamp: Stamp | None) -> formats.Written:
    to, overwrite = pipeline.options.to, pipeline.options.overwrite
    if to == "quilt":
        return formats.write(made, out, to=to, overwrite=overwrite, stamp=stamp)
    epis = EpiCollector(made)
    return formats.write(epis.stream, out, to=to, overwrite=overwrite, stamp=stamp, extras=epis.images)


def _surprises(field: LightField, pipeline: Pipeline, record: dict[str, Any]) -> list[str]:
    """What the user may not expect of the views that were used."""
    if block := pipeline.selection.rebuilt:
        score, margin = record.get("psnr"), pipeline.options.margin
        inputs, more = "the corners", as_flag(doubled(block))
        if margin:
            inputs, more = "its inner corners", f"{as_flag(widened(block, margin))} --margin {margin}"
        return [
            f"{field.name} is already dense, so its central {as_text(block)} was rebuilt from {inputs} alone"
            + (f": {score:.2f} dB Y PSNR against the real views." if score else "."),
            f"To keep all those views and add more, use --crop {as_flag(block)} --views {more}.",
        ]
    notes, used = [], pipeline.selection.inputs.grid
    if used != field.grid and not pipeline.options.crop:
        notes.append(f"Used the central {as_text(used)} views; those outside are dark.")
    if pipeline.grid == pipeline.rig.given_grid and pipeline.options.to != "quilt":
        notes.append(f"No view is new. For more, use --views {as_flag(doubled(pipeline.grid))}.")
    return notes
