"""The renderers' network."""

from itertools import pairwise

from torch import Tensor, nn

from lfsr_cli.models.sweep.matcher import conv, enlarged


def mixed_planes(planes: Tensor, weight: Tensor, biases: Tensor) -> Tensor:
    """A rectified 1×1 convolution of planes (T, C, h, w), with biases (T, N) -> (T, N, h, w), channels-last.

    As a matrix product, it changes the memory layout at no extra cost.
    """
    count, _, height, width = planes.shape
    x = (planes.transpose(0, 1).flatten(1).T @ weight.T).view(count, height, -1)
    return x.add_(biases.repeat(1, width)[:, None]).relu_().view(count, height, width, -1).movedim(3, 1)


class UNet(nn.Module):
    """Planes in, planes out; it starts as the zero function."""

    def __init__(self, inputs: int, outputs: int, conditions: int, widths: tuple[int, ...]) -> None:
        super().__init__()
        fine, *coarse = widths
        self.enter, self.condition = nn.Linear(inputs, fine, bias=False), nn.Linear(conditions, fine)
        self.down = nn.ModuleList([nn.Conv2d(fine, coarse[0], 4, 2, 1), *(conv(*pair, 2) for pair in pairwise(coarse))])
        self.think = nn.ModuleList(conv(width, width) for width in coarse)
        self.up = nn.ModuleList(conv(coarser, finer) for finer, coarser in pairwise(coarse))
        self.merge = nn.ModuleList(conv(width, width) for width in coarse)
        self.last_up, self.last_merge = conv(coarse[0], fine), conv(fine, fine)
        self.leave = nn.Linear(fine, outputs, bias=False)
        nn.init.zeros_(self.leave.weight)

    def forward(self, planes: Tensor, conditions: Tensor) -> tuple[Tensor, Tensor]:
        """Planes (T, inputs, h, w) and conditions (T, n) -> (T, outputs, h, w), and the features at half scale."""
        count, _, height, width = planes.shape
        x = first = mixed_planes(planes, self.enter.weight, self.condition(conditions))
        skips = []
        for down, think in zip(self.down, self.think, strict=True):
            x = down(x).relu_()
            x = think(x).add_(x).relu_()
            skips.append(x)
        x = self.merge[-1](x).relu_()
        for level in reversed(range(len(self.up))):
            x = self.merge[level](enlarged(self.up[level](x), skips[level]).add_(skips[level])).relu_()
        context, x = x, enlarged(self.last_up(x), first).add_(first).relu_()
        x = self.last_merge(x).add_(x).relu_()
        outputs = self.leave.weight @ x.movedim(1, 3).flatten(0, 2).T  # which makes planes again
        return outputs.view(-1, count, height, width).transpose(0, 1), context
