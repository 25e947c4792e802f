"""The one value that says how a light field is read, filled and written. Its fields are named as the flags are.

`lfsr --help` reads the defaults from here, so nothing heavy is imported.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from lfsr_cli.errors import UsageError
from lfsr_cli.progress import Note, Progress, ignore

if TYPE_CHECKING:
    import torch

    from lfsr_cli.lightfield import Grid, GridLike
    from lfsr_cli.models.interface import Model
    from lfsr_cli.synthesis import Engine


@dataclass(frozen=True, kw_only=True)
class Options:
    # How a path is read. What is not given is found from names and pixels.
    layout: str | None = None
    grid: Grid | None = None
    order: str | None = None
    allow_unrelated: bool = False
    # Which views go in, and which come out.
    crop: Grid | None = None
    views: Grid | None = None
    margin: int = 0  # rings of those views that lie outside the inputs
    # The rig, as `calibrate` has them.
    orientation: str = "auto"
    max_size: int | None = None
    ideal_lens: bool = False
    align: bool = True
    # The model, as `Engine.load` has them.
    model: str | Path | Model | Engine = "sweep"
    quality: str | None = None
    device: str | torch.device = "auto"
    precision: str = "auto"
    chroma: str | None = None
    published_recipe: bool = False
    # What is written.
    to: str | None = None
    display: str | None = None
    focus: float | None = None
    overwrite: bool = False
    # Who is told.
    progress: Progress = ignore
    note: Note = ignore

    def __post_init__(self) -> None:
        from lfsr_cli.formats.limits import check_grid
        from lfsr_cli.lightfield import to_grid

        for name in ("grid", "crop", "views"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, to_grid(value))
        if self.views:
            check_grid(self.views, "--views")
        if not isinstance(self.margin, Integral) or self.margin < 0:
            raise UsageError(f"--margin is {self.margin!r}. Give a whole number of views, such as 1.")
        object.__setattr__(self, "margin", int(self.margin))
        if self.to == "quilt" and self.views:
            raise UsageError("a quilt has the views that its --display needs, so leave out --views.")
        if self.to != "quilt" and (self.display or self.focus is not None):
            raise UsageError("--display and --focus are for --to quilt.")

    @classmethod
    def of(cls, keywords: Keywords, views: GridLike | None = None) -> Options:
        """A public function's `options`, with its other keywords laid over them."""
        changes: dict[str, Any] = {**keywords} if views is None else {**keywords, "views": views}
        base: Options = changes.pop("options", None) or cls()
        changes["progress"] = changes.get("progress") or base.progress
        return replace(base, **changes)


class Keywords(TypedDict, total=False):
    """What every public function takes: the same fields one by one, but for `views`, which some take by position."""

    options: Options
    layout: str | None
    grid: GridLike | None
    order: str | None
    allow_unrelated: bool
    crop: GridLike | None
    margin: int
    orientation: str
    max_size: int | None
    ideal_lens: bool
    align: bool
    model: str | Path | Model | Engine
    quality: str | None
    device: str | torch.device
    precision: str
    chroma: str | None
    published_recipe: bool
    to: str | None
    display: str | None
    focus: float | None
    overwrite: bool
    progress: Progress | None
    note: Note
