"""The quadrilateral epipolar geometry network (Salem et al., Scientific Reports 14:29810, 2024).

Modules are named as in the authors' checkpoints. Their dilated convolutions on a macro-pixel image equal plain ones on
each view, which is how they run here. Features are (4·B, C, H, W): the batch's top-left views first, and so on.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import pairwise
from operator import add
from typing import NamedTuple, cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import GridLike
from lfsr_cli.models.grid_network import GridNetwork, in_chunks, in_strips, stacked
from lfsr_cli.models.precision import active_type, autocast
from lfsr_cli.models.task import Task

GROUPS = 2
BLOCKS = 4  # in a group
BLOCK_REACH = 10  # pixels: one for each convolution
ATTENTION_SQUEEZE = 8


class Direction(NamedTuple):
    pairs: list[tuple[int, int]]  # of corners, in channel order
    turn: Callable[[Tensor], Tensor]  # turning the kernels equals turning the images there and back
    shared_name: str
    own_name: str


DIRECTIONS = {
    "horizontal": Direction([(0, 1), (2, 3)], lambda kernel: kernel.transpose(2, 3), "HV", "H"),
    "vertical": Direction([(0, 2), (1, 3)], lambda kernel: kernel, "HV", "V"),
    "diagonal": Direction([(0, 3)], lambda kernel: kernel, "D", "D"),
    "antidiagonal": Direction([(2, 1)], lambda kernel: kernel.flip(2), "D", "A"),
}


def convolution(inputs: int, outputs: int, size: int = 3) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False)


def chain(widths: Sequence[int], slope: float) -> nn.Sequential:
    """3×3 convolutions through these widths, with a LeakyReLU between each two."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [convolution(inputs, outputs), nn.LeakyReLU(slope, inplace=True)]
    return nn.Sequential(*layers[:-1])


def area(images: Tensor) -> int:
    return images.shape[-2] * images.shape[-1]


class InitialFeatures(nn.Module):
    """Each view's features, from the pairs that it forms with the other three."""

    def __init__(self, width: int, directions: Sequence[str], shared: bool) -> None:
        super().__init__()
        chosen = [DIRECTIONS[name] for name in directions]
        self.directions = [(one, one.shared_name if shared else one.own_name) for one in chosen]
        for name in dict.fromkeys(name for _, name in self.directions):
            self.add_module(f"{name}_init_conv", convolution(2, 2 * width))
            self.add_module(f"{name}_RB", chain([2 * width] * 3, 0.1))

    def forward(self, corners: Tensor) -> Tensor:
        """Corners (B, 4, H, W) -> features (4·B, C, H, W)."""
        # Pixels are compared in float32: bfloat16 would round away the last bit or two of 8-bit views.
        with autocast(corners.device, "float32"):
            pre = self._over_pairs(corners.split(1, 1), "init_conv")
        pre = [features.to(active_type(features)) for features in pre]
        return torch.cat([first + second for first, second in zip(pre, self._over_pairs(pre, "RB"), strict=True)])

    def _over_pairs(self, views: Sequence[Tensor], stage: str) -> list[Tensor]:
        """Pass every pair of views through that stage, and give each view the sum of its halves."""
        sums: dict[int, Tensor] = {}
        for direction, name in self.directions:
            module = self.get_submodule(f"{name}_{stage}")
            for pair in direction.pairs:
                x = torch.cat([views[corner] for corner in pair], 1).contiguous(memory_format=torch.channels_last)
                for layer in module if isinstance(module, nn.Sequential) else [module]:
                    if isinstance(layer, nn.Conv2d):
                        x = F.conv2d(x, direction.turn(layer.weight), padding=1)
                    else:
                        x = layer(x)
                for corner, half in zip(pair, x.chunk(2, 1), strict=True):
                    sums[corner] = sums[corner] + half if corner in sums else half
        return [sums[corner] for corner in range(4)]


class Block(nn.Module):
    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.conv_1 = convolution(width, width)
        self.RB = chain([width, *[inner] * 7, width], 0.2)
        self.conv_2 = convolution(width, width)
        self.asleep = False  # training may skip a block for as long as it is the identity

    def forward(self, features: Tensor) -> Tensor:
        if self.asleep:
            return features
        return in_chunks(lambda views: in_strips(self._views, views, BLOCK_REACH), area(features), features)

    def _views(self, features: Tensor) -> Tensor:
        features = self.conv_1(features)
        return self.conv_2(self.RB(features).add_(features))


class Fusion(nn.Module):
    """Stages in a row, whose outputs are concatenated with the input, weighed by channel attention and fused."""

    def __init__(self, width: int, stages: int, outputs: int, dense: bool, attention: bool) -> None:
        super().__init__()
        self.dense = dense
        joined = width * (stages + 1) if dense else width
        squeezed = max(1, joined // ATTENTION_SQUEEZE)
        gate = nn.AdaptiveAvgPool2d(1), nn.Conv2d(joined, squeezed, 1), nn.ReLU(), nn.Conv2d(squeezed, joined, 1)
        self.ChannelAttention = nn.Sequential(*gate, nn.Sigmoid()) if attention else None
        self.fuse = convolution(joined, outputs, 1)

    def join(self, features: Tensor, stages: nn.ModuleList) -> Tensor:
        parts = [features]
        for stage in stages:
            parts.append(stage(parts[-1]))
        if not self.dense:
            parts = [parts[0] + parts[-1]]
        # Weighing the kernel, and applying it part by part, spares a concatenation of the largest tensors.
        kernels = (self._gates(parts) * self.fuse.weight.flatten(1).T).to(features.dtype).chunk(len(parts), 1)
        pixels = [part.permute(0, 2, 3, 1).flatten(1, 2) for part in parts]
        fused = pixels[0] @ kernels[0]
        for more, kernel in zip(pixels[1:], kernels[1:], strict=True):
            fused.baddbmm_(more, kernel)
        return fused.unflatten(1, features.shape[2:]).permute(0, 3, 1, 2)

    def _gates(self, parts: Sequence[Tensor]) -> Tensor:
        """Each channel's weight (4·B, C, 1), from its mean over all pixels of a sample's four views."""
        if self.ChannelAttention is None:
            return parts[0].new_ones(len(parts[0]), 1, 1)
        means = torch.cat([part.mean((2, 3), keepdim=True) for part in parts], 1)
        return self.ChannelAttention(means.unflatten(0, (4, -1)).mean(0)).repeat(4, 1, 1, 1)[..., 0]


class Group(Fusion):
    def __init__(self, width: int, inner: int, dense: bool, attention: bool) -> None:
        super().__init__(width, BLOCKS, width, dense, attention)
        self.in_Block = nn.ModuleList(Block(width, inner) for _ in range(BLOCKS))

    def forward(self, features: Tensor) -> Tensor:
        return self.join(features, self.in_Block)


class DeepFeatures(Fusion):
    def __init__(self, width: int, inner: int, dense: bool, attention: bool) -> None:
        super().__init__(width, GROUPS, 2 * width, dense, attention)
        self.group = nn.ModuleList(Group(width, inner, dense, attention) for _ in range(GROUPS))

    def forward(self, features: Tensor) -> Tensor:
        return self.join(features, self.group)


class AngularUpsampling(nn.ModuleDict):
    """Merges the four views' features, and decodes each wanted view's residual from them."""

    def __init__(self, width: int, views: int) -> None:
        merge = nn.Conv2d(width, width, 2, stride=2, bias=False)
        spread = convolution(width, width * views, 1)
        super().__init__({"0": merge, "2": spread, "4": convolution(width, width), "6": convolution(width, 1, 1)})

    def forward(self, features: Tensor, views: Tensor) -> Tensor:
        """Features (4·B, C, H, W) and view numbers (T,) -> residuals (B, T, H, W)."""
        merge, spread = (cast(Tensor, self[name].weight) for name in "02")
        by_corner = zip(features.chunk(4), merge.flatten(2).unbind(2), strict=True)
        merged = F.leaky_relu_(reduce(add, (F.conv2d(x, kernel[..., None, None]) for x, kernel in by_corner)), 0.1)

        def decode(kernels: Tensor) -> Tensor:
            def strip(rows: Tensor) -> Tensor:
                x = stacked([F.conv2d(rows, kernel) for kernel in kernels])
                return self["6"](F.leaky_relu_(self["4"](x), 0.1))

            return in_strips(strip, merged, 1)[:, 0].unflatten(0, (len(kernels), -1))

        # The pixel shuffle sends channel c·49 + v to channel c of view v.
        kernels = spread.unflatten(0, (len(merge), -1)).transpose(0, 1).index_select(0, views)
        return in_chunks(decode, len(merged) * area(merged), kernels).transpose(0, 1)


class Qeg(GridNetwork):
    """The defaults are the paper's network; `inner` is the width that its ablations adjust."""

    tile = 640  # a whole Lytro Illum view
    halo = 32  # as in the published recipe

    def __init__(
        self,
        width: int = 32,
        inner: int = 64,
        directions: Sequence[str] = tuple(DIRECTIONS),
        shared: bool = True,
        dense: bool = True,
        attention: bool = True,
        views: GridLike = 7,
        margin: int = 0,
    ) -> None:
        task = Task.of(views, margin)
        super().__init__(
            task, width=width, inner=inner, directions=list(directions), shared=shared, dense=dense, attention=attention
        )
        if not (set(directions) <= set(DIRECTIONS) and set(directions) & {"horizontal", "vertical"}):
            raise LfsrError(f"qeg cannot pair views along {directions}. List an axis, and any of {list(DIRECTIONS)}.")
        self.init_fe = InitialFeatures(width, directions, shared)
        self.DeepConvNet = DeepFeatures(width, inner, dense, attention)
        self.UpSample = AngularUpsampling(2 * width, task.views)

        shares = F.interpolate(torch.eye(4).view(1, 4, 2, 2), task.side - 2 * margin, mode="bicubic")
        shares = F.pad(shares, [margin] * 4, "replicate").view(4, task.views).T.clone()
        is_new = torch.ones(task.views, 1, 1)
        shares[task.inputs], is_new[task.inputs] = torch.eye(4), 0
        self.shares = nn.Buffer(shares, persistent=False)  # of each corner in each view
        self.is_new = nn.Buffer(is_new, persistent=False)

    def forward(self, corners: Tensor, views: Tensor) -> Tensor:
        residuals = self.UpSample(self.DeepConvNet(self.init_fe(corners)), views)
        with autocast(corners.device, "float32"):
            return torch.einsum("tc,bchw->bthw", self.shares[views], corners).addcmul(residuals, self.is_new[views])
