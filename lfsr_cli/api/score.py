"""Score one light field against another."""

from os import PathLike
from pathlib import Path

from lfsr_cli.errors import LfsrError
from lfsr_cli.evaluation.protocol import Protocol, Score, ssim_range
from lfsr_cli.evaluation.result_checks import checked, with_luma_as_grey
from lfsr_cli.evaluation.result_files import read_result
from lfsr_cli.formats.ycbcr import from_luma
from lfsr_cli.lightfield import GridLike, LightField, dimensions, to_grid
from lfsr_cli.metrics import BORDER
from lfsr_cli.pipeline.grids import PAPERS_GRID, corner_grid
from lfsr_cli.pipeline.options import Options
from lfsr_cli.pipeline.reading import Source, as_field


def score(
    result: Source,
    truth: Source,
    *,
    views: GridLike | None = None,
    inputs: GridLike | None = None,
    margin: int = 0,
    border: int = BORDER,
    ssim: str = "standard",
) -> Score:
    """PSNR and SSIM as `lfsr eval` gives them: over the views that were not `inputs`, which are the corners.

    A larger truth gives its central block. An array of one channel is Y, and is scored as it is. A result on disk is
    read and checked as `--result` is, and has 7×7 views unless `views` is given.
    """
    scene = as_field(truth, Options())
    made = Path(result).expanduser() if isinstance(result, str | PathLike) else as_field(result, Options())
    grid = to_grid(views or (PAPERS_GRID if isinstance(made, Path) else made.grid))
    given = to_grid(inputs or corner_grid(grid))
    protocol = Protocol(grid, given, margin=margin, ssim_range=ssim_range(ssim), border=border)
    scene = from_luma(scene) if _is_array(truth) and scene.channels == 1 else scene
    real = protocol.truth(scene)
    if isinstance(made, Path):
        return protocol.score(checked(read_result(made, real, protocol), scene, real, protocol), real)
    if made.size != real.size:
        raise LfsrError(
            f"the result has views of {dimensions(made.size)}, but the truth has {dimensions(real.size)}. "
            "Give both whole: scoring drops the border itself."
        )
    made = made.central(grid)
    if _is_array(result) and _is_array(truth) and made.channels == 1:
        return protocol.score(from_luma(made), real)
    return protocol.score(with_luma_as_grey(made, real, protocol.input_places[0]), real)


def _is_array(source: Source) -> bool:
    return not isinstance(source, LightField | str | PathLike)
