"""What a network learns or serves: a square of views, made from the four corners inside its margin."""

from dataclasses import dataclass
from itertools import product

import torch
from torch import Tensor

from lfsr_cli.cameras import line_viewpoints
from lfsr_cli.errors import UsageError
from lfsr_cli.lightfield import Grid, GridLike, as_task, to_grid

LARGEST_SIDE = 65


@dataclass(frozen=True)
class Task:
    """Views are numbered row by row. The default is the papers' 2×2 → 7×7."""

    side: int = 7
    margin: int = 0

    @classmethod
    def of(cls, views: GridLike, margin: int) -> "Task":
        rows, columns = grid = to_grid(views)
        if rows != columns or not isinstance(margin, int) or margin < 0 or not 2 * margin + 1 < rows <= LARGEST_SIDE:
            raise UsageError(
                f"a network fills 2×2 views to a square of up to {LARGEST_SIDE} a side that leaves room inside its "
                f"margin, not to {as_task(grid, margin)}. Try 7x7, or 8x8 with a margin of 1 or 2."
            )
        if rows == 2:
            raise UsageError("a network that fills 2×2 views to 2×2 makes none. Try 7x7.")
        return cls(rows, margin)

    @property
    def grid(self) -> Grid:
        return self.side, self.side

    @property
    def views(self) -> int:
        return self.side**2

    @property
    def inputs(self) -> list[int]:
        ends = self.margin, self.side - 1 - self.margin
        return [row * self.side + column for row, column in product(ends, ends)]

    @property
    def new(self) -> list[int]:
        return sorted({*range(self.views)} - {*self.inputs})

    @property
    def settings(self) -> dict[str, int]:
        """For a checkpoint. That of the papers' task has none, so earlier releases open it too."""
        return {} if self == Task() else {"views": self.side, "margin": self.margin}

    def positions(self) -> Tensor:
        """Each view's place (views, 2). The inputs are the corners of the unit square."""
        line = torch.tensor(line_viewpoints(self.side, self.margin), dtype=torch.float32)
        return torch.cartesian_prod(line, line)

    def numbers(self, targets: Tensor) -> Tensor:
        """Targets (T, 2) -> the numbers (T,) of the nearest views."""
        steps = (targets * (self.side - 1 - 2 * self.margin)).round().long() + self.margin
        row, column = steps.clamp(0, self.side - 1).unbind(1)
        return row * self.side + column
