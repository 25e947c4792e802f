"""A model that warps its matched corners and has a renderer blend them. How it matches is left open."""

from abc import abstractmethod
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn

from lfsr_cli.cameras import Cameras
from lfsr_cli.models.interface import Model, Rendering
from lfsr_cli.models.sweep2.cell import MatchedCells
from lfsr_cli.models.sweep2.forward_warp import Viewpoints
from lfsr_cli.models.sweep2.renderer import Design, Renderer
from lfsr_cli.models.sweep2.search import Geometry
from lfsr_cli.ops.tiling import Window

RENDERERS = {
    "small": Design(16, 32, 1, 32, 1, "bilinear"),
    "medium": Design(32, 48, 2, 64, 2, "bilinear"),
}
TRANSPOSED_CORNERS = (0, 2, 1, 3)


class State(NamedTuple):
    cell: MatchedCells
    upright_pair: bool  # which is handled on its side, as a level one

    def turned(self, images: Tensor) -> Tensor:
        return images.mT if self.upright_pair else images

    def viewpoints(self, targets: Tensor) -> Viewpoints:
        return Viewpoints.at((targets.flip(1) if self.upright_pair else targets)[None], self.cell.cameras)


class Renderers(nn.ModuleDict):
    def __init__(self) -> None:
        super().__init__({name: Renderer(design) for name, design in RENDERERS.items()})

    def __getitem__(self, name: str) -> Renderer:
        return cast(Renderer, super().__getitem__(name))


def is_pair(positions: list[list[float]]) -> bool:
    """Whether a cell's rows coincide, or its columns."""
    return positions[0] in positions[1:3]


def transposed(corners: Tensor) -> Tensor:
    """The corners' images (4, ..., H, W) -> those of the cell whose rows are its columns."""
    return torch.stack([corners[corner].mT for corner in TRANSPOSED_CORNERS])


class Warping(Model):
    multiple = 8
    halo = 16
    has_geometry = sees_colour = extrapolates = True

    @property
    @abstractmethod
    def renderer(self) -> Renderer: ...

    @abstractmethod
    def geometry(self, views: Tensor, cameras: Cameras) -> Geometry:
        """Of a cell's or a level pair's luma and chroma (V, 1, 3, H, W), among all four cameras (4, 1, 2)."""

    @property
    def is_trained(self) -> bool:
        return bool(self.renderer.leave.weight.any())

    @torch.no_grad()  # choosing a plane has no gradient
    def prepare(self, corners: Tensor, cameras: Cameras) -> State:
        positions = cameras.positions.tolist()
        if upright_pair := positions[0] == positions[1]:
            corners = transposed(corners)
            cameras = cameras.map(lambda values: transposed(values.flip(1)[:, None])[..., 0])
        views, cameras = corners[: 2 if is_pair(positions) else 4, None], cameras.map(lambda values: values[:, None])
        return State(MatchedCells.of(views, self.geometry(views, cameras), cameras), upright_pair)

    def render(self, state: State, targets: Tensor, window: Window) -> Rendering:
        if state.upright_pair:
            window = Window(window.left, window.top, window.width, window.height)
        planes, blend = state.cell.render(self.renderer, state.viewpoints(targets), window)

        def follow(others: Tensor, sampling: str) -> Tensor:
            moved = blend.follow((transposed(others) if state.upright_pair else others)[:, None], sampling)
            return state.turned(moved[:, 0].transpose(0, 1))

        return Rendering(state.turned(planes[0, 0]), follow, state.turned(planes[1:, 0].transpose(0, 1)))

    def disparity_at(self, state: State, targets: Tensor) -> Tensor:
        """Targets (T, 2) -> their disparity (T, H, W)."""
        return state.turned(state.cell.disparity(state.viewpoints(targets))[0])
