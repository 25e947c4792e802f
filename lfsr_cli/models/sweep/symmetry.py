"""The eight symmetries of a cell. Each acts on the pixels and the cameras together, so depth keeps its sign."""

from collections.abc import Sequence
from typing import NamedTuple

from torch import Tensor, stack

from lfsr_cli.cameras import Cameras
from lfsr_cli.ops.tiling import Window

MIRRORED_AXES = ((), (-1,), (-2,), (-2, -1))


class Symmetry(NamedTuple):
    """Mirror so that `corner` comes to the top left; then, perhaps, swap rows and columns."""

    corner: int = 0
    transposed: bool = False

    @property
    def order(self) -> list[int]:
        """Which of the old corners each new one is."""
        return [self.corner ^ other for other in ((0, 2, 1, 3) if self.transposed else range(4))]

    def images(self, images: Tensor) -> Tensor:
        mirrored = images.flip(MIRRORED_AXES[self.corner]) if self.corner else images
        return mirrored.mT if self.transposed else mirrored

    def restored(self, images: Tensor) -> Tensor:
        return Symmetry(self.corner).images(images.mT if self.transposed else images)

    def vectors(self, vectors: Tensor) -> Tensor:
        """(..., 2) in (y, x)."""
        y, x = vectors.unbind(-1)
        mirrored = [-y if self.corner & 2 else y, -x if self.corner & 1 else x]
        return stack(mirrored[::-1] if self.transposed else mirrored, -1)

    def targets(self, targets: Tensor) -> Tensor:
        return self.vectors(targets - 0.5) + 0.5

    def cameras(self, cameras: Cameras) -> Cameras:
        return cameras.at(self.order).map(self.vectors)

    def window(self, window: Window, size: Sequence[int]) -> Window:
        top, left, height, width = window
        top = size[0] - top - height if self.corner & 2 else top
        left = size[1] - left - width if self.corner & 1 else left
        return Window(left, top, width, height) if self.transposed else Window(top, left, height, width)
