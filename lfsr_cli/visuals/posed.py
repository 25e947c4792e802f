"""An upright light field together with the places of its cameras."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from lfsr_cli.lightfield import Grid, LightField
from lfsr_cli.scaling import shrink
from lfsr_cli.visuals.pixels import Floats


@dataclass(frozen=True)
class PosedField:
    """A point of disparity d at pixel p of the central view is at p - d * positions[v] + offsets[v] in view v."""

    field: LightField
    positions: Floats  # (rows, columns, 2) as (y, x), in steps between neighbouring views, 0 at the central view
    offsets: Floats  # (rows, columns, 2), in pixels

    @classmethod
    def regular(cls, field: LightField) -> "PosedField":
        """For cameras on a perfect square grid."""
        steps = np.moveaxis(np.indices(field.grid), 0, -1) - np.array(field.grid) // 2
        return cls(field, steps.astype(np.float32), np.zeros(steps.shape, np.float32))

    @property
    def centre(self) -> Grid:
        return self.field.grid[0] // 2, self.field.grid[1] // 2

    @property
    def places(self) -> list[Grid]:
        return list(product(range(self.field.grid[0]), range(self.field.grid[1])))

    def shift(self, place: Grid, disparity: Floats | float) -> tuple[Floats, Floats]:
        """How far down and right of its place in the central view a point appears in this view."""
        (y, x), (offset_y, offset_x) = self.positions[place], self.offsets[place]
        return offset_y - disparity * y, offset_x - disparity * x

    def shrink(self, longest_side: int) -> "PosedField":
        """The same cameras with views no longer than this. Disparities shrink alike."""
        small = shrink(self.field, longest_side)
        return PosedField(small, self.positions, self.offsets * (max(small.size) / max(self.field.size)))
