"""A stereo pair of any baseline."""

from pathlib import Path
from typing import Unpack

import numpy as np

from lfsr_cli import formats
from lfsr_cli.api.checks import check_range, destination
from lfsr_cli.api.holding import WIDEST_SWING, check_hold, check_side_by_side, rendered, swung
from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import Pixels
from lfsr_cli.ops import icc
from lfsr_cli.pipeline.options import Keywords, Options
from lfsr_cli.pipeline.pipeline import display_pipeline
from lfsr_cli.pipeline.reading import Source, as_field
from lfsr_cli.visuals.pairs import STYLES, anaglyph

SUFFIXES = (".jpg", ".jpeg", ".jps", ".png", ".tif", ".tiff", ".webp")


def pair(
    field: Source,
    out: Path | str | None = None,
    *,
    baseline: float = 1.0,
    style: str | None = None,
    **keywords: Unpack[Keywords],
) -> Pixels:
    """One picture (H, W, C) for two eyes that stand `baseline` times as far apart as the outermost cameras.

    The pixel `at` (x, y) of the first view lies on the screen, or else the main subject. The `style` is "side-by-side",
    "crossed" or "anaglyph". Unless given it is the first, or the second for a .jps file, as is the custom.
    """
    options = Options.of(keywords)
    field = as_field(field, options)
    path = None if out is None else destination(out, SUFFIXES, options.overwrite, field)
    suffix = path.suffix.lower() if path else ""
    style = style or ("crossed" if suffix == ".jps" else "side-by-side")
    if style not in STYLES:
        raise LfsrError(f"there is no style '{style}'. Choose from {', '.join(STYLES)}.")
    check_range("--baseline", baseline, 0, WIDEST_SWING)
    check_hold(field, options)
    pipeline = display_pipeline(field, options)
    check_side_by_side(pipeline.rig)
    pipeline.engine.check_fills(pipeline.rig.field.grid, (1, 2))
    (eyes,) = rendered(pipeline, swung(pipeline.rig, np.array([[0.5, 0], [0.5, 1]]), baseline)).array()
    if style == "anaglyph":
        picture, profile = anaglyph(*(icc.converted(eye, field.profile) for eye in eyes)), None
    else:
        picture, profile = np.hstack(list(eyes[::-1] if style == "crossed" else eyes)), field.profile
    if path:
        data = formats.encode_image(picture, ".jpg" if suffix == ".jps" else suffix, profile)
        formats.save_file(path, data, overwrite=options.overwrite)
    return picture
