"""Sweep: a learned plane sweep finds each corner's disparity, and a small network blends the warped corners."""

from typing import NamedTuple

from torch import Tensor

from lfsr_cli.errors import LfsrError
from lfsr_cli.models.aim import Aim
from lfsr_cli.models.interface import Cameras, Model, Rendering, Window
from lfsr_cli.models.sweep.exposure import exposed
from lfsr_cli.models.sweep.geometry import doubled_disparity
from lfsr_cli.models.sweep.matched import Matched
from lfsr_cli.models.sweep.matcher import Matcher
from lfsr_cli.models.sweep.quick import QuickRenderer
from lfsr_cli.models.sweep.renderer import Renderer
from lfsr_cli.models.sweep.search import find_disparity
from lfsr_cli.models.sweep.symmetry import Symmetry


class Quality(NamedTuple):
    most_planes: int  # in a tile at the last scale
    turns: tuple[Symmetry, ...] = ()  # further symmetries of the cell whose results are averaged in
    quick: bool = False
    chroma_sampling: str = "bilinear"  # a third of the cost of bicubic, and as good on real captures


QUALITIES = {
    "fast": Quality(48, quick=True),
    "balanced": Quality(48),
    "best": Quality(96, (Symmetry(0, True), Symmetry(3), Symmetry(3, True)), chroma_sampling="bicubic"),
}


class Sweep(Model):
    multiple = 8
    halo = 24
    has_geometry = True

    def __init__(self, quality: str = "balanced") -> None:
        super().__init__(quality=quality)
        if quality not in QUALITIES:
            raise LfsrError(f"there is no quality called {quality!r}. Choose {', '.join(QUALITIES)}.")
        self.quality = QUALITIES[quality]
        self.chroma_sampling = self.quality.chroma_sampling
        self.batch = 2 if self.quality.quick else 1  # at half resolution, one view leaves the cores waiting on Python
        self.matcher, self.renderer, self.quick_renderer = Matcher(), Renderer(), QuickRenderer()

    def prepare(self, corners: Tensor, cameras: Cameras) -> list[Matched]:
        """The cell as it is, and then in each of the quality's turns."""
        cells = [(corners, cameras)]
        cells += [(turn.images(corners[turn.order]).contiguous(), turn.cameras(cameras)) for turn in self.quality.turns]
        return [self._match(*cell) for cell in cells]

    def _match(self, corners: Tensor, cameras: Cameras) -> Matched:
        estimate, gains = find_disparity(self.matcher, corners, cameras, self.quality.most_planes, self.quality.quick)
        return Matched.of(corners, gains, estimate, cameras)

    def render(self, state: list[Matched], targets: Tensor, window: Window) -> Rendering:
        upright, *turned = state
        rendering = self._render(upright, targets, window)
        for count, (turn, cell) in enumerate(zip(self.quality.turns, turned, strict=True), 2):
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
