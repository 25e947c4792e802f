"""The one value that says how a light field is read, filled and written. Its fields are named as the flags are.

`lfsr --help` reads the defaults from here, so nothing heavy is imported.
"""

from __future__ import annotations

import re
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
    from lfsr_cli.rig import Rig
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
    rig: Rig | None = None  # one that was found before, which only `max_size` still changes
    # The model, as `Engine.load` has them.
    model: str | Path | Model | Engine = "sweep"
    quality: str | None = None
    device: str | torch.device = "auto"
    precision: str = "auto"
    chroma: str | None = None
    published_recipe: bool = False
    # What stays still in an animation, a quilt or a pair, and how far the camera moves.
    at: tuple[int, int] | None = None
    focus: float | None = None
    swing: float | None = None
    # What is written.
    to: str | None = None
    display: str | None = None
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
        if self.rig:  # a dark or blurred frame must be read as the rig's own was
            object.__setattr__(self, "grid", self.grid or self.rig.given.grid)
            object.__setattr__(self, "order", self.order or (None if self.rig.given.ordered else "stored"))
        if self.views:
            check_grid(self.views, "--views")
        if not isinstance(self.margin, Integral) or self.margin < 0:
            raise UsageError(f"--margin is {self.margin!r}. Give a whole number of views, such as 1.")
        object.__setattr__(self, "margin", int(self.margin))
        if self.at is not None:
            object.__setattr__(self, "at", _to_pixel(self.at))

    @classmethod
    def of(cls, keywords: Keywords, views: GridLike | None = None) -> Options:
        """A public function's `options`, with its other keywords laid over them."""
        changes: dict[str, Any] = {**keywords} if views is None else {**keywords, "views": views}
        base: Options = changes.pop("options", None) or cls()
        changes["progress"] = changes.get("progress") or base.progress
        return replace(base, **changes)


def _to_pixel(value: Any) -> tuple[int, int]:
    """`"120,80"` and `(120, 80)` are x and y. A fraction of a pixel is dropped."""
    text = value if isinstance(value, str) else ",".join(map(str, value))
    if not (match := re.fullmatch(",".join([r"\s*(-?\d{1,9})(?:\.\d*)?\s*"] * 2), text)):
        raise UsageError(f"'{text}' is not a pixel. Give --at as x and y, such as 120,80.")
    return int(match[1]), int(match[2])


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
    rig: Rig | None
    model: str | Path | Model | Engine
    quality: str | None
    device: str | torch.device
    precision: str
    chroma: str | None
    published_recipe: bool
    to: str | None
    display: str | None
    at: tuple[int, int] | str | None
    focus: float | None
    swing: float | None
    overwrite: bool
    progress: Progress | None
    note: Note
