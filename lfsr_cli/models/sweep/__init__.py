"""Sweep: a learned plane sweep finds each corner's disparity, and a small network blends the warped corners."""

from typing import NamedTuple

import torch
from torch import Tensor

from lfsr_cli.cameras import Cameras
from lfsr_cli.errors import LfsrError
from lfsr_cli.models.interface import Model, Rendering
from lfsr_cli.models.sweep.aim import Aim
from lfsr_cli.models.sweep.exposure import exposed
from lfsr_cli.models.sweep.geometry import doubled_disparity
from lfsr_cli.models.sweep.matched import Matched
from lfsr_cli.models.sweep.matcher import Matcher
from lfsr_cli.models.sweep.planes import LAST, Effort
from lfsr_cli.models.sweep.quick import QuickRenderer
from lfsr_cli.models.sweep.refiner import Refiner
from lfsr_cli.models.sweep.renderer import Renderer
from lfsr_cli.models.sweep.search import find_disparity
from lfsr_cli.models.sweep.symmetry import Symmetry
from lfsr_cli.models.sweep.zoom import LARGEST_ZOOMED, zoomed_disparity
from lfsr_cli.models.sweep2 import Sweep2, is_pair
from lfsr_cli.ops.tiling import Window


class Opinion(NamedTuple):
    """Another way to look at a cell. Its errors differ, so it is averaged in."""

    turn: Symmetry
    zoom: float  # of the views while they are matched


class Quality(NamedTuple):
    effort: Effort = LAST  # at the last scale
    opinions: tuple[Opinion, ...] = ()
    quick: bool = False
    chroma_sampling: str = "bilinear"  # a third of the cost of bicubic, and as good on real captures


OPINIONS = Opinion(Symmetry(3), 1.25), Opinion(Symmetry(2, True), 1)  # three more would add 0.04 dB
QUALITIES = {
    "fast": Quality(quick=True),
    "balanced": Quality(),
    "best": Quality(LAST._replace(most_planes=96), OPINIONS, chroma_sampling="bicubic"),
}


class Sweep(Model):
    multiple = 8
    has_geometry = True
    extrapolates = True

    def __init__(self, quality: str = "balanced", levels: int = 2) -> None:
        """`levels` counts the scales inside each U-Net. Training silences any beyond the second."""
        super().__init__(quality=quality, levels=levels)
        if quality not in QUALITIES:
            raise LfsrError(f"there is no quality called {quality!r}. Choose {', '.join(QUALITIES)}.")
        if levels not in range(2, 5):
            raise LfsrError(f"sweep cannot have {levels!r} levels. Choose 2, 3 or 4.")
        self.quality = QUALITIES[quality]
        self.halo = 8 * levels
        self.chroma_sampling = self.quality.chroma_sampling
        self.batch = 2 if self.quality.quick else 1  # at half resolution, one view leaves the cores waiting on Python
        # The shipped matcher draws outlines a little fat, which suits pictures. The gauge is a second one, for depth.
        self.matcher, self.gauge, self.refiner = Matcher(levels), Matcher(levels), Refiner()
        torch.nn.init.zeros_(self.gauge.score.weight)  # which marks it as untrained
        self.renderer, self.quick_renderer = Renderer(levels), QuickRenderer(levels)
        self.pairs = Sweep2(quality, cells=False)

    def serving(self, cameras: Cameras) -> Model:
        return self.pairs if is_pair(cameras.positions.tolist()) and self.pairs.is_trained else self

    def prepare(self, corners: Tensor, cameras: Cameras) -> list[Matched]:
        """The cell as it is, and then in each of the quality's opinions."""
        cells = [self._match(self.matcher, corners, cameras)]
        for turn, zoom in self.quality.opinions:
            turned = turn.images(corners[turn.order]).contiguous()
            cells.append(self._match(self.matcher, turned, turn.cameras(cameras), zoom))
        return cells

    def prepare_depth(self, corners: Tensor, cameras: Cameras) -> list[Matched]:
        return [self._match(self.gauge if self.gauge.score.weight.any() else self.matcher, corners, cameras)]

    @torch.no_grad()  # choosing a plane has no gradient
    def _match(self, matcher: Matcher, corners: Tensor, cameras: Cameras, zoom: float = 1.0) -> Matched:
        if zoom != 1 and corners[0].numel() <= LARGEST_ZOOMED:
            estimate, gains = zoomed_disparity(matcher, self.refiner, corners, cameras, self.quality.effort, zoom)
        else:
            estimate, gains = find_disparity(
                matcher, self.refiner, corners, cameras, self.quality.effort, self.quality.quick
            )
        return Matched.of(corners, gains, estimate, cameras)

    def render(self, state: list[Matched], targets: Tensor, window: Window) -> Rendering:
        upright, *turned = state
        rendering = self._render(upright, targets, window)
        for count, ((turn, _), cell) in enumerate(zip(self.quality.opinions, turned, strict=True), 2):
            luma = self._render(cell, turn.targets(targets), turn.window(window, upright.luma.shape[1:])).luma
            rendering.luma.lerp_(turn.restored(luma), 1 / count)
        return rendering

    def _render(self, cell: Matched, targets: Tensor, window: Window) -> Rendering:
        aim = Aim.through_lens(targets, cell.cameras)
        renderer = self.quick_renderer if self.quality.quick else self.renderer
        rendering: Rendering = renderer(cell.sources(len(targets)), cell.surfaces(aim, window), aim, window)
        return rendering._replace(luma=exposed(rendering.luma, (aim.shares / cell.gains).sum(1)))

    def disparity_at(self, state: list[Matched], targets: Tensor) -> Tensor:
        """Targets (T, 2) -> their disparity (T, H, W)."""
        cell = state[0]
        disparity = cell.surfaces(Aim.at(targets, cell.cameras), Window(0, 0, *cell.luma.shape[1:]))[:, 0]
        return doubled_disparity(disparity) if self.quality.quick else disparity
