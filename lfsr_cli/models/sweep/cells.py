"""A cell's way through sweep: this design's matcher, and then the second design's warps and renderer."""

from collections.abc import Callable

from torch import Tensor

from lfsr_cli.cameras import Cameras
from lfsr_cli.models.sweep.search import Estimate
from lfsr_cli.models.sweep2.maps import HOLE, doubled_disparity, repeated
from lfsr_cli.models.sweep2.renderer import Renderer
from lfsr_cli.models.sweep2.search import Geometry
from lfsr_cli.models.sweep2.warping import Warping


def geometry_of(estimate: Estimate, gains: Tensor, halved: bool) -> Geometry:
    """At full resolution, for a batch of one."""
    disparity, confirmed = estimate.disparity[:, None], estimate.confirmed[:, None]
    if halved:
        disparity = doubled_disparity(disparity)
        confirmed = disparity.masked_fill(repeated(confirmed) == HOLE, HOLE)
    return Geometry(disparity, confirmed, gains[:, None])


class Cells(Warping):
    """It borrows its networks from a `Sweep`."""

    def __init__(self, match: Callable[[Tensor, Cameras], tuple[Estimate, Tensor]], renderer: Renderer) -> None:
        super().__init__()
        self.match, self.borrowed = match, renderer

    @property
    def renderer(self) -> Renderer:
        return self.borrowed

    def geometry(self, views: Tensor, cameras: Cameras) -> Geometry:
        estimate, gains = self.match(views[:, 0, 0], cameras.map(lambda values: values[:, 0]))
        return geometry_of(estimate, gains, estimate.disparity.shape[1] < views.shape[3])
