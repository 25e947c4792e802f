"""What the published networks share: four corners in, a fixed grid out."""

from abc import abstractmethod
from collections.abc import Callable
from math import ceil
from typing import Any

import torch
from torch import Tensor

from lfsr_cli.cameras import Cameras
from lfsr_cli.models.interface import Model, Rendering
from lfsr_cli.models.task import Task
from lfsr_cli.ops.tiling import Window, tiles_of

CPU_CHUNK_PIXELS = 2**17
GPU_CHUNK_PIXELS = 2**22  # half a gigabyte of 64 channels
STRIP_REACHES = 4  # a strip is at least this many times as tall as its overlap


def stacked(batches: list[Tensor], axis: int = 0) -> Tensor:
    """The batches as one, without copying a lone one."""
    return torch.cat(batches, axis) if len(batches) > 1 else batches[0]


def chunk_pixels(images: Tensor) -> int:
    return CPU_CHUNK_PIXELS if images.is_cpu else GPU_CHUNK_PIXELS


def in_chunks(function: Callable[..., Tensor], pixels: int, *batches: Tensor) -> Tensor:
    """`function(*batches)`, where each item costs `pixels`. Large views go one at a time, which bounds memory."""
    chunks = zip(*(batch.split(max(1, chunk_pixels(batch) // pixels)) for batch in batches), strict=True)
    return stacked([function(*chunk) for chunk in chunks])


def in_strips(function: Callable[[Tensor], Tensor], images: Tensor, reach: int) -> Tensor:
    """`function(images)`, where an output row sees `reach` rows each way.

    The allocator reuses a strip's tensors, where a whole view's would be fetched from the kernel page by page.
    """
    height, width = images.shape[-2:]
    rows = max(ceil(height / ceil(height * width / chunk_pixels(images))), STRIP_REACHES * reach)
    strips = tiles_of(Window(0, 0, height, width), (rows, width), reach, (height, width))
    return stacked([strip.trim(function(strip.seen.crop(images))) for strip in strips], -2)


class GridNetwork(Model):
    """A network that takes the cameras for a perfect square, and whose views share nearly all their work."""

    def __init__(self, task: Task, **settings: Any) -> None:
        super().__init__(**settings, **task.settings)
        self.task, self.grid, self.batch, self.extrapolates = task, task.grid, task.views, task.margin > 0

    @abstractmethod
    def forward(self, corners: Tensor, views: Tensor) -> Tensor:
        """Corners (B, 4, H, W) and view numbers (T,) -> those views (B, T, H, W)."""

    def prepare(self, corners: Tensor, cameras: Cameras) -> Tensor:
        return corners

    def render(self, state: Tensor, targets: Tensor, window: Window) -> Rendering:
        return Rendering(self(window.crop(state)[None], self.task.numbers(targets))[0])
