"""The second design of sweep: a learned plane sweep finds disparity, and a small network blends the warped corners.

corners ─ search ─▶ disparity ─ forward warp ─▶ a target's surfaces ─ backward warp ─ renderer ─▶ the target
          once for a cell       └────────────────────────── for each target ──────────────────────────────┘
"""

from typing import NamedTuple, cast

import torch
from torch import Tensor, nn

from lfsr_cli.cameras import Cameras
from lfsr_cli.errors import LfsrError
from lfsr_cli.models.interface import Model, Rendering
from lfsr_cli.models.sweep2.cell import MatchedCells
from lfsr_cli.models.sweep2.forward_warp import Viewpoints
from lfsr_cli.models.sweep2.renderer import Design, Renderer
from lfsr_cli.models.sweep2.search import Effort, Observer, Search
from lfsr_cli.ops.tiling import Window

RENDERERS = {
    "small": Design(16, 32, 1, 32, 1, "bilinear"),
    "medium": Design(32, 48, 2, 64, 2, "bilinear"),
}
TRANSPOSED_CORNERS = (0, 2, 1, 3)


class Quality(NamedTuple):
    effort: Effort
    renderer: str


QUALITIES = {
    "fast": Quality(Effort((0, 12, 20), polish=1), "small"),
    "balanced": Quality(Effort((10, 12, 20), polish=2), "medium"),
    "best": Quality(Effort((18, 20, 26), polish=2), "medium"),
}


class State(NamedTuple):
    cell: MatchedCells
    upright_pair: bool  # which is handled on its side, as a level one

    def turned(self, images: Tensor) -> Tensor:
        return images.mT if self.upright_pair else images

    def viewpoints(self, targets: Tensor) -> Viewpoints:
        return Viewpoints.at((targets.flip(1) if self.upright_pair else targets)[None], self.cell.cameras)


def is_pair(positions: list[list[float]]) -> bool:
    """Whether a cell's rows coincide, or its columns."""
    return positions[0] in positions[1:3]


def transposed(corners: Tensor) -> Tensor:
    """The corners' images (4, ..., H, W) -> those of the cell whose rows are its columns."""
    return torch.stack([corners[corner].mT for corner in TRANSPOSED_CORNERS])


class Sweep2(Model):
    multiple = 8
    halo = 16
    has_geometry = sees_colour = extrapolates = True

    def __init__(self, quality: str = "balanced", cells: bool = True) -> None:
        """Without `cells`, it takes pairs alone."""
        super().__init__(quality=quality, cells=cells)
        if quality not in QUALITIES:
            raise LfsrError(f"there is no quality called {quality!r}. Choose {', '.join(QUALITIES)}.")
        self.quality = QUALITIES[quality]
        self.matcher = nn.ModuleDict({"pair": Search(2)} | ({"cell": Search(4)} if cells else {}))
        self.renderers = nn.ModuleDict({name: Renderer(design) for name, design in RENDERERS.items()})

    @property
    def is_trained(self) -> bool:
        return bool(self.renderer(self.quality.renderer).leave.weight.any())

    def renderer(self, name: str) -> Renderer:
        return cast(Renderer, self.renderers[name])

    def match(self, views: Tensor, cameras: Cameras, effort: Effort, observe: Observer | None = None) -> MatchedCells:
        """B cells' or level pairs' luma and chroma (V, B, 3, H, W), and all four cameras (4, B, 2)."""
        search = self.matcher["cell" if len(views) == 4 else "pair"]
        return MatchedCells.of(views, search(views, cameras.at(slice(len(views))), effort, observe), cameras)

    @torch.no_grad()  # choosing a plane has no gradient
    def prepare(self, corners: Tensor, cameras: Cameras) -> State:
        positions = cameras.positions.tolist()
        if upright_pair := positions[0] == positions[1]:
            corners = transposed(corners)
            cameras = cameras.map(lambda values: transposed(values.flip(1)[:, None])[..., 0])
        views = corners[: 2 if is_pair(positions) else 4, None]
        return State(self.match(views, cameras.map(lambda values: values[:, None]), self.quality.effort), upright_pair)

    def render(self, state: State, targets: Tensor, window: Window) -> Rendering:
        if state.upright_pair:
            window = Window(window.left, window.top, window.width, window.height)
        planes, blend = state.cell.render(self.renderer(self.quality.renderer), state.viewpoints(targets), window)

        def follow(others: Tensor, sampling: str) -> Tensor:
            moved = blend.follow((transposed(others) if state.upright_pair else others)[:, None], sampling)
            return state.turned(moved[:, 0].transpose(0, 1))

        return Rendering(state.turned(planes[0, 0]), follow, state.turned(planes[1:, 0].transpose(0, 1)))

    def disparity_at(self, state: State, targets: Tensor) -> Tensor:
        """Targets (T, 2) -> their disparity (T, H, W)."""
        return state.turned(state.cell.disparity(state.viewpoints(targets))[0])
