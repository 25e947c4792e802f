"""The tiling with which Qeg's figures were published, around any model."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from lfsr_cli.cameras import Cameras
from lfsr_cli.models.interface import Model, Rendering
from lfsr_cli.ops.tiling import Window
from lfsr_cli.synthesis.device import upload

PATCH = 128
STRIDE = 64
MARGIN = (PATCH - STRIDE) // 2


class PublishedTiling(Model):
    """Runs a model from scratch on each 128 px patch, and keeps the central 64 px.

    The views are mirrored for 32 px on every side, and patches that reach further are filled with zeros.
    """

    tile: int = STRIDE
    batch = 49

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model, self.grid = model, model.grid

    def prepare(self, corners: Tensor, cameras: Cameras) -> tuple[Tensor, Cameras]:
        for axis in (-2, -1):
            length = corners.shape[axis]
            mirrored = np.pad(np.arange(length), MARGIN, "symmetric")
            corners = corners.index_select(axis, upload(mirrored, corners.device))
        return F.pad(corners, (0, -corners.shape[-1] % STRIDE, 0, -corners.shape[-2] % STRIDE)), cameras

    def render(self, state: tuple[Tensor, Cameras], targets: Tensor, window: Window) -> Rendering:
        corners, cameras = state
        patch = self.model.prepare(window._replace(height=PATCH, width=PATCH).crop(corners).contiguous(), cameras)
        whole, centre = Window(0, 0, PATCH, PATCH), window._replace(top=MARGIN, left=MARGIN)
        batches = targets.split(self.model.batch)
        return Rendering(torch.cat([centre.crop(self.model.render(patch, batch, whole).luma) for batch in batches]))
