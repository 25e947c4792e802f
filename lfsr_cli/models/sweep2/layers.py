"""What sweep's two networks share. Features are (N, C, h, w), channels-last, with one place for each 2×2 block."""

import torch.nn.functional as F
from torch import Tensor, nn

CONTRAST = 30  # brings typical differences of luma to about 1


def conv(inputs: int, outputs: int, size: int = 3, stride: int = 1, bias: bool = True) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=bias)


def enlarged(features: Tensor, like: Tensor) -> Tensor:
    return F.interpolate(features, scale_factor=2)[..., : like.shape[-2], : like.shape[-1]].to(like.dtype)


class FromPlanes(nn.Linear):
    """A 1×1 convolution of planes (C, N, h, w). As a matrix product, it changes the memory layout at no extra cost."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, bias=False)

    def forward(self, planes: Tensor) -> Tensor:
        return F.linear(planes.flatten(1).T, self.weight).view(*planes.shape[1:], -1).movedim(3, 1)


class ToPlanes(nn.Linear):
    """The way back, to planes (C, N, h, w). It starts as the zero function."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, bias=False)
        nn.init.zeros_(self.weight)

    def forward(self, features: Tensor) -> Tensor:
        pixels = features.movedim(1, 3)
        return (self.weight @ pixels.flatten(0, 2).T).view(-1, *pixels.shape[:3])
