"""The central view's disparity."""

from pathlib import Path
from typing import Any

import cv2

from lfsr_cli import formats
from lfsr_cli.lightfield import LightField
from lfsr_cli.synthesis.grids import as_text
from lfsr_cli.uses.checks import destination
from lfsr_cli.uses.subject import Subject
from lfsr_cli.visuals.disparity import estimate_disparity
from lfsr_cli.visuals.figures import depth_figure
from lfsr_cli.visuals.pixels import Floats
from lfsr_cli.visuals.sheet import FIGURE_SUFFIXES


def depth(
    field: LightField,
    out: Path | str | None = None,
    *,
    picture: Path | str | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Floats:
    """The central view's disparity (H, W), in pixels between the dense grid's neighbouring views; larger is nearer.

    `out` is a PFM file, and `picture` a colour figure with a scale. The options are the fields of `Subject`.
    """
    path = None if out is None else destination(out, (".pfm",), overwrite, field)
    figure = None if picture is None else destination(picture, FIGURE_SUFFIXES, overwrite, field)
    subject = Subject(field, **options)
    if not subject.is_dense and hasattr(subject.engine.model, "disparity_at"):
        disparity = subject.model_disparity()
    else:
        disparity = estimate_disparity(subject.dense())
    subject.note(f"disparity is in pixels between neighbouring views of a {as_text(subject.grid)} grid")
    if figure:
        formats.save_file(figure, depth_figure(field.name, disparity).encode(figure.suffix))
    if path:
        formats.save_file(path, cv2.imencode(".pfm", disparity)[1].tobytes())
    return disparity
