"""One account of how the views were shot, which the pixels can be held against."""

from dataclasses import dataclass, replace

import numpy as np

from lfsr_cli.lightfield import Size
from lfsr_cli.rig.layout import Order, ring_of
from lfsr_cli.rig.parallax import warped
from lfsr_cli.rig.shape import Shape
from lfsr_cli.rig.survey import Survey
from lfsr_cli.rig.tracking import Floats


@dataclass(frozen=True)
class Pose:
    """Every camera's place, in the (x, y) pixels of grey views of `size`."""

    order: Order
    shape: Shape  # of the views once they are warped
    size: Size
    warps: Floats  # (V, 3, 3) by the given views' numbers, about the picture's centre
    ring: list[int]  # the views by which it is judged
    by_hand: bool = False

    @classmethod
    def of(cls, order: Order, shape: Shape, size: Size, survey: Survey | None = None) -> "Pose":
        """With no view warped."""
        measured = np.isfinite(survey.positions[:, 0]) if survey else np.ones(order.size, bool)
        return cls(order, shape, size, np.tile(np.eye(3), (order.size, 1, 1)), ring_of(order, measured))

    def ideal(self, order: Order) -> "Pose":
        """An even square grid in this order."""
        return replace(Pose.of(order, Shape.ideal(order.shape), self.size), ring=self.ring)

    def reversed(self) -> "Pose":
        """With near and far exchanged, which geometry cannot tell apart."""
        return replace(self, order=self.order[::-1, ::-1], shape=self.shape.reversed())

    @property
    def warped(self) -> Floats:
        """(V,) mask of the views that must be resampled."""
        return np.abs(self.warps - np.eye(3)).max((1, 2)) > 1e-9

    def by_view(self, values: Floats) -> Floats:
        """Values (rows, columns, 2) of the upright grid -> (V, 2) by the given views' numbers."""
        return values.reshape(-1, 2)[self.order.argsort(None)]

    def disparities(self, survey: Survey) -> Floats:
        """(N,): those of the tracked points, per step."""
        seen = warped(self.warps, survey.tracks - (np.array(self.size[::-1]) - 1) / 2)
        seen = seen - self.by_view(self.shape.offsets)[:, None]
        positions = np.where(np.isnan(seen), np.nan, self.by_view(self.shape.positions)[:, None])
        positions -= np.nanmean(positions, 0)
        return -np.nansum(seen * positions, (0, 2)) / (np.nansum(positions**2, (0, 2)) + 1e-12)
