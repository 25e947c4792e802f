"""A light field as the pictures need it: upright, with its cameras' places, and dense."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lfsr_cli import formats
from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import Grid, LightField, Pixels, ViewStream
from lfsr_cli.rig import Rig, calibrate
from lfsr_cli.synthesis import grids
from lfsr_cli.visuals.pixels import Floats
from lfsr_cli.visuals.posed import PosedField

if TYPE_CHECKING:
    from lfsr_cli.models.interface import Model
    from lfsr_cli.synthesis import Engine


@dataclass
class Subject:
    """Each step is taken when first needed. The fields are the options of `view`, `animate`, `refocus` and `depth`."""

    field: LightField
    views: Grid | None = None  # the dense grid, in the user's order
    crop: Grid | None = None
    orientation: str = "auto"
    max_size: int | None = None
    allow_unrelated: bool = False
    model: "str | Path | Model | Engine" = "sweep"
    quality: str | None = None
    device: str = "auto"
    progress: Callable[[int, int], None] = lambda done, total: None
    note: Callable[[str], None] = lambda text: None  # hears what the user should know

    @cached_property
    def inputs(self) -> LightField:
        block = self.field.central(self.crop) if self.crop else formats.lit_block(self.field)
        if block.grid == (1, 1):
            raise LfsrError(f"{block.name} has one view, and so no parallax. Give at least two.")
        if self.views:
            grids.check_limit(self.views)
        return block

    @cached_property
    def rig(self) -> Rig:
        rig = calibrate(
            self.inputs, orientation=self.orientation, max_size=self.max_size, allow_unrelated=self.allow_unrelated
        )
        for text in rig.notes:
            self.note(text)
        return rig

    @cached_property
    def grid(self) -> Grid:
        """The dense grid, upright."""
        given = self.rig.orientation.turn_grid(self.rig.field.grid)
        views = self.views or grids.default_grid(given)
        grids.check_holds(views, given, self.field.name)
        return self.rig.orientation.turn_grid(views)

    @property
    def is_dense(self) -> bool:
        """Whether the input's own views are enough."""
        return self.grid == self.rig.field.grid == grids.default_grid(self.grid)

    @cached_property
    def engine(self) -> "Engine":
        from lfsr_cli.models.provenance import notice
        from lfsr_cli.synthesis import Engine

        if isinstance(self.model, Engine):
            return self.model
        engine = Engine.load(self.model, quality=self.quality, device=self.device)
        if text := notice(engine.network):
            self.note(text)
        return engine

    def render(self, viewpoints: np.ndarray) -> Iterator[tuple[int, Pixels]]:
        from lfsr_cli.synthesis import render_views

        for done, view in enumerate(render_views(self.rig, viewpoints, self.engine), 1):
            yield view
            self.progress(done, len(viewpoints))

    def dense(self) -> PosedField:
        field = self.rig.field
        if self.grid != field.grid:
            self.engine.check_fills(field.grid, self.grid)
            self.note(
                f"filling {grids.as_text(field.grid)} views to {grids.as_text(self.grid)} with {self.engine.name}"
            )
            views = ((*divmod(at, self.grid[1]), view) for at, view in self.render(grids.viewpoints_of(self.grid)))
            field = ViewStream(self.grid, field.size, field.channels, field.dtype, views, field.source).collect()
        positions, offsets = self._cameras
        return PosedField(field, positions / self.step, offsets)

    @property
    def step(self) -> float:
        """The distance between the dense grid's neighbouring columns, or a lone column's rows, in the rig's unit."""
        axis = 1 if self.grid[1] > 1 else 0
        return float(np.diff(self._cameras[0][..., axis], axis=axis).mean())

    @cached_property
    def _cameras(self) -> tuple[Floats, Floats]:
        """The rig's positions and offsets at each view of the dense grid, counted from its central one."""
        down, across = (
            np.maximum(0, 1 - np.abs(np.linspace(0, given - 1, count)[:, None] - np.arange(given)))
            for given, count in zip(self.rig.field.grid, self.grid, strict=True)
        )
        dense = np.einsum("ri,cj,kijp->krcp", down, across, _cameras_of(self.rig)).astype(np.float32)
        positions, offsets = (values - values[self.grid[0] // 2, self.grid[1] // 2] for values in dense)
        return positions, offsets


def _cameras_of(rig: Rig) -> Floats:
    """Positions and offsets (2, rows, columns, 2) in one frame, chained from cell to cell."""
    cameras = np.zeros((2, *rig.field.grid, 2), np.float32)
    for origin in np.ndindex(*(max(1, side - 1) for side in rig.field.grid)):
        places, *own = rig.cell(*origin)
        for place, camera in zip(places, np.stack(own, 1), strict=True):
            cameras[:, *place] = cameras[:, *origin] + camera - np.array(own)[:, 0]
    return cameras
