"""The left-right check, for two views or four, and filling from the background."""

import torch
from torch import Tensor

from lfsr_cli.models.sweep2.maps import HOLE, SAME_SURFACE, positive, rimmed
from lfsr_cli.models.sweep2.parts import by_parts
from lfsr_cli.models.sweep2.projection import Part, Projection, sample_others


def _votes(disparities: Tensor, projection: Projection) -> tuple[Tensor, Tensor]:
    """How many others see the same surface at each pixel (V, B, H, W), and how many see through it."""
    images = rimmed([disparities], [-HOLE])

    def count(part: Part) -> Tensor:
        own = part.crop(disparities)[:, :, None]
        y, x = projection.places(part, own, shift=0.5)
        gap = sample_others(images, part, y, x, "nearest")[0].sub_(own[:, None])
        votes = positive(SAME_SURFACE - gap.abs()), positive(-SAME_SURFACE - gap)
        return torch.cat([vote.sum(1) for vote in votes], 2).to(torch.uint8)

    agree, see_through = by_parts(count, disparities, 3).unbind(2)
    return agree, see_through


def _to_the_left(disparity: Tensor, known: Tensor) -> Tensor:
    """The last known disparity in each pixel's row, or one that is nearer than anything."""
    column = torch.arange(1, disparity.shape[-1] + 1, device=disparity.device)
    last = (known * column).cummax(-1).values
    return disparity.gather(-1, (last - 1).clamp_(min=0)).masked_fill_(last == 0, -HOLE)


def filled_along_rows(disparities: Tensor, projection: Projection) -> Tensor:
    """Where a pair's other view does not agree, the point is hidden from it: it takes the farther of its two sides."""
    known = _votes(disparities, projection)[0] > 0
    left, right = _to_the_left(disparities, known), _to_the_left(disparities.flip(-1), known.flip(-1)).flip(-1)
    background = torch.minimum(left, right)
    return torch.where(background == -HOLE, disparities, background)


def confirmed(disparities: Tensor, projection: Projection) -> Tensor:
    """With a HOLE where most of the others see through a point."""
    agree, see_through = _votes(disparities, projection)
    return disparities.masked_fill((see_through > agree) & (2 * see_through >= len(disparities)), HOLE)
