"""Cells whose corners have been matched: what all of their targets share."""

from typing import NamedTuple

import torch
from torch import Tensor

from lfsr_cli.cameras import Cameras
from lfsr_cli.metrics import LUMA_BLACK
from lfsr_cli.models.sweep2.backward_warp import Warped
from lfsr_cli.models.sweep2.forward_warp import Viewpoints, depth_buffer, surfaces
from lfsr_cli.models.sweep2.maps import HOLE, from_blocks, halved_min, rimmed, to_blocks
from lfsr_cli.models.sweep2.renderer import Blend, Renderer
from lfsr_cli.models.sweep2.search import Geometry
from lfsr_cli.ops.tiling import Window

OUTSIDE = 4096.0  # the disparity of whatever lies beyond a view's edge: it hides everything


class MatchedCells(NamedTuple):
    """B of them, each of V distinct views. A pair serves as both rows."""

    images: Tensor  # (V, B, H + 2, W + 2, 4): light and chroma, exposed alike, and disparity
    unwarped: Tensor  # (V, B, 1, 4, H/2, W/2): that light again, in blocks
    confirmed: Tensor  # (V, B, H, W): disparity, with holes
    backdrop: Tensor  # (B, 1, H/4, W/4): the farthest that any corner sees there
    gains: Tensor  # (V, B)
    cameras: Cameras  # (4, B, 2)
    largest_shift: Tensor  # across a cell

    @classmethod
    def of(cls, views: Tensor, geometry: Geometry, cameras: Cameras) -> "MatchedCells":
        """From luma and chroma (V, B, 3, H, W)."""
        disparity, confirmed, gains = geometry
        images = rimmed([*views.unbind(2), disparity], [None, None, None, OUTSIDE])
        images[..., 0] -= LUMA_BLACK
        images.flatten(3).mul_(
            torch.stack([gains, gains, gains, gains**0], 2).repeat(1, 1, images.shape[3])[:, :, None]
        )
        unwarped = to_blocks(images[:, :, None, 1:-1, 1:-1, 0])
        return cls(
            images,
            unwarped,
            confirmed,
            halved_min(halved_min(disparity.amin(0)))[:, None],
            gains,
            cameras,
            torch.stack(disparity.aminmax()).abs().amax(),
        )

    def disparity(self, viewpoints: Viewpoints) -> Tensor:
        """The targets' own (B, T, H, W). The corners vote, as one depth buffer would widen every outline."""
        whole = Window(0, 0, *self.confirmed.shape[2:])
        each = (Viewpoints(*(part[corner:] for part in viewpoints)) for corner in range(len(self.confirmed)))
        votes = torch.stack(
            [depth_buffer(one[None], seen, whole, 0) for one, seen in zip(self.confirmed, each, strict=True)]
        )
        median = votes.masked_fill_(votes == HOLE, torch.nan).nanmedian(0).values
        return surfaces(median.nan_to_num_(HOLE), self.backdrop, 2)[0]

    def surfaces(self, viewpoints: Viewpoints, window: Window, count: int) -> Tensor:
        """A window of the targets' disparity, and perhaps of a second surface (count, B, T, h, w)."""
        reach = 0.0
        if window[2:] != self.confirmed.shape[2:]:  # only a tile needs to know, and has to wait for a GPU
            reach = float(self.largest_shift * viewpoints.steps.abs().amax() + viewpoints.offsets.abs().amax())
        buffer = depth_buffer(self.confirmed, viewpoints, window, reach)
        return surfaces(buffer, window.shrunk(4).crop(self.backdrop), count)

    def render(self, renderer: Renderer, viewpoints: Viewpoints, window: Window) -> tuple[Tensor, Blend]:
        """A window of the targets' luma and chroma (3, B, T, h, w), each at the exposure of its place."""
        rows, design = 4 // len(self.images), renderer.design
        surfaces = to_blocks(self.surfaces(viewpoints, window, design.surfaces))
        warped = [Warped.of(self.images.unbind() * rows, one, viewpoints, window, design.sampling) for one in surfaces]
        unwarped, gains = window.shrunk(2).crop(self.unwarped), self.gains
        if rows > 1:
            unwarped, gains = torch.cat([unwarped] * rows), torch.cat([gains] * rows)
        planes, blend = renderer(warped, surfaces, unwarped, viewpoints)
        planes = from_blocks(planes).mul_((viewpoints.shares / gains[..., None]).sum(0)[..., None, None])
        planes[0] += LUMA_BLACK
        return planes, blend
