"""The network that scores, at each pixel of one corner, how well each plane of disparity explains the others."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lfsr_cli.cameras import Cameras
from lfsr_cli.models.precision import active_type
from lfsr_cli.ops.filters import compress, detail
from lfsr_cli.ops.tiling import Window
from lfsr_cli.ops.warp import shifted

CONTRAST = 30  # brings typical differences of luma to about 1
WIDTHS = (16, 32, 48, 48)  # of the U-Net, from half resolution down


def conv(inputs: int, outputs: int, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, stride, 1)


def enlarged(features: Tensor, like: Tensor) -> Tensor:
    return F.interpolate(features, scale_factor=2)[..., : like.shape[-2], : like.shape[-1]]


def plane_differences(corners: Tensor, cameras: Cameras, corner: int, planes: Tensor, window: Window) -> Tensor:
    """The other corners, shifted to `corner` by each plane (P,), less that corner -> (P, 3, h, w)."""
    differences = corners.new_empty(len(planes), 3, window.height, window.width)
    for index, other in enumerate((corner ^ 1, corner ^ 2, corner ^ 3)):
        step, offset = cameras.between(corner, other)
        seen = shifted(corners[other], offset - planes[:, None] * step, window)
        torch.sub(seen, window.crop(corners[corner]), out=differences[:, index])
    return differences


def by_plane(features: Tensor, planes: int) -> Tensor:
    """(B·P, C, h, w) -> (B, P, h, w, C), with no copy."""
    return features.permute(0, 2, 3, 1).unflatten(0, (-1, planes))


def by_image(volume: Tensor) -> Tensor:
    """The inverse of `by_plane`."""
    return volume.flatten(0, 1).permute(0, 3, 1, 2)


class AcrossPlanes(nn.Module):
    """Lets a plane see its two neighbours, the best of all planes and the reference picture."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.neighbours = nn.Conv2d(width, width, (3, 1), padding=(1, 0), bias=False)
        self.rivals = nn.Conv2d(width, width, 1)
        self.spread = conv(width, width)

    def forward(self, x: Tensor, planes: int, guide: Tensor) -> Tensor:
        volume = by_plane(x, planes)
        shared = self.rivals(volume.amax(1).permute(0, 3, 1, 2)) + guide
        mixed = self.neighbours(volume.flatten(2, 3).permute(0, 3, 1, 2)).permute(0, 2, 3, 1).view(volume.shape)
        return self.spread(by_image(mixed.add_(by_plane(shared, 1)).relu_())).add_(x).relu_()


class Matcher(nn.Module):
    """A U-Net over each plane. All planes share the weights, so any range of disparity works."""

    def __init__(self, levels: int) -> None:
        super().__init__()
        widths = WIDTHS[:levels]
        fine = widths[0]
        steps = list(pairwise(widths))
        self.compare = nn.Conv2d(3, 2 * fine, 4, 2, 1, bias=False)
        self.squeeze = nn.Conv2d(2 * fine, fine, 1)
        self.guide = nn.Sequential(nn.Conv2d(1, 32, 6, 2, 2), nn.ReLU(), conv(32, 32), nn.ReLU(), conv(32, 3 * fine))
        self.guide_down = nn.ModuleList(conv(finer, coarser, 2) for finer, coarser in steps)
        self.down = nn.ModuleList(conv(finer, coarser, 2) for finer, coarser in steps)
        self.across = nn.ModuleList(AcrossPlanes(width) for width in widths[1:])
        self.up = nn.ModuleList(conv(coarser, finer) for finer, coarser in steps)
        self.fine = AcrossPlanes(fine)
        self.score = conv(fine, 4)

    def forward(self, differences: Tensor, reference: Tensor) -> Tensor:
        """Differences (B, P, 3, h, w) from a top-left corner (B, 1, h, w), of even sides -> logits (B, P, h, w)."""
        planes = differences.shape[1]
        guides = self.guide(compress(CONTRAST * detail(reference))).chunk(3, 1)
        first_guide, last_guide, gate = (guide.contiguous(memory_format=torch.channels_last) for guide in guides)
        # Type and layout change in separate steps, here and at the end: torch does both at once at half the speed.
        x = differences.flatten(0, 1).to(active_type(differences)).contiguous(memory_format=torch.channels_last)
        x = self.squeeze(self.compare(CONTRAST * x).abs_().log1p_())
        x = by_image(by_plane(x, planes).add_(by_plane(first_guide, 1)).relu_())
        skips, guide = [], first_guide
        for guide_down, down, across in zip(self.guide_down, self.down, self.across, strict=True):
            skips.append(x)
            guide = guide_down(guide.relu())
            x = across(down(x).relu_(), planes, guide)
        for up, skip in zip(reversed(self.up), reversed(skips), strict=True):
            x = (skip + enlarged(up(x), skip)).relu_()
        x = by_plane(self.fine(x, planes, last_guide), planes) * by_plane(2 * gate.sigmoid(), 1)
        logits = F.pixel_shuffle(self.score(by_image(x)).contiguous(), 2)
        return logits.float().reshape(-1, planes, *reference.shape[-2:])
