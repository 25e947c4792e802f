"""One account of how the views were shot, which the pixels can be held against."""

from dataclasses import dataclass, replace

import numpy as np

from lfsr_cli.cameras import Cameras
from lfsr_cli.lightfield import Floats, Size
from lfsr_cli.rig.homography import project, to_yx
from lfsr_cli.rig.layout import Order, ring_of
from lfsr_cli.rig.reconstruction import Reconstruction


@dataclass(frozen=True)
class Pose:
    """Every camera's place, in the pixels of grey views of `size`."""

    order: Order
    cameras: Cameras  # of the upright grid, once the views are warped
    median_disparity: float  # of the scene, per step
    size: Size
    warps: Floats  # (V, 3, 3) by the given views' numbers, about the picture's centre
    ring: list[int]  # the views by which it is judged
    by_hand: bool = False

    @classmethod
    def of(
        cls, order: Order, cameras: Cameras, median_disparity: float, size: Size, sfm: Reconstruction | None = None
    ) -> "Pose":
        """With no view warped."""
        measured = np.isfinite(sfm.positions[:, 0]) if sfm else np.ones(order.size, bool)
        unwarped = np.tile(np.eye(3), (order.size, 1, 1))
        return cls(order, cameras, median_disparity, size, unwarped, ring_of(order, measured))

    def ideal(self, order: Order) -> "Pose":
        """An even square grid in this order."""
        return replace(Pose.of(order, Cameras.regular(order.shape), 0.0, self.size), ring=self.ring)

    def reversed(self) -> "Pose":
        """With near and far exchanged, which geometry cannot tell apart."""
        order, cameras = self.order[::-1, ::-1], self.cameras.reversed()
        return replace(self, order=order, cameras=cameras, median_disparity=-self.median_disparity)

    @property
    def warped(self) -> Floats:
        """(V,) mask of the views that must be resampled."""
        return np.abs(self.warps - np.eye(3)).max((1, 2)) > 1e-9

    def by_view(self, values: Floats) -> Floats:
        """Values (rows, columns, 2) of the upright grid -> (V, 2) by the given views' numbers."""
        return values.reshape(-1, 2)[self.order.argsort(None)]

    def disparities(self, sfm: Reconstruction) -> Floats:
        """(N,): those of the tracked points, per step."""
        seen = project(self.warps, sfm.tracks - (np.array(self.size[::-1]) - 1) / 2)
        seen = to_yx(seen) - self.by_view(self.cameras.offsets)[:, None]
        positions = np.where(np.isnan(seen), np.nan, self.by_view(self.cameras.positions)[:, None])
        positions -= np.nanmean(positions, 0)
        return -np.nansum(seen * positions, (0, 2)) / (np.nansum(positions**2, (0, 2)) + 1e-12)
