"""What calibration finds: an upright light field and its cameras."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from lfsr_cli.cameras import Cameras
from lfsr_cli.lightfield import Floats, Grid, LightField, Pixels
from lfsr_cli.ops.scaling import shrink
from lfsr_cli.rig.homography import Box, resizing, translation
from lfsr_cli.rig.layout import Order
from lfsr_cli.rig.motion import Moved
from lfsr_cli.rig.orientation import ORIENTATIONS, Orientation
from lfsr_cli.rig.views import Given, GivenViews


class Cell(NamedTuple):
    """Four neighbouring views, as a model takes them. A pair lists each view twice."""

    places: tuple[Grid, ...]  # in the upright grid
    cameras: Cameras  # counted from the first, the longer side being 1


@dataclass(frozen=True)
class Rig:
    field: LightField  # upright; scaled, aligned or cropped only if `resampled`
    orientation: Orientation  # of the user's order, which the output keeps
    cameras: Cameras  # (rows, columns, 2), in the field's pixels
    median_disparity: float = 0.0  # of the scene, per step between cameras
    resampled: bool = False
    crop: Box | None = None  # of the aligned views, in the one that was not warped
    given: Given = dataclasses.field(kw_only=True)
    alignment: Callable[[GivenViews], Callable[[int], Pixels]] | None = None  # as `Alignment.applied`
    shuffle: Order | None = None  # the given views' numbers, where no orientation describes their order
    notes: tuple[str, ...] = ()
    moved: dict[Grid, Moved] = dataclasses.field(default_factory=dict)  # by upright place, if the scene was not still
    # From the first view's pixels, as it was read, to the field's.
    first_warp: Floats = dataclasses.field(default_factory=lambda: np.eye(3))

    @classmethod
    def ideal(cls, field: LightField, orientation: Orientation = ORIENTATIONS["upright"]) -> "Rig":
        """The views as they are given, on an even square grid."""
        upright = replace(orientation.to_upright(field), ordered=True)
        return cls(upright, orientation, Cameras.regular(upright.grid), given=Given(field.grid, field.size))

    @property
    def given_grid(self) -> Grid:
        """In the user's order."""
        return self.orientation.turn_grid(self.field.grid)

    @property
    def first_place(self) -> Grid:
        """Where the view in which users point stands in the upright grid."""
        number = self.field.first.number
        if self.shuffle is None:
            return self.orientation.upright_place(*divmod(number, self.given_grid[1]), self.given_grid)
        given, held = np.maximum(np.array(self.shuffle.shape) - 1, 1), np.array(self.field.grid) - 1
        row, column = (np.argwhere(self.shuffle == number)[0] * held // given).tolist()  # the grid may have been filled
        return row, column

    @property
    def record(self) -> dict[str, Any]:
        """For lightfield.json."""
        record: dict[str, Any] = {"orientation": self.orientation.name, "resampled": self.resampled}
        if self.crop is not None:
            record["crop"] = dict(zip(("top", "left", "height", "width"), self.crop, strict=True))
        if self.shuffle is not None:
            record["order"] = self.shuffle.tolist()
        if self.cameras.aberration:
            record["aberration"] = self.cameras.aberration
        if self.moved:
            record["moved"] = True
        return record

    def cell(self, row: int, column: int) -> Cell:
        """The cell whose top-left view is at this upright place."""
        rows, columns = self.field.grid
        places = tuple((r, c) for r in (row, min(row + 1, rows - 1)) for c in (column, min(column + 1, columns - 1)))
        positions, offsets, aberration = self.cameras.among(places).astype(np.float32)
        height, width = positions[2:, 0] - positions[:2, 0], positions[1::2, 1] - positions[::2, 1]
        longer = max(height.mean(), width.mean())
        if longer < 0.05:  # the same view twice, or a stated order that the pictures contradict
            positions, longer = np.array(places, np.float32), 1
        return Cell(places, Cameras((positions - positions[0]) / longer, offsets - offsets[0], aberration))

    def select(self, rows: list[int], columns: list[int]) -> "Rig":
        """That of some of the views, for measuring: nothing in them counts as moved."""
        cameras = self.cameras.at(np.ix_(rows, columns))
        return replace(self, field=self.field.select(rows, columns), cameras=cameras, moved={})

    def filled(self, dense: LightField, margin: int = 0) -> "Rig":
        """That of a finer grid of upright views around its own. A step is 1 from one column of them to the next."""
        cameras = self.cameras.astype(np.float32).interpolated(dense.grid, margin).astype(np.float32)
        cameras = cameras.relative_to(cameras.at(dense.centre))
        axis = 1 if dense.grid[1] > 1 else 0  # a lone column is measured along its rows
        step = float(np.diff(cameras.positions[..., axis], axis=axis).mean())
        cameras = cameras._replace(positions=cameras.positions / step)
        return replace(self, field=dense, cameras=cameras, median_disparity=self.median_disparity * step, moved={})

    def within(self, box: Box) -> "Rig":
        """With every view cropped alike."""
        (top, left, height, width), field = box, self.field
        area = np.s_[top : top + height, left : left + width]
        return replace(
            self,
            field=replace(field, size=(height, width), view=lambda row, column: field.view(row, column)[area].copy()),
            resampled=True,
            moved={place: maps.within(box, field.size) for place, maps in self.moved.items()},
            first_warp=translation(-np.array([left, top], float)) @ self.first_warp,
        )

    def shrunk(self, side: int) -> "Rig":
        """With views no longer than this. Disparities shrink alike."""
        small = shrink(self.field, side)
        scale = max(small.size) / max(self.field.size)
        cameras, median_disparity = self.cameras.scaled(scale), self.median_disparity * scale
        first_warp = resizing(self.field.size, small.size) @ self.first_warp
        return replace(self, field=small, cameras=cameras, median_disparity=median_disparity, first_warp=first_warp)
