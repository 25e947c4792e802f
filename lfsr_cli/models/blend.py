"""The floor for every other model: bilinear interpolation across the views, with no geometry."""

from torch import Tensor

from lfsr_cli.cameras import Cameras
from lfsr_cli.models.interface import Model, Rendering, corner_weights
from lfsr_cli.ops.tiling import Window


class Blend(Model):
    def prepare(self, corners: Tensor, cameras: Cameras) -> Tensor:
        return corners

    def render(self, state: Tensor, targets: Tensor, window: Window) -> Rendering:
        return Rendering((corner_weights(targets)[..., None, None] * window.crop(state)).sum(1))
