"""A light field as the pictures need it: upright, with its cameras' places, and dense."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lfsr_cli import formats
from lfsr_cli.lightfield import Grid, LightField, Pixels, as_text, to_grid
from lfsr_cli.rig import Rig, calibrate
from lfsr_cli.synthesis import grids
from lfsr_cli.synthesis.plan import usable_block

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

    def __post_init__(self) -> None:
        if self.views:
            self.views = to_grid(self.views)
            formats.check_grid(self.views, "--views")

    @cached_property
    def inputs(self) -> LightField:
        return usable_block(self.field, self.crop)

    @cached_property
    def rig(self) -> Rig:
        rig = calibrate(
            self.inputs,
            orientation=self.orientation,
            max_size=self.max_size,
            allow_unrelated=self.allow_unrelated,
            ideal_lens=True,  # a lens's flaws would only blur a refocused picture and shake an orbit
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
        from lfsr_cli.synthesis import Engine

        if isinstance(self.model, Engine):
            return self.model
        engine = Engine.load(self.model, quality=self.quality, device=self.device)
        if text := engine.notice:
            self.note(text)
        return engine

    def render(self, viewpoints: np.ndarray) -> Iterator[tuple[int, Pixels]]:
        from lfsr_cli.synthesis import render_views

        for done, view in enumerate(render_views(self.rig, viewpoints, self.engine), 1):
            yield view
            self.progress(done, len(viewpoints))

    def dense(self) -> Rig:
        field = self.rig.field
        if self.grid != field.grid:
            self.engine.check_fills(field.grid, self.grid)
            self.note(f"filling {as_text(field.grid)} views to {as_text(self.grid)} with {self.engine.name}")
            views = ((*divmod(at, self.grid[1]), view) for at, view in self.render(grids.viewpoints_of(self.grid)))
            field = replace(field.stream(), grid=self.grid, views=views).collect()
        return self.rig.filled(field)
