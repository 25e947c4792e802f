"""From views as they were given to an upright, aligned light field and its cameras."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lfsr_cli.lightfield import Grid, LightField
from lfsr_cli.rig.orientation import Orientation


class Cell(NamedTuple):
    """Four neighbouring views, as `models.interface` orders and describes them. A pair lists each view twice."""

    places: tuple[Grid, ...]  # in the upright grid
    positions: NDArray[np.float32]  # (4, 2)
    offsets: NDArray[np.float32]  # (4, 2), in pixels


@dataclass(frozen=True)
class Rig:
    field: LightField  # upright; scaled, aligned and cropped only if `resampled`
    orientation: Orientation  # of the user's order, which the output keeps
    resampled: bool = False
    zero_parallax: float = 0.0
    notes: tuple[str, ...] = ()

    @property
    def record(self) -> dict[str, Any]:
        return {"orientation": self.orientation.name, "resampled": self.resampled}

    def cell(self, row: int, column: int) -> Cell:
        """The cell whose top-left view is at this upright place."""
        rows, columns = self.field.grid
        places = tuple((r, c) for r in (row, min(row + 1, rows - 1)) for c in (column, min(column + 1, columns - 1)))
        return Cell(
            places, np.array(places, np.float32) - np.array(places[0], np.float32), np.zeros((4, 2), np.float32)
        )


def calibrate(
    field: LightField, *, orientation: str = "auto", max_size: int | None = None, allow_unrelated: bool = False
) -> Rig:
    stated = Orientation() if orientation == "auto" else Orientation.named(orientation)
    return Rig(stated.to_upright(field), stated)
