"""The tiling with which Qeg's figures were published, around any model."""

import numpy as np
import torch
from torch import Tensor

from lfsr_cli.cameras import Cameras
from lfsr_cli.models.interface import Model, Rendering
from lfsr_cli.ops.tiling import Window

PATCH = 128
STRIDE = 64
MARGIN = (PATCH - STRIDE) // 2


class PublishedTiling(Model):
    """Runs a model from scratch on each 128 px patch of the mirrored views, and keeps the central 64 px."""

    tile = STRIDE
    batch = 49

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model, self.grid = model, model.grid

    def prepare(self, corners: Tensor, cameras: Cameras) -> tuple[Tensor, Cameras]:
        for axis in (1, 2):
            length = corners.shape[axis]
            mirrored = np.pad(np.arange(length), (MARGIN, MARGIN + -length % STRIDE), "symmetric")
            corners = corners.index_select(axis, torch.tensor(mirrored, device=corners.device))
        return corners, cameras

    def render(self, state: tuple[Tensor, Cameras], targets: Tensor, window: Window) -> Rendering:
        corners, cameras = state
        patch = self.model.prepare(window._replace(height=PATCH, width=PATCH).crop(corners).contiguous(), cameras)
        whole, centre = Window(0, 0, PATCH, PATCH), window._replace(top=MARGIN, left=MARGIN)
        batches = targets.split(self.model.batch)
        return Rendering(torch.cat([centre.crop(self.model.render(patch, batch, whole).luma) for batch in batches]))
