"""A network of your own, which every lfsr command can run and train. From the repository's root:

export PYTHONPATH=examples
lfsr train examples/custom_model.toml runs/custom
lfsr upscale INPUT dense/ --model custom_model:TinyNet@runs/custom/model.safetensors
"""

import torch
from torch import Tensor, nn

from lfsr_cli.models.interface import Cameras, Model, Rendering, Window, corner_weights

GAIN = 16  # views differ by about 1/16; convolutions learn best near 1


class TinyNet(Model):
    """Blends the corners, and corrects the blend from how each corner differs from it."""

    halo = 3  # one pixel for each 3×3 convolution
    batch = 8

    def __init__(self, width: int = 32) -> None:
        super().__init__(width=width)  # a checkpoint stores these settings, and builds the model from them
        self.correction = nn.Sequential(
            nn.Conv2d(4 + 1 + 2, width, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(width, width, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(width, 1, 3, padding=1),
        )

    def prepare(self, corners: Tensor, cameras: Cameras) -> Tensor:
        """Work that all targets share, such as matching, belongs here."""
        return corners

    def render(self, state: Tensor, targets: Tensor, window: Window) -> Rendering:
        corners = window.crop(state)  # (4, h, w)
        blend = (corner_weights(targets)[:, :, None, None] * corners).sum(1, keepdim=True)  # (T, 1, h, w)
        places = targets[:, :, None, None].expand(-1, -1, window.height, window.width)
        correction = self.correction(torch.cat([GAIN * (corners - blend), blend, places], 1))
        return Rendering((blend + correction / GAIN)[:, 0])
