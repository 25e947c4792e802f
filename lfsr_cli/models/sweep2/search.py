"""Coarse-to-fine matching: each scale tells the next which disparities to try, and breaks its ties."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch.nn.functional as F
from torch import Tensor, nn

from lfsr_cli.cameras import Cameras
from lfsr_cli.metrics import LUMA_BLACK
from lfsr_cli.models.sweep2.consistency import confirmed, filled_along_rows
from lfsr_cli.models.sweep2.cost_volume import Scale
from lfsr_cli.models.sweep2.exposure import matched_gains, mean_gains
from lfsr_cli.models.sweep2.hypotheses import cheapest_keys, peaks, spread, unpacked
from lfsr_cli.models.sweep2.maps import doubled_disparity, from_blocks
from lfsr_cli.models.sweep2.matcher import Matcher
from lfsr_cli.models.sweep2.parts import by_parts
from lfsr_cli.models.sweep2.polish import polished
from lfsr_cli.models.sweep2.projection import Part, Projection, mirrored
from lfsr_cli.ops.tiling import Window

COARSEST_SIDE = 64
GAIN_SCALES = 2  # finer ones than so many past the coarsest add nothing to an estimate of four numbers
CANDIDATES = 3  # that a pixel hands to the next scale
PAIR_SLOTS = 1.6  # times a cell's: a pair has half the views to match, and mostly the wider baseline

Observer = Callable[[int, Tensor, Tensor], None]  # is told each scale's number, planes and logits


class Effort(NamedTuple):
    slots: tuple[int, ...]  # from full resolution down, the last for all further scales; a first of 0 stops at half
    polish: int  # steps


class Geometry(NamedTuple):
    disparity: Tensor  # (V, B, H, W)
    confirmed: Tensor  # the same, with a HOLE where the cross-check failed
    gains: Tensor  # (V, B)


def half_size(views: Tensor) -> Tensor:
    """(V, B, C, h, w) -> the same at half the scale, padded to a multiple of 4."""
    # A wide kernel: a fine pattern that aliased would move the wrong way, and be believed.
    half = F.interpolate(views.flatten(0, 1), scale_factor=0.5, mode="bicubic", antialias=True).float()
    return F.pad(half, (0, -half.shape[3] % 4, 0, -half.shape[2] % 4), "replicate").unflatten(0, views.shape[:2])


def pyramid(views: Tensor) -> list[Tensor]:
    """The mirrored views at two scales or more, and at one past the coarsest for its chroma. The first has none.

    Their luma is turned into light, which counts from black.
    """
    scales = [mirrored(views[:, :, :1]), mirrored(half_size(views))]
    for scale in scales:
        scale[:, :, 0] -= LUMA_BLACK
    while max(scales[-1].shape[3:]) > COARSEST_SIDE:
        scales.append(half_size(scales[-1]))
    return [*scales, half_size(scales[-1])]


class Search(nn.Module):
    """Finds the disparity of four corners, or of a level pair."""

    def __init__(self, views: int) -> None:
        super().__init__()
        self.coarse, self.fine = Matcher(views, levels=2), Matcher(views, levels=1 if views == 4 else 2)

    def forward(self, views: Tensor, cameras: Cameras, effort: Effort, observe: Observer | None = None) -> Geometry:
        """Luma and chroma (V, B, 3, H, W), whose sides are multiples of 8, and their cameras (V, B, 2)."""
        scales, projection = pyramid(views), Projection.of(cameras, views.shape[3:])
        coarsest, gains = len(scales) - 2, mean_gains(scales[-2][:, :, 0])
        found = views.new_zeros(len(views), 2, views.shape[1], 1, *scales[-1].shape[3:])
        moved = (views[1:, :, 0] - views[:1, :, 0]).abs_().amax((0, 2, 3)).sign_()[:, None, None, None]
        for number in reversed(range(0 if effort.slots[0] else 1, coarsest + 1)):
            light, chroma = scales[number][:, :, 0] * gains[..., None, None], scales.pop()[:, :, 1:]
            slots = round(effort.slots[: number + 1][-1] * (PAIR_SLOTS if len(views) == 2 else 1))
            if number == coarsest:  # as far as a quarter of the longer side, either way
                slots = max(light.shape[2:]) // 4 * 2 + 3
            shrunk = projection.shrunk(2**number)
            found = self._refined(number, light, chroma * gains[..., None, None, None], found, shrunk, slots, observe)
            found[:, 0] *= moved  # identical views have no parallax, whatever a pattern in them suggests
            if max(1, coarsest - GAIN_SCALES) <= number <= max(1, coarsest - 1):
                gains = gains * matched_gains(light, found[:, 0, :, 0], found[:, 1, :, 0], shrunk)
        disparity = found[:, 0, :, 0] if effort.slots[0] else doubled_disparity(found[:, 0, :, 0])
        light = scales.pop(0)[:, :, 0].mul_(gains[..., None, None])
        disparity = by_parts(partial(polished, light, disparity, projection, effort.polish), light, 3)
        if len(views) == 2:
            disparity = filled_along_rows(disparity, projection)
        return Geometry(mirrored(disparity), mirrored(confirmed(disparity, projection)), gains)

    def _refined(
        self,
        number: int,
        light: Tensor,
        chroma: Tensor,
        coarser: Tensor,
        projection: Projection,
        slots: int,
        observe: Observer | None,
    ) -> Tensor:
        """From the coarser scale's best disparities and their probabilities (V, 2, B, M, h/2, w/2), this one's."""
        area = Window(0, 0, *light.shape[2:]).shrunk(2)
        coarser, matcher = area.crop(coarser), self.coarse if number else self.fine
        disparity, confidence = coarser[:, :, :, 0].unbind(1)
        keys = spread(by_parts(lambda part: cheapest_keys(part.crop(coarser), slots), disparity, slots, 2))
        scale = Scale.of(light, area.crop(chroma), disparity, confidence, projection)

        def match(part: Part) -> Tensor:
            planes, costs = unpacked(part.shrunk(4).crop(keys))
            logits = matcher(scale.cost_volume(part, planes, costs)).unflatten(0, planes.shape[:2]).movedim(2, 0)
            planes = planes[:, :, :, None].movedim(2, 0)
            if observe:
                observe(number, planes, logits)
            return from_blocks(peaks(planes, logits.detach(), CANDIDATES if number else 1)).permute(2, 0, 3, 1, 4, 5)

        return by_parts(match, light, slots)
