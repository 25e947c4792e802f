"""The second design of sweep: a learned plane sweep finds disparity, and a small network blends the warped corners.

corners ─ search ─▶ disparity ─ forward warp ─▶ a target's surfaces ─ backward warp ─ renderer ─▶ the target
          once for a cell       └────────────────────────── for each target ──────────────────────────────┘
"""

from typing import NamedTuple

from torch import Tensor, nn

from lfsr_cli.cameras import Cameras
from lfsr_cli.errors import LfsrError
from lfsr_cli.models.sweep2.renderer import Renderer
from lfsr_cli.models.sweep2.search import Effort, Geometry, Observer, Search
from lfsr_cli.models.sweep2.warping import Renderers, Warping


class Quality(NamedTuple):
    effort: Effort
    renderer: str


QUALITIES = {
    "fast": Quality(Effort((0, 12, 20), polish=1), "small"),
    "balanced": Quality(Effort((10, 12, 20), polish=2), "medium"),
    "best": Quality(Effort((18, 20, 26), polish=2), "medium"),
}


class Sweep2(Warping):
    def __init__(self, quality: str = "balanced", cells: bool = True) -> None:
        """Without `cells`, it takes pairs alone."""
        super().__init__(quality=quality, cells=cells)
        if quality not in QUALITIES:
            raise LfsrError(f"there is no quality called {quality!r}. Choose {', '.join(QUALITIES)}.")
        self.quality = QUALITIES[quality]
        self.matcher = nn.ModuleDict({"pair": Search(2)} | ({"cell": Search(4)} if cells else {}))
        self.renderers = Renderers()

    @property
    def renderer(self) -> Renderer:
        return self.renderers[self.quality.renderer]

    def geometry(self, views: Tensor, cameras: Cameras) -> Geometry:
        return self.search(views, cameras, self.quality.effort)

    def search(self, views: Tensor, cameras: Cameras, effort: Effort, observe: Observer | None = None) -> Geometry:
        """As `geometry`, for B cells or pairs at once."""
        return self.matcher["cell" if len(views) == 4 else "pair"](
            views, cameras.at(slice(len(views))), effort, observe
        )
