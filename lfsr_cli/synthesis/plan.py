"""Everything that is decided before a model runs: which views go in, how they were shot, and what comes out."""

from dataclasses import dataclass
from itertools import product
from typing import Any

from lfsr_cli import formats
from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import Grid, LightField, as_flag, as_text, to_grid
from lfsr_cli.rig import Rig, calibrate
from lfsr_cli.synthesis import grids


@dataclass(frozen=True)
class Plan:
    rig: Rig
    grid: Grid  # of the output, in the user's order
    truth: LightField | None = None  # the real views that a dense input's corners are to rebuild

    @property
    def input_grid(self) -> Grid:
        return self.rig.orientation.turn_grid(self.rig.field.grid)

    @property
    def originals(self) -> list[Grid]:
        """The places of the inputs in the output."""
        rows, columns = map(grids.spread, self.input_grid, self.grid)
        return list(product(rows, columns))


@dataclass(frozen=True)
class Selection:
    """The views that go in. Choosing them is quick, and refuses a grid that cannot be made."""

    inputs: LightField
    views: Grid | None = None
    truth: LightField | None = None
    rebuilt: Grid | None = None  # the central block of a dense field whose corners are the inputs

    def plan(self, **shooting: Any) -> Plan:
        """Decode the inputs and find their rig. The keywords are those of `calibrate`."""
        rig = calibrate(self.inputs, **shooting)
        given = rig.orientation.turn_grid(rig.field.grid)  # unordered photos have no grid until now
        views = self.views or grids.default_grid(given)
        grids.check_holds(views, given, self.inputs.name)
        return Plan(rig, views, self.truth)


def select(field: LightField, views: Grid | None = None, crop: Grid | None = None) -> Selection:
    """A sparse field is used whole. A dense one is too for a finer grid, and otherwise is rebuilt from its corners."""
    if views:
        views = to_grid(views)
        formats.check_grid(views, "--views")
    block = usable_block(field, crop)
    dense = grids.is_dense(block.grid)
    if dense and not (views and _exceeds(views, block.grid)):
        return _experiment(field, views or grids.PAPERS_GRID)
    if views and block.ordered:
        cropping = dense and grids.holds(views, grids.PAPERS_GRID)
        grids.check_holds(views, block.grid, field.name, f", or --crop 7x7 --views {as_flag(views)}" * cropping)
    return Selection(block, views)


def usable_block(field: LightField, crop: Grid | None = None) -> LightField:
    """The central block that was asked for, or else all the views that got light."""
    lit = formats.lit_block(field)
    block = field.central(to_grid(crop)) if crop else lit
    if _exceeds(block.grid, lit.grid):
        raise LfsrError(
            f"only the central {as_text(lit.grid)} views of {field.name} are lit. "
            f"Use --crop {as_flag(lit.grid)} or less."
        )
    if block.grid == (1, 1):
        raise LfsrError(f"one view of {field.name} has no parallax. Give at least two.")
    return block


def _experiment(field: LightField, views: Grid) -> Selection:
    """The corners of the central 7×7, or of as many more views as are asked for."""
    if views == (1, 1):
        raise LfsrError(f"a 1×1 grid of {field.name} has no new view. Ask for more with --views.")
    rows, columns = (1 if side == 1 else max(side, grids.DENSE_SIDE) for side in views)
    block = field.central((rows, columns))
    corners = grids.thinned(block, (min(rows, 2), min(columns, 2)))
    return Selection(
        corners, views, grids.thinned(block, views) if grids.holds(block.grid, views) else None, block.grid
    )


def _exceeds(grid: Grid, other: Grid) -> bool:
    return grid[0] > other[0] or grid[1] > other[1]
