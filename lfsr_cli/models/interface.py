"""What every model takes and gives.

A cell is four corner views, in the order of `lfsr_cli.cameras`. A stereo pair is a cell whose two rows coincide. Its
cameras lie near the unit square, the longer side being about 1, so a disparity is the shift across the whole cell.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from lfsr_cli.cameras import Cameras
from lfsr_cli.ops.tiling import Window


class Rendering(NamedTuple):
    """One window of T target views. A model with geometry also lets other planes, such as alpha, follow the luma."""

    luma: Tensor  # (T, h, w)
    follow: Callable[[Tensor, str], Tensor] | None = None  # corners (4, C, H, W) and an interpolation -> (T, C, h, w)
    chroma: Tensor | None = None  # (T, 2, h, w), from a model that sees colour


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
    tile: int | None = None  # the largest side of a window, without its halo; None leaves it to the device
    batch = 1  # targets worth rendering in one call on a CPU
    grid: tuple[int, int] | None = None  # the only grid that a cell can be filled to, if there is one
    has_geometry = False
    extrapolates = False  # whether it takes targets outside the unit square
    sees_colour = False  # then `prepare` takes luma, R − Y and B − Y (4, 3, H, W), and `render` gives chroma too
    chroma_sampling = "bicubic"  # or "bilinear", where chroma follows that geometry

    def __init__(self, **settings: Any) -> None:
        super().__init__()
        self.settings = settings  # the constructor's arguments, which a checkpoint stores
        self.provenance = Provenance()

    def serving(self, cameras: Cameras) -> "Model":
        """The part of it that takes a cell with these cameras. It needs no more `multiple` or `halo` than the whole."""
        return self

    def corners_of(self, planes: Tensor) -> Tensor:
        """Luma and any chroma (4, C, H, W) -> what `prepare` takes."""
        if not self.sees_colour:
            return planes[:, 0]
        return planes if planes.shape[1] == 3 else nn.functional.pad(planes, (0, 0, 0, 0, 0, 2))

    @abstractmethod
    def prepare(self, corners: Tensor, cameras: Cameras) -> Any:
        """Corners (4, H, W), float32 BT.601 luma -> whatever all targets share."""

    def prepare_depth(self, corners: Tensor, cameras: Cameras) -> Any:
        """The same, where only disparity is wanted of it."""
        return self.prepare(corners, cameras)

    @abstractmethod
    def render(self, state: Any, targets: Tensor, window: Window) -> Rendering:
        """Targets (T, 2) in the cell's unit square -> that window of their views."""
