"""From views as they were given to an upright, aligned light field and its cameras."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import Grid, LightField, dimensions
from lfsr_cli.rig import alignment, lens
from lfsr_cli.rig.kinship import strangers
from lfsr_cli.rig.layout import Layout, Order, judged, lattice, order_of, orientation_of, same_axes
from lfsr_cli.rig.ordering import arrangement, bearings, find_layout, fit_needed
from lfsr_cli.rig.orientation import Orientation
from lfsr_cli.rig.proof import ideal_is_better
from lfsr_cli.rig.resampling import Box
from lfsr_cli.rig.shape import Shape, simplest_shape
from lfsr_cli.rig.survey import Survey, survey_views
from lfsr_cli.rig.views import SMALLEST_SIDE, WORKING_SIDE, Views
from lfsr_cli.scaling import size_within

MANY_VIEWS = 25


class Cell(NamedTuple):
    """Four neighbouring views, as `models.interface` orders and describes them. A pair lists each view twice."""

    places: tuple[Grid, ...]  # in the upright grid
    positions: NDArray[np.float32]  # (4, 2)
    offsets: NDArray[np.float32]  # (4, 2), in pixels
    aberration: float


@dataclass(frozen=True)
class Rig:
    field: LightField  # upright; scaled, aligned or cropped only if `resampled`
    orientation: Orientation  # of the user's order, which the output keeps
    shape: Shape | None = None  # in the field's pixels; None for an ideal rig
    resampled: bool = False
    crop: Box | None = None  # of the aligned views, in the one that was not warped
    shuffle: Order | None = None  # the given views' numbers, where no orientation describes their order
    notes: tuple[str, ...] = ()
    aberration: float = 0.0  # of a plenoptic camera's lens, as `models.interface.Cameras` has it

    @property
    def zero_parallax(self) -> float:
        """The scene's median disparity, in pixels across the whole width of the upright grid."""
        return float(self._shape.median_disparity * np.ptp(self._shape.positions[..., 0].mean(0)))

    @property
    def record(self) -> dict[str, Any]:
        """For lightfield.json."""
        record: dict[str, Any] = {"orientation": self.orientation.name, "resampled": self.resampled}
        if self.crop is not None:
            record["crop"] = dict(zip(("top", "left", "height", "width"), self.crop, strict=True))
        if self.shuffle is not None:
            record["order"] = self.shuffle.tolist()
        if self.aberration:
            record["aberration"] = self.aberration
        return record

    def cameras(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Every upright view's position, a step being about 1, and offset: each (rows, columns, 2), as (y, x)."""
        return self._shape.positions[..., ::-1].astype(np.float32), self._shape.offsets[..., ::-1].astype(np.float32)

    def cell(self, row: int, column: int) -> Cell:
        """The cell whose top-left view is at this upright place."""
        rows, columns = self.field.grid
        places = tuple((r, c) for r in (row, min(row + 1, rows - 1)) for c in (column, min(column + 1, columns - 1)))
        positions, offsets = (np.array([values[place] for place in places]) for values in self.cameras())
        height, width = positions[2:, 0] - positions[:2, 0], positions[1::2, 1] - positions[::2, 1]
        longer = max(height.mean(), width.mean())
        if longer < 0.05:  # the same view twice, or a stated order that the pictures contradict
            positions, longer = np.array(places, np.float32), 1
        return Cell(places, (positions - positions[0]) / longer, offsets - offsets[0], self.aberration)

    @property
    def _shape(self) -> Shape:
        return self.shape or Shape.ideal(self.field.grid)


def calibrate(
    field: LightField,
    *,
    orientation: str = "auto",
    max_size: int | None = None,
    allow_unrelated: bool = False,
    ideal_lens: bool = False,
    align: bool = True,
) -> Rig:
    """Find how a sparse field was shot. Whatever its pictures do not show is taken to be as given, and ideal.

    `max_size` bounds the views' longer side. Without `align`, views are never warped, cropped or retoned.
    """
    stated = None if orientation == "auto" else Orientation.named(orientation)
    if field.ordered and math.prod(field.grid) > MANY_VIEWS and (rig := by_corners(field, orientation, max_size)):
        return rig
    views = Views(field, max_size)
    survey = measured(views, allow_unrelated)
    given = order_of(stated or Orientation(), field.grid)
    layout = find_layout(views, survey) if survey and stated is None else None
    order, turn, notes = found_order(views, layout) if stated is None else (given, stated, [])
    # With near and far exchanged, an aberration would bend the wrong way.
    knows_depth = stated is not None or (layout is not None and layout.evidence > 0)
    if stated is not None and survey and contradicts(views, survey, order):
        notes.append(f"The pictures do not fit --orientation {orientation}. Leave it out to have it found.")
        survey = None

    view, crop, shape = views.pixels, None, None
    if survey:
        shape = shape_of(views, survey, order)
        fixed_rig = field.ordered and not survey.turned
        if fixed_rig and not same_axes(order, given) and ideal_is_better(views, survey, order, shape, given):
            order, turn, notes, shape = given, Orientation(), [], Shape.ideal(field.grid)
            knows_depth = False
        elif fixed_rig and ideal_is_better(views, survey, order, shape, order):
            shape = Shape.ideal(order.shape)._replace(median_disparity=shape.median_disparity)
        elif align and (aligned := alignment.align(views, survey, order, shape)):
            view, crop, shape = aligned.view, aligned.box, aligned.shape
            notes.append(aligned.note)
        scale = max(views.field.size) / max(survey.size)
        shape = Shape(shape.positions, shape.offsets * scale, shape.median_disparity * scale)
    if views.field.size != field.size:
        notes.insert(0, f"Scaled the views from {dimensions(field.size)} to {dimensions(views.field.size)}.")
    aberration = 0.0
    if survey and knows_depth and not ideal_lens and lens.is_illum(field, survey):
        aberration = lens.ILLUM_ABERRATION * max(views.field.size) / max(field.size)
        notes.append("These views look like a Lytro Illum's, whose lens sweep allows for. If not, give --ideal-lens.")
    size = crop[2:] if crop else views.field.size
    return Rig(
        replace(field, grid=order.shape, size=size, view=lambda r, c: view(int(order[r, c])), ordered=True),
        turn or Orientation(),
        shape,
        resampled=crop is not None or size != field.size,
        crop=crop,
        shuffle=order if turn is None else None,
        notes=tuple(notes),
        aberration=aberration,
    )


def by_corners(field: LightField, orientation: str, max_size: int | None) -> Rig | None:
    """The rig of a large grid whose corners form a true rectangle, as a plenoptic camera's do. Otherwise None."""
    corners = field.select(*(sorted({0, side - 1}) for side in field.grid))
    rig = calibrate(corners, orientation=orientation, max_size=max_size, allow_unrelated=True, ideal_lens=True)
    if rig.shape is None or rig.crop or rig.shuffle is not None or not rig.shape.is_rectangle:
        return None
    upright = rig.orientation.to_upright(Views(field, max_size).field)
    steps = rig.shape.positions[-1, -1] / np.maximum(np.array(upright.grid[::-1]) - 1, 1)
    positions = lattice(upright.grid) * steps / steps.max()
    return replace(rig, field=upright, shape=Shape(positions, 0 * positions, rig.shape.median_disparity * steps.max()))


def measured(views: Views, allow_unrelated: bool) -> Survey | None:
    if views.count == 1 or min(size_within(views.field.size, WORKING_SIDE)) < SMALLEST_SIDE:
        return None
    survey, kin = survey_views(views)
    if not allow_unrelated and (pair := strangers(views.grey, views.field.grid, kin)):
        first, second = sorted(pair)
        raise LfsrError(
            f"{views.name}: views {first + 1} and {second + 1} of {views.count} do not seem to show the same scene. "
            "Keep only the views of one scene, or pass --allow-unrelated."
        )
    return survey if len(kin) > 1 else None


def shape_of(views: Views, survey: Survey, order: Order) -> Shape:
    believed = [
        layout.sign * positions[order]
        for positions, least_fit in bearings(views, survey)
        if (layout := judged(order, positions)).fit >= least_fit
    ]
    by_parallax = survey.has_relief and judged(order, survey.positions).fit >= fit_needed(views)
    relief = float(survey.depths.std()) if by_parallax else 0.0
    return simplest_shape(believed, survey.shifts[order], relief, survey.tolerance)


def contradicts(views: Views, survey: Survey, order: Order) -> bool:
    layout = arrangement(views, survey)
    return layout is not None and not same_axes(order, layout.order)


def found_order(views: Views, layout: Layout | None) -> tuple[Order, Orientation | None, list[str]]:
    """The upright order, the orientation that the output is to keep if there is one, and what to tell the user."""
    grid, ordered, upright = views.field.grid, views.field.ordered, Orientation()
    if layout is None:
        note = "The pictures do not show where each was taken from, so they are placed in name order, row by row."
        return order_of(upright, grid), upright, [] if ordered else [note]
    turn = orientation_of(layout.order, grid)
    if turn == upright:
        return layout.order, turn, []
    if turn is not None and ordered:
        note = f"The views' orientation is {turn.name}. If it is not, give --orientation."
        return layout.order, turn, [note]
    rows = " / ".join(" ".join(str(view + 1) for view in row) for row in layout.order)
    return layout.order, None, [f"Placed the views by their parallax, row by row from the top left: {rows}."]
