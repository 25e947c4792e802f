"""The network that scores, at each pixel of a corner, how well each disparity explains the other corners."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lfsr_cli.models.sweep2.cost_volume import GUIDES, CostVolume, cue_count
from lfsr_cli.models.sweep2.layers import CONTRAST, FromPlanes, conv, enlarged

FINE, WIDE = 16, 32  # channels for each block, and for each 2×2 of blocks or more


def by_plane(features: Tensor, views: int) -> Tensor:
    """(N·K, C, h, w) -> (N, K, h, w, C), with no copy."""
    return features.permute(0, 2, 3, 1).unflatten(0, (views, -1))


def by_image(volume: Tensor) -> Tensor:
    """The inverse of `by_plane`."""
    return volume.flatten(0, 1).permute(0, 3, 1, 2)


class AcrossPlanes(nn.Module):
    """Lets a plane see the slots on either side of it, the best of all planes and the reference picture."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.neighbours = nn.Conv2d(width, width, (3, 1), bias=False)
        self.best, self.spread = conv(width, width, 1), conv(width, width)

    def forward(self, x: Tensor, guide: Tensor) -> Tensor:
        volume = by_plane(x, len(guide))
        shared = self.best(volume.amax(1).permute(0, 3, 1, 2)) + guide
        ring = torch.cat([volume[:, -1:], volume, volume[:, :1]], 1)
        mixed = self.neighbours(ring.flatten(2, 3).permute(0, 3, 1, 2)).permute(0, 2, 3, 1).reshape(volume.shape)
        return self.spread(by_image(mixed.add_(by_plane(shared, len(guide))).relu_())).add_(x).relu_()


class Matcher(nn.Module):
    """A U-Net over each plane of the cost volume, with `levels` scales under the blocks'. Planes share its weights."""

    def __init__(self, views: int, levels: int) -> None:
        super().__init__()
        others = views - 1
        self.compare, self.squeeze = conv(4 * others, WIDE, bias=False), conv(WIDE, FINE, 1, bias=False)
        self.cues = FromPlanes(cue_count(others), FINE)
        self.guide_in, self.steps, self.guide = conv(GUIDES, WIDE), nn.Linear(2 * others, WIDE), conv(WIDE, WIDE)
        self.guide_out = conv(WIDE, 3 * FINE)
        widths = [FINE, *[WIDE] * (levels - 1)]
        self.guide_down = nn.ModuleList(conv(WIDE, WIDE, stride=2) for _ in widths)
        self.down = nn.ModuleList(conv(width, WIDE, stride=2) for width in widths)
        self.across = nn.ModuleList(AcrossPlanes(WIDE) for _ in widths)
        self.up = nn.ModuleList(conv(WIDE, width) for width in reversed(widths))
        self.fine, self.score = AcrossPlanes(FINE), conv(FINE, 4, bias=False)

    def forward(self, volume: CostVolume) -> Tensor:
        """-> logits (N, K, 4, h, w), for each pixel of each block."""
        views = len(volume.guide)
        guide = self.guide(self.guide_in(volume.guide).add_(self.steps(volume.steps)[..., None, None]).relu_()).relu_()
        guides = self.guide_out(guide).chunk(3, 1)
        first_guide, last_guide, gate = (part.contiguous(memory_format=torch.channels_last) for part in guides)

        contrasts = F.conv2d(volume.differences, CONTRAST * self.compare.weight, padding=1)
        x = self.squeeze(contrasts.abs_().add_(0.1).sqrt_()).add_(self.cues(volume.cues))
        x = by_image(by_plane(x, views).add_(by_plane(first_guide, views)).relu_())
        skips = []
        for guide_down, down, across in zip(self.guide_down, self.down, self.across, strict=True):
            skips.append(x)
            guide = guide_down(guide.relu())
            x = across(down(x).relu_(), guide)
        for up, skip in zip(self.up, reversed(skips), strict=True):
            x = (skip + enlarged(up(x), skip)).relu_()
        x = by_plane(self.fine(x, last_guide), views) * by_plane(2 * gate.sigmoid(), views)
        # Layout and type change in separate steps: torch does both at once at half the speed.
        return self.score(by_image(x)).contiguous().float().unflatten(0, (views, -1))
