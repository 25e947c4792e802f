"""A small network blends the warped corners, chooses between two surfaces, and sharpens the result.

Every map is held as 2×2 blocks (..., B, T, 4, h/2, w/2), which the network takes as channels without a copy.
"""

from math import tau
from typing import NamedTuple

import torch
from torch import Tensor, nn

from lfsr_cli.models.precision import active_type
from lfsr_cli.models.sweep2.backward_warp import Warped
from lfsr_cli.models.sweep2.forward_warp import Viewpoints
from lfsr_cli.models.sweep2.layers import CONTRAST, FromPlanes, ToPlanes, conv, enlarged
from lfsr_cli.models.sweep2.maps import from_blocks, to_blocks
from lfsr_cli.ops.filters import compress, detail, local_max
from lfsr_cli.ops.sampling import sample

CONDITIONS = 12
SECOND_HANDICAP = 3.0  # logits
STILL = 0.0005  # where the unwarped corners differ by less, nothing moved, and nothing needs mending


class Design(NamedTuple):
    fine: int  # channels for each block
    coarse: int  # and for each 2×2 blocks
    depth: int  # layers of the latter
    filters: int  # of the resampler
    surfaces: int
    sampling: str


class Blend(NamedTuple):
    """How the targets are made of the corners, for any plane that is to move as the light does."""

    surfaces: list[Warped]  # with their final weights
    second_share: Tensor | None

    def of(self, planes: list[Tensor]) -> Tensor:
        """The corners' planes (C, 4, B, T, ...), warped along each surface -> (C, B, T, ...)."""
        first, *second = (warped.mean(seen) for warped, seen in zip(self.surfaces, planes, strict=True))
        return first if self.second_share is None else first.lerp(second[0], self.second_share)

    def follow(self, planes: Tensor, sampling: str) -> Tensor:
        """The corners' planes (4, B, C, H, W) -> the targets' (C, B, T, h, w)."""
        images = planes.movedim(2, 4).contiguous().unbind()
        return from_blocks(self.of([sample(images, each.y - 1, each.x - 1, sampling) for each in self.surfaces]))


def as_channels(maps: Tensor) -> Tensor:
    """Blocks (C, B, T, 4, h, w) -> planes (4·C, B·T, h, w)."""
    return maps.movedim(3, 1).flatten(0, 1).flatten(1, 2)


def as_blocks(planes: Tensor, batch: int) -> Tensor:
    return planes.unflatten(1, (batch, -1)).unflatten(0, (-1, 4)).movedim(1, 3)


class Resampler(nn.Module):
    """Undoes what interpolation does to fine texture, by a bank of filters that the shifts' phases mix.

    A corner that is read between its pixels comes out blurred, and its aliasing lands in the wrong place. The
    corners' phases differ, so the right filter of all four restores much of the detail.
    """

    def __init__(self, width: int, filters: int) -> None:
        super().__init__()
        self.bank, self.leave = conv(16, filters, bias=False), ToPlanes(filters, 4)
        self.phases, self.conditions = FromPlanes(16, width), nn.Linear(CONDITIONS, width)
        self.think, self.gates = conv(width, width, 1), conv(width, filters, 1)

    def forward(self, textures: Tensor, phases: Tensor, context: Tensor, conditions: Tensor) -> Tensor:
        """The corners' textures (16, N, h, w) and phases (8, N, h, w) -> what to add to their blend (4, N, h, w)."""
        angles = phases.frac_().mul_(tau)
        waves = torch.cat([angles.sin().to(textures.dtype), angles.cos_().to(textures.dtype)])
        x = self.phases(waves).add_(self.conditions(conditions)[..., None, None]).relu_()
        gates = self.gates(self.think(x).add_(context).relu_())
        return self.leave(self.bank(textures.transpose(0, 1).contiguous(memory_format=torch.channels_last)) * gates)


class Renderer(nn.Module):
    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design, (fine, coarse, depth, filters, surfaces, _) = design, design
        self.enter, self.conditions = FromPlanes(4 * (8 + 4 * surfaces), fine), nn.Linear(CONDITIONS, fine)
        self.down, self.up = conv(fine, coarse, 2, 2), conv(coarse, fine, 1)
        self.think = nn.ModuleList(conv(coarse, coarse) for _ in range(depth))
        self.merge = nn.ModuleList(conv(fine, fine) for _ in range((depth + 1) // 2))
        self.leave, self.resampler = ToPlanes(fine, 4 * (4 + surfaces)), Resampler(fine, filters)

    def forward(
        self, warped: list[Warped], surfaces: Tensor, unwarped: Tensor, viewpoints: Viewpoints
    ) -> tuple[Tensor, Blend]:
        """The corners, warped along each of the surfaces and not at all -> light and chroma (3, B, T, ...)."""
        main, dtype = warped[0], active_type(surfaces)
        # Only differences from a float32 picture pass through the network's type, so 16-bit input stays 16-bit.
        light, occlusion = main.mean(main.light), main.occlusion.to(dtype)
        spread, texture = (main.light - light).to(dtype), to_blocks(detail(from_blocks(light))).to(dtype)
        # What stays in place from one view to the next, such as a plenoptic camera's fixed pattern.
        still, shares = (unwarped - light).to(dtype), viewpoints.shares[..., None, None, None].to(dtype)
        ghost = (still * shares).sum(0, dtype=dtype)
        motion = still.sub_(ghost).abs_().mul_(shares + 0.02).sum(0, dtype=dtype)
        contrasts, others = [texture, ghost, motion], [light.to(dtype)]
        for second in warped[1:]:
            mean, hidden = second.mean(second.planes[::3])
            contrasts += [(mean - light).to(dtype), second.mean((second.light - mean).abs_()).to(dtype)]
            others += [hidden.mul_(0.5).to(dtype), (surfaces[1] - surfaces[0]).clamp_(-8, 8).mul_(0.25).to(dtype)]
        compressed = compress(torch.cat([spread, torch.stack(contrasts)]).mul_(CONTRAST))
        features = as_channels(torch.cat([compressed, 0.5 * occlusion, torch.stack(others)]))
        conditions = (
            torch.cat([viewpoints.shares[..., None], viewpoints.steps], 3).permute(1, 2, 0, 3).flatten(2).flatten(0, 1)
        )
        context = self._network(features, conditions)
        logits, ghost_amount, second_logit = as_blocks(self.leave(context), len(light)).tensor_split([4, 5])

        weights = logits.mul(2).sigmoid_().float().add(1e-5).mul_(main.weights)
        share = second_logit[0].mul(2).sub_(SECOND_HANDICAP).sigmoid_().float() if warped[1:] else None
        blend = Blend([main._replace(weights=weights), *warped[1:]], share)
        planes = blend.of([each.planes[:3] for each in warped])

        textures = as_channels((1.7 - occlusion.abs()).clamp_(0, 1).mul_(spread).add_(texture))
        phases = torch.cat([main.y[:, :, :, 0], main.x[:, :, :, 0]]).flatten(1, 2)
        # Where every corner is read at a whole pixel, nothing needs mending either.
        fraction = phases.round().sub_(phases).abs_().amax(0).unflatten(0, (len(light), -1))[:, :, None]
        doubt = local_max(motion.amax(2, keepdim=True).float()).minimum(fraction)
        restored = as_blocks(self.resampler(textures, phases, context, conditions), len(light))[0]
        planes[0].addcmul_(torch.addcmul(restored, ghost_amount[0], ghost, value=0.3).float(), doubt / (doubt + STILL))
        return planes, blend

    def _network(self, features: Tensor, conditions: Tensor) -> Tensor:
        first = self.enter(features).add_(self.conditions(conditions)[..., None, None]).relu_()
        x = self.down(first).relu_()
        for think in self.think:
            x = think(x).add_(x).relu_()
        x = enlarged(self.up(x), first).add_(first).relu_()
        for merge in self.merge:
            x = merge(x).add_(x).relu_()
        return x
