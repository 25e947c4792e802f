"""Which views of a light field go in. Choosing them is quick, and refuses a grid that cannot be made."""

from collections.abc import Callable
from dataclasses import dataclass

from lfsr_cli import formats
from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import Grid, LightField, as_flag, as_text
from lfsr_cli.pipeline import grids
from lfsr_cli.pipeline.options import Options


@dataclass(frozen=True)
class Selection:
    inputs: LightField
    views: Grid | None = None  # that are to come out; None leaves it to the rig
    truth: LightField | None = None  # the real views that a dense input's corners are to rebuild
    rebuilt: Grid | None = None  # the central block of a dense field whose corners are the inputs


Selector = Callable[[LightField, Options], Selection]


def all_views(field: LightField, options: Options) -> Selection:
    return Selection(field, options.views)


def lit_views(field: LightField, options: Options) -> Selection:
    return Selection(usable_block(field, options.crop), options.views)


def corners_if_dense(field: LightField, options: Options) -> Selection:
    """A sparse field is used whole. A dense one is too for a finer grid, and otherwise is rebuilt from its corners."""
    block, views, margin = usable_block(field, options.crop), options.views, options.margin
    dense = grids.is_dense(block.grid)
    if dense and not (views and _exceeds(views, block.grid)):
        return _experiment(field, views or grids.default_grid((2, 2), margin), margin)
    if views and block.ordered:
        cropping = dense and grids.holds(views, grids.PAPERS_GRID, margin)
        other_way = f", or --crop 7x7 --views {as_flag(views)}" * cropping
        grids.check_holds(views, block.grid, field.name, margin, other_way)
    return Selection(block, views)


def usable_block(field: LightField, crop: Grid | None = None) -> LightField:
    """The central block that was asked for, or else all the views that got light."""
    lit = formats.lit_block(field)
    block = field.central(crop) if crop else lit
    if _exceeds(block.grid, lit.grid):
        raise LfsrError(
            f"only the central {as_text(lit.grid)} views of {field.name} are lit. "
            f"Use --crop {as_flag(lit.grid)} or less."
        )
    if block.grid == (1, 1):
        raise LfsrError(f"one view of {field.name} has no parallax. Give at least two.")
    return block


def _experiment(field: LightField, views: Grid, margin: int) -> Selection:
    """The corners of the central 7×7, or of as many more views as are asked for. A margin is counted in real views."""
    if views == (1, 1):
        raise LfsrError(f"a 1×1 grid of {field.name} has no new view. Ask for more with --views.")
    corners = grids.corner_grid(views)
    grids.check_holds(views, corners, field.name, margin)
    rows, columns = (side if side == 1 or margin else max(side, grids.DENSE_SIDE) for side in views)
    block = field.central((rows, columns))
    truth = grids.thinned(block, views) if grids.holds(block.grid, views) else None
    return Selection(grids.thinned(block, corners, margin), views, truth, block.grid)


def _exceeds(grid: Grid, other: Grid) -> bool:
    return grid[0] > other[0] or grid[1] > other[1]
