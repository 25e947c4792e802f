"""What the matcher is shown: how the other corners differ from a corner, at each disparity that a block tries."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from lfsr_cli.models.precision import active_type
from lfsr_cli.models.sweep2.layers import CONTRAST
from lfsr_cli.models.sweep2.maps import rimmed, to_blocks
from lfsr_cli.models.sweep2.projection import Part, Projection, sample_others
from lfsr_cli.ops.filters import compress, detail

OUTSIDE = -2.0  # the confidence beyond a view's edge
GUIDES = 6


def cue_count(others: int) -> int:
    return 4 * others + 3


class CostVolume(NamedTuple):
    """Of N = R·B reference views, each with K planes of h×w blocks."""

    differences: Tensor  # (N·K, 4·O, h, w): of luma, at each pixel of a block
    cues: Tensor  # (cue_count, N·K, h, w): from chroma and from the coarser scale
    guide: Tensor  # (N, GUIDES, h, w): the reference's own edges
    steps: Tensor  # (N, 2·O)


class Scale(NamedTuple):
    """The mirrored views at one scale, ready to be sampled."""

    luma: Tensor  # (V, B, H, W)
    blocks: Tensor  # (V, B, H + 1, W + 1, 4): the 2×2 pixels around each pixel's corner, so one sample fetches a block
    coarser: Tensor  # (V, B, H/2 + 2, W/2 + 2, 4): chroma, and the coarser scale's disparity and confidence
    projection: Projection

    @classmethod
    def of(cls, luma: Tensor, chroma: Tensor, disparity: Tensor, confidence: Tensor, projection: Projection) -> "Scale":
        """Chroma (V, B, 2, H/2, W/2), disparity and confidence (V, B, H/2, W/2) are the coarser scale's."""
        padded = F.pad(luma, (1, 1, 1, 1), "replicate")
        rows = padded[:, :, :-1], padded[:, :, 1:]
        blocks = torch.stack([pixels for row in rows for pixels in (row[..., :-1], row[..., 1:])], -1)
        coarser = rimmed([*chroma.unbind(2), 2 * disparity, confidence], [None, None, None, OUTSIDE])
        return cls(luma, blocks, coarser, projection)

    def cost_volume(self, part: Part, planes: Tensor, costs: Tensor) -> CostVolume:
        """For the disparities (R, B, K, h, w) that a part's blocks try, and what those cost them."""
        dtype, luma = active_type(planes), part.crop(self.luma)
        own = part.shrunk(2).crop(self.coarser[:, :, 1:, 1:].movedim(4, 2)).movedim(2, 0).contiguous()
        y, x = self.projection.places(part, planes, stride=2, shift=0)
        differences = self._differences(part, to_blocks(luma), y, x, dtype)

        seen = sample_others(self.coarser, part, y.add_(1).mul_(0.5), x.add_(1).mul_(0.5), "bilinear").transpose(1, 2)
        chroma = seen[:2].sub_(own[:2, None, :, :, None]).to(dtype).abs_()
        chroma = chroma[0].add_(chroma[1]).mul_(50).add_(0.04).sqrt_()
        confidence = seen[3].to(dtype)
        occlusion = seen[2].sub_(planes).to(dtype).mul_(0.4).clamp_(-1.5, 1.5).mul_(confidence.clamp(min=0))
        change, own_confidence = (planes - own[2, :, :, None]).to(dtype), own[3, :, :, None].to(dtype)
        expected = (2 - change.abs()).clamp_(min=0).mul_(own_confidence)
        priors = expected, compress(change).mul_(0.3).clamp_(-2, 2), costs.mul(0.3).clamp_(max=2).to(dtype)
        cues = torch.cat([chroma, occlusion, occlusion.abs(), confidence, *(prior[None] for prior in priors)])

        edges = to_blocks(compress(CONTRAST * detail(luma))), compress(detail(own[2, :, :, None]))
        guide = torch.cat([*(edge.to(dtype) for edge in edges), own_confidence], 2).flatten(0, 1)
        steps = self.projection.steps[part.views].transpose(1, 2).flatten(2).flatten(0, 1)
        return CostVolume(differences, cues.flatten(1, 3), guide.contiguous(memory_format=torch.channels_last), steps)

    def _differences(self, part: Part, own: Tensor, y: Tensor, x: Tensor, dtype: torch.dtype) -> Tensor:
        # Another view is mirrored against this one, and so is the order of its blocks' pixels.
        pixel = torch.arange(4, device=y.device)
        own = own[:, :, pixel[1 : y.shape[1] + 1, None] ^ pixel].permute(0, 2, 1, 4, 5, 3).contiguous()
        seen = sample_others(self.blocks, part, y, x, "bilinear", planar=False).sub_(own[:, :, :, None])
        # Taken for wide integers, a block's four numbers change places several times as fast.
        blocks = seen.to(dtype).contiguous().view(torch.int64).movedim(1, -2).reshape(-1).view(dtype)
        return blocks.view(-1, *y.shape[-2:], 4 * y.shape[1]).movedim(3, 1)
