"""What every model takes and gives.

A cell is four corner views in the order top-left, top-right, bottom-left, bottom-right. Pairs of numbers are (y, x).
A point of disparity D at pixel p of camera a appears in camera b at
p - D * (positions[b] - positions[a]) + (offsets[b] - offsets[a]).
D is thus the shift across the whole cell, and larger is nearer.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

UNIT_SQUARE = ((0.0, 0.0), (0.0, 1.0), (1.0, 0.0), (1.0, 1.0))


class Cameras(NamedTuple):
    """Where a cell's corners were shot. A stereo pair is a cell whose two rows coincide."""

    positions: Tensor  # (4, 2), near the unit square; the longer side is about 1
    offsets: Tensor  # (4, 2), in pixels
    aberration: float = 0.0  # spherical: the view at u, from -1 to 1 on each axis, is moved by this many px times u|u|²

    @classmethod
    def square(cls, device: torch.device | str = "cpu") -> "Cameras":
        return cls(torch.tensor(UNIT_SQUARE, device=device), torch.zeros(4, 2, device=device))

    def between(self, corner: int, other: int | list[int]) -> tuple[Tensor, Tensor]:
        """The step and the offset, both (..., 2), from one corner to another, or to each of several."""
        return self.positions[other] - self.positions[corner], self.offsets[other] - self.offsets[corner]


class Window(NamedTuple):
    """A rectangle of pixels inside the views."""

    top: int
    left: int
    height: int
    width: int

    def crop(self, images: Tensor) -> Tensor:
        return images[..., self.top : self.top + self.height, self.left : self.left + self.width]

    def within(self, outer: "Window") -> "Window":
        """The same pixels, counted from the top left of `outer`."""
        return self._replace(top=self.top - outer.top, left=self.left - outer.left)

    def shrunk(self, scale: int) -> "Window":
        return Window(*(side // scale for side in self))

    def widened(self, margin: int, size: Sequence[int]) -> "Window":
        """With a margin all round, as far as views of that size reach."""
        top, left = max(self.top - margin, 0), max(self.left - margin, 0)
        bottom, right = min(self.top + self.height + margin, size[0]), min(self.left + self.width + margin, size[1])
        return Window(top, left, bottom - top, right - left)


class Rendering(NamedTuple):
    """One window of T target views. A model with geometry also says where it looked, so that chroma can follow."""

    luma: Tensor  # (T, h, w)
    grids: Tensor | None = None  # (T, 4, h, w, 2) places in the whole corners, as `warp.sample` takes them
    weights: Tensor | None = None  # (T, 4, h, w), summing to 1 over the corners


@dataclass
class Provenance:
    """How a model's weights came about."""

    recipe: dict[str, Any] = field(default_factory=dict)
    data: list[str] = field(default_factory=list)
    training: dict[str, Any] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)


def corner_weights(targets: Tensor) -> Tensor:
    """Targets (T, 2) in the unit square -> each corner's bilinear share (T, 4)."""
    y, x = targets.unbind(1)
    return torch.stack([(1 - y) * (1 - x), (1 - y) * x, y * (1 - x), y * x], 1)


class Model(nn.Module, ABC):
    """Mathematics only: the caller pads, tiles, picks the precision, clamps and crops."""

    multiple = 1  # the sides of the views, and the origins and sides of windows, are multiples of this
    halo = 0  # pixels at a window's cut edges that lack context
    tile = 512  # the largest side of a window, without its halo
    batch = 1  # targets worth rendering in one call on a CPU
    grid: tuple[int, int] | None = None  # the only grid that a cell can be filled to, if there is one
    has_geometry = False
    chroma_sampling = "bicubic"  # or "bilinear", where chroma follows that geometry

    def __init__(self, **settings: Any) -> None:
        super().__init__()
        self.settings = settings  # the constructor's arguments, which a checkpoint stores
        self.provenance = Provenance()

    @abstractmethod
    def prepare(self, corners: Tensor, cameras: Cameras) -> Any:
        """Corners (4, H, W), float32 BT.601 luma -> whatever all targets share."""

    def prepare_depth(self, corners: Tensor, cameras: Cameras) -> Any:
        """The same, where only disparity is wanted of it."""
        return self.prepare(corners, cameras)

    @abstractmethod
    def render(self, state: Any, targets: Tensor, window: Window) -> Rendering:
        """Targets (T, 2) in the cell's unit square -> that window of their views."""
