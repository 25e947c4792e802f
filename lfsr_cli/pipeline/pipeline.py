"""`build_pipeline` is the one place where reading, the rig and a model are put together."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np

from lfsr_cli.allocator import release_freed_memory
from lfsr_cli.formats import check_grid
from lfsr_cli.lightfield import Floats, Grid, LightField, Pixels, ViewStream, as_text
from lfsr_cli.metrics import view_psnr
from lfsr_cli.pipeline import grids
from lfsr_cli.pipeline.engines import load_engine, with_engine
from lfsr_cli.pipeline.options import Options
from lfsr_cli.pipeline.reading import Source, as_field
from lfsr_cli.pipeline.selection import Selection, Selector, corners_if_dense, lit_views
from lfsr_cli.rig import Rig, calibrate, for_frame

if TYPE_CHECKING:
    from lfsr_cli.synthesis import Engine
    from lfsr_cli.synthesis.viewpoints import Cells


def calibrated_rig(inputs: LightField, options: Options) -> Rig:
    if options.rig:
        return for_frame(options.rig, inputs, options.max_size)
    return calibrate(
        inputs,
        orientation=options.orientation,
        max_size=options.max_size,
        allow_unrelated=options.allow_unrelated,
        ideal_lens=options.ideal_lens,
        align=options.align,
    )


def build_pipeline(
    source: Source,
    options: Options,
    select: Selector = corners_if_dense,
    find_rig: Callable[[LightField, Options], Rig] = calibrated_rig,
) -> "Pipeline":
    """Read a light field, choose its inputs, find their rig and, if any view will be new, load the model."""
    selection = select(as_field(source, options), options)
    inputs, margin = selection.inputs, options.margin
    if inputs.grid == (selection.views or grids.default_grid(inputs.grid, margin)):
        rig = find_rig(inputs, options)
    else:
        with ThreadPoolExecutor(1) as pool:  # the views decode, and their rig is found, while torch imports
            finding = pool.submit(find_rig, inputs, options)
            loaded, rig = with_engine(options), finding.result()
        if loaded.model is not options.model:  # once in a batch
            release_freed_memory()  # what that thread freed stays in its own arena, where synthesis cannot reuse it
        options = loaded
    grid = selection.views or grids.default_grid(rig.given_grid, margin)  # unordered photos have no grid until now
    check_grid(grid, f"--margin {margin}")
    grids.check_holds(grid, rig.given_grid, inputs.name, margin)
    for text in rig.notes:
        options.note(text)
    return Pipeline(options, selection, rig, grid)


def display_pipeline(source: Source, options: Options) -> "Pipeline":
    """For what people look at: every lit view counts, and a lens's flaws would only blur or shake the picture."""
    return build_pipeline(source, replace(options, ideal_lens=True), lit_views)


@dataclass(frozen=True)
class Pipeline:
    """All that is decided before a model runs, and the ways to run it. Views are made as they are consumed."""

    options: Options
    selection: Selection
    rig: Rig
    grid: Grid  # of the output, in the user's order

    @cached_property
    def engine(self) -> "Engine":
        return load_engine(self.options)

    @cached_property
    def _prepared(self) -> "Cells":
        return {}

    @property
    def upright_grid(self) -> Grid:
        return self.rig.orientation.turn_grid(self.grid)

    @property
    def is_dense(self) -> bool:
        """Whether the input's own views are enough."""
        return self.grid == self.rig.given_grid == grids.default_grid(self.grid)

    def render(self, viewpoints: Floats, *, exact: bool = False) -> Iterator[tuple[int, Pixels]]:
        """As `render_views` gives them."""
        from lfsr_cli.synthesis import render_views

        views = render_views(self.rig, viewpoints, self.engine, exact=exact, prepared=self._prepared)
        for done, view in enumerate(views, 1):
            yield view
            self.options.progress(done, len(viewpoints))

    def stream(self, *, exact: bool = False) -> ViewStream:
        """The whole grid, in the user's order."""
        margin = self.options.margin
        self.engine.check_fills(self.rig.given_grid, self.grid, margin)
        upright, originals = self.upright_grid, grids.input_places(self.rig.given_grid, self.grid, margin)
        places = [self.rig.orientation.given_place(row, column, upright) for row, column in np.ndindex(upright)]
        made = self._stream(self.grid, places, grids.viewpoints_of(upright, margin), exact)
        made = replace(made, record=made.record | {"originals": [list(place) for place in originals]})
        truth = self.selection.truth
        return made if truth is None or self.rig.resampled else scored(made, truth, originals)

    def row(self, viewpoints: Floats) -> ViewStream:
        """Any viewpoints (N, 2), as one row of views."""
        places = [(0, column) for column in range(len(viewpoints))]
        return self._stream((1, len(places)), places, viewpoints, exact=False)

    def disparity(self, place: Grid, side: int | None = None) -> Floats:
        """An upright input view's, per step of the rig's cameras. `render` reuses the match.

        With a `side`, views no longer than that are matched instead. The map is then smaller, but its values are not.
        """
        from lfsr_cli.synthesis import disparity_map

        rig, last = self.rig.shrunk(side) if side else self.rig, np.array(self.rig.field.grid) - 1
        disparity = disparity_map(rig, place / np.maximum(last, 1), self.engine, {} if side else self._prepared)
        places, cameras = rig.cell(*np.minimum(place, last - 1).clip(0).tolist())
        step = np.ptp(rig.cameras.among(places).positions, axis=0).max() / np.ptp(cameras.positions, axis=0).max()
        return disparity * float(max(self.rig.field.size) / max(rig.field.size) / max(step, 0.05))

    def dense_rig(self, *, exact: bool = False) -> Rig:
        """The whole grid, upright and with every view's camera. No model is loaded unless a view is new."""
        rig = self.rig
        if self.grid == rig.given_grid:
            return rig.filled(rig.field)
        made = self.stream(exact=exact)
        self.options.note(
            f"filling {as_text(rig.field.grid)} views to {as_text(self.upright_grid)} with {self.engine.name}"
        )
        return rig.filled(rig.orientation.to_upright(made.collect()), self.options.margin)

    def _stream(self, grid: Grid, places: list[Grid], viewpoints: Floats, exact: bool) -> ViewStream:
        rig, engine = self.rig, self.engine
        views = ((*places[index], pixels) for index, pixels in self.render(viewpoints, exact=exact))
        record = {"model": engine.name, "settings": engine.settings, "rig": rig.record, "notes": list(rig.notes)}
        dtype = np.dtype(np.float32) if exact else rig.field.dtype
        return replace(rig.field.stream(), grid=grid, dtype=dtype, views=views, record=record)


def scored(made: ViewStream, truth: LightField, originals: list[Grid]) -> ViewStream:
    """The same views, with the new ones' mean Y PSNR against the real ones measured as they pass."""
    scores = []

    def views() -> Iterator[tuple[int, int, Pixels]]:
        for row, column, pixels in made.views:
            yield row, column, pixels
            if (row, column) not in originals:
                scores.append(view_psnr(pixels, truth.view(row, column)))

    return replace(made, views=views(), measured=lambda: {"psnr": fmean(scores)} if scores else {})
