"""The papers' experiment: which views are given, and how the rest are scored against the real ones."""

from dataclasses import dataclass, replace
from itertools import product
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from lfsr_cli.errors import LfsrError, UsageError
from lfsr_cli.lightfield import Grid, LightField, as_flag, as_task, as_text, copies_from, dimensions
from lfsr_cli.metrics import BORDER, SSIM_RADIUS, Plane, psnr, rgb_psnr, scored_luma, ssim
from lfsr_cli.pipeline import grids

SSIM_RANGES = {"standard": 1, "distgasr": 2}  # the latter leaves it to scikit-image, which took floats for -1 to 1


def ssim_range(convention: str) -> int:
    if convention not in SSIM_RANGES:
        raise UsageError(f"there is no SSIM convention '{convention}'. Choose {' or '.join(SSIM_RANGES)}.")
    return SSIM_RANGES[convention]


@dataclass(frozen=True)
class Score:
    """Means over the new views."""

    psnr: float
    ssim: float
    rgb_psnr: float | None  # None unless both fields have colour
    angular_psnr: float  # of the differences between neighbouring views
    psnr_by_view: NDArray[np.float64]  # (rows, columns), NaN at the inputs


@dataclass(frozen=True)
class Protocol:
    views: Grid = grids.PAPERS_GRID  # the central block that is rebuilt
    inputs: Grid = (2, 2)  # the evenly spread views of it that are given
    published: bool = False  # the stored orientation, and a perfect square
    margin: int = 0  # rings of the views that lie outside the inputs
    ssim_range: int = 1
    border: int = BORDER

    def __post_init__(self) -> None:
        if self.border < 0:
            raise UsageError(f"a border cannot be {self.border} px. Give 0 to score whole views.")
        if self.inputs in (self.views, (1, 1)) or not grids.holds(self.views, self.inputs, self.margin):
            raise LfsrError(
                f"{as_text(self.inputs)} evenly spread views do not rebuild {as_task(self.views, self.margin)}. "
                "Try --inputs 2x2 or 3x3 with --views 7x7, or --inputs 1x2 with --views 1x7"
                f"{', and a smaller --margin' * bool(self.margin)}."
            )

    @property
    def description(self) -> str:
        """For a table's caption."""
        convention = ", as in DistgASR, and so is inflated" * (self.ssim_range == 2)
        return (
            f"Y PSNR (dB) and SSIM from {as_text(self.inputs)} views to {as_task(self.views, self.margin)}, over the "
            f"{len(self.places)} new views without a {self.border} px border. SSIM has a Gaussian window and a data "
            f"range of {self.ssim_range}{convention}."
        ) + " Models ran on the stored order of views, in 128 px tiles." * self.published

    @property
    def input_places(self) -> list[Grid]:
        return grids.input_places(self.inputs, self.views, self.margin)

    @property
    def places(self) -> list[Grid]:
        """Of the new views."""
        given = set(self.input_places)
        return [place for place in product(range(self.views[0]), range(self.views[1])) if place not in given]

    def truth(self, field: LightField) -> LightField:
        """The real views, decoded."""
        if field.grid[0] < self.views[0] or field.grid[1] < self.views[1]:
            raise LfsrError(
                f"{field.source or field.name} has {as_text(field.grid)} views, and scoring needs the real "
                f"{as_text(self.views)}. Give a dense light field, or a smaller --views than {as_flag(self.views)}."
            )
        if min(field.size) < (smallest := 2 * (self.border + SSIM_RADIUS) + 1):
            raise LfsrError(
                f"{field.source or field.name} has views of {dimensions(field.size)}, and scoring drops a "
                f"{self.border} px border. Give views of at least {smallest} px a side."
            )
        block = field.central(self.views)
        return replace(block, view=copies_from(block.array()))

    def score(self, result: LightField, truth: LightField) -> Score:
        by_view = np.full(self.views, np.nan)
        similarities, colour_scores = [], []
        errors: dict[Grid, Plane] = {}
        for place in self.places:
            ours, real = result.view(*place), truth.view(*place)
            ours_y, real_y = scored_luma(ours, self.border), scored_luma(real, self.border)
            by_view[place], errors[place] = psnr(ours_y, real_y), ours_y - real_y
            similarities.append(ssim(ours_y, real_y, self.ssim_range))
            if min(result.channels, truth.channels) >= 3:
                colour_scores.append(rgb_psnr(ours, real, self.border))
        rgb = fmean(colour_scores) if colour_scores else None
        return Score(float(np.nanmean(by_view)), fmean(similarities), rgb, self._angular_psnr(errors), by_view)

    def _angular_psnr(self, errors: dict[Grid, Plane]) -> float:
        """A difference between neighbours is wrong by the difference of their errors. Inputs have none."""
        rows, columns = self.views
        none = np.zeros_like(next(iter(errors.values())))
        pairs = [((r, c), (r, c + 1)) for r in range(rows) for c in range(columns - 1)]
        pairs += [((r, c), (r + 1, c)) for r in range(rows - 1) for c in range(columns)]
        return fmean(psnr(errors.get(a, none), errors.get(b, none)) for a, b in pairs if a in errors or b in errors)
