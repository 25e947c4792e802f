"""Pictures with a shallow depth of field. Disparities are in pixels between the dense grid's neighbouring views."""

from pathlib import Path
from typing import Unpack

import numpy as np

from lfsr_cli import formats
from lfsr_cli.api.checks import check_range, destination
from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import GridLike, Pixels
from lfsr_cli.pipeline.options import Keywords, Options
from lfsr_cli.pipeline.pipeline import display_pipeline
from lfsr_cli.pipeline.reading import Source, as_field
from lfsr_cli.pipeline.tensors import tensor_for_tensor
from lfsr_cli.visuals.disparity import disparity_range, rough_disparity
from lfsr_cli.visuals.refocus import focus_on

SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp")
MAX_STACK = 100


@tensor_for_tensor
def refocus(
    field: Source,
    out: Path | str | None = None,
    *,
    disparity: float | None = None,
    aperture: float = 1.0,
    views: GridLike | None = None,
    **keywords: Unpack[Keywords],
) -> Pixels:
    """The central view (H, W, C), focused at a `disparity`, on the pixel `at` (x, y), or else on its middle.

    `aperture` runs from 0, one view, to 1, all of them.
    """
    options = Options.of(keywords, views)
    field = as_field(field, options)
    path = None if out is None else destination(out, SUFFIXES, options.overwrite, field)
    check_range("--aperture", aperture, 0, 1)
    if disparity is not None:
        if options.at:
            raise LfsrError("--disparity and --at each set the focus. Give one of them.")
        check_range("--disparity", disparity, -max(field.size), max(field.size))
    pipeline = display_pipeline(field, options)
    height, width = pipeline.rig.field.size
    x, y = options.at or (width // 2, height // 2)
    if not (0 <= x < width and 0 <= y < height):
        raise LfsrError(f"pixel {x},{y} is outside {field.name}'s {width}×{height} views. Give --at X,Y inside them.")
    dense = pipeline.dense_rig()
    if disparity is None:
        disparity = float(np.median(rough_disparity(dense)[max(0, y - 2) : y + 3, max(0, x - 2) : x + 3]))
        options.note(f"pixel {x},{y} has disparity {disparity:.2f}")
    (picture,) = focus_on(dense, [disparity], aperture)
    if path:
        formats.save_file(path, formats.encode_image(picture, path.suffix, field.profile), overwrite=options.overwrite)
    return picture


@tensor_for_tensor
def focal_stack(
    field: Source,
    out: Path | str | None = None,
    *,
    count: int = 9,
    aperture: float = 1.0,
    views: GridLike | None = None,
    **keywords: Unpack[Keywords],
) -> list[tuple[float, Pixels]]:
    """Disparities and their pictures, in even steps from the scene's farthest to its nearest.

    An `out` of `stack.png` stands for `stack_00.png`, `stack_01.png` and so on.
    """
    options = Options.of(keywords, views)
    field = as_field(field, options)
    check_range("--stack", count, 2, MAX_STACK)
    check_range("--aperture", aperture, 0, 1)
    paths = (
        [] if out is None else [destination(path, SUFFIXES, options.overwrite, field) for path in _numbered(out, count)]
    )
    if paths and field.source and paths[0].resolve().parent == field.source.resolve():
        raise LfsrError(f"a focal stack inside {field.source} would be taken for its views. Write it somewhere else.")
    dense = display_pipeline(field, options).dense_rig()
    disparities = np.linspace(*disparity_range(rough_disparity(dense)), count).tolist()
    stack = list(zip(disparities, focus_on(dense, disparities, aperture), strict=True))
    for path, (disparity, picture) in zip(paths, stack, strict=False):
        formats.save_file(path, formats.encode_image(picture, path.suffix, field.profile), overwrite=options.overwrite)
        options.note(f"{path}: disparity {disparity:.2f}")
    return stack


def _numbered(out: Path | str, count: int) -> list[Path]:
    path = Path(out)
    return [path.parent / f"{path.stem}_{index:02}{path.suffix}" for index in range(count)]
