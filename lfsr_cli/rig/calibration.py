"""From views as they were given to an upright, aligned light field and its cameras."""

import dataclasses
import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import Grid, LightField, dimensions
from lfsr_cli.rig import alignment
from lfsr_cli.rig.depth_order import depth_order
from lfsr_cli.rig.estimation import estimate
from lfsr_cli.rig.kinship import strangers
from lfsr_cli.rig.layout import Order, lattice, order_of, orientation_of
from lfsr_cli.rig.lens import aberration_of
from lfsr_cli.rig.motion import Moved, moved_subjects
from lfsr_cli.rig.orientation import Orientation
from lfsr_cli.rig.pose import Pose
from lfsr_cli.rig.rectification import Neighbours
from lfsr_cli.rig.resampling import Box
from lfsr_cli.rig.shape import Shape
from lfsr_cli.rig.stacks import no_parallax, refuse_panning, stack_cause
from lfsr_cli.rig.survey import Survey, survey_views
from lfsr_cli.rig.verification import with_every_layer
from lfsr_cli.rig.views import MANY_VIEWS, SMALLEST_SIDE, Views

MATCHING_SIDE, MATCHING_PLANES = 256, 48  # of the match that every rig gets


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
    moved: dict[Grid, Moved] = dataclasses.field(default_factory=dict)  # by upright place, if the scene was not still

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
        if self.moved:
            record["moved"] = True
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
    if views.count == 1 or min(views.grey_size) < SMALLEST_SIDE:
        turn = stated or Orientation()
        rig = Rig(replace(turn.to_upright(views.field), ordered=True), turn)
    else:
        survey = measured(views, allow_unrelated)
        found = findings(views, survey, stated, allow_unrelated, align)
        rig = assembled(views, survey, found, stated, align)
        # With near and far exchanged, an aberration would bend the wrong way.
        if survey and found.knows_depth and not ideal_lens and (bend := aberration_of(field, survey, found.pose.order)):
            note = "Allowed for the lens of a Lytro Illum, which these views show. --ideal-lens turns that off."
            rig = replace(rig, aberration=bend * max(views.field.size) / max(field.size), notes=(*rig.notes, note))
    if views.field.size != field.size:
        note = f"Scaled the views from {dimensions(field.size)} to {dimensions(views.field.size)}."
        rig = replace(rig, resampled=True, notes=(note, *rig.notes))
    return rig


class Findings(NamedTuple):
    pose: Pose  # upright
    placed: bool  # whether the pictures show its order, up to a reversal, or allow the stated one
    knows_depth: bool
    moved: dict[int, Moved]  # by the given views' numbers


def findings(views: Views, survey: Survey | None, stated: Orientation | None, lenient: bool, align: bool) -> Findings:
    given = order_of(stated or Orientation(), views.field.grid)
    pose, span, placed = estimate(views, survey, given, stated=stated is not None, lenient=lenient)
    if survey and pose.by_hand and not lenient:
        refuse_panning(views, survey)
    backwards, knows_depth, moved = False, placed and stated is not None, {}
    if span:
        neighbours = with_every_layer(Neighbours(views, pose, span, MATCHING_SIDE, MATCHING_PLANES))
        if placed and stated is None:
            backwards, knows_depth = depth_order(neighbours, survey)
        if views.count <= MANY_VIEWS and (align or not pose.warped.any()):
            moved = moved_subjects(neighbours)
    if backwards:
        pose, moved = pose.reversed(), {view: maps.reversed() for view, maps in moved.items()}
    return Findings(pose, placed, knows_depth, moved)


def assembled(views: Views, survey: Survey | None, found: Findings, stated: Orientation | None, align: bool) -> Rig:
    field, pose, order = views.field, found.pose, found.pose.order
    turn = stated or orientation_of(order, field.grid)
    if stated is None:
        turn = turn if field.ordered or turn == Orientation() else None
        notes = order_notes(field, found, turn, has_relief=bool(survey and survey.has_relief))
    else:
        notes = [f"The pictures do not fit --orientation {stated.name}. Leave it out to have it found."] * (
            not found.placed
        )
    positions, offsets, median_disparity = pose.shape
    aligned = alignment.align(views, survey, pose) if survey and align else None
    view, crop = (aligned.view, aligned.box) if aligned else (views.pixels, None)
    if aligned:
        notes.append(aligned.note)
    else:  # the model is told the shifts that were not undone
        offsets = offsets - pose.warps[order][..., :2, 2]
    notes += ["Something moved between the shots. New views show it as the nearest input does."] * bool(found.moved)
    box, scale = crop or (0, 0, *field.size), max(field.size) / max(pose.size)
    places = {int(order[row, column]): (row, column) for row, column in np.ndindex(order.shape)}
    return Rig(
        replace(field, grid=order.shape, size=box[2:], view=lambda r, c: view(int(order[r, c])), ordered=True),
        turn or Orientation(),
        Shape(positions, offsets * scale, median_disparity * scale),
        resampled=crop is not None,
        crop=crop,
        shuffle=order if turn is None else None,
        notes=tuple(notes),
        moved={places[number]: maps.within(box, field.size) for number, maps in found.moved.items()},
    )


def by_corners(field: LightField, orientation: str, max_size: int | None) -> Rig | None:
    """The rig of a large grid whose corners form a true rectangle, as a plenoptic camera's do. Otherwise None."""
    try:
        rig = calibrate(field.corners(), orientation=orientation, max_size=max_size, ideal_lens=True)
    except LfsrError:  # corners can lie too far apart to be recognised, so let all the views be judged
        return None
    if rig.shape is None or rig.crop or rig.moved or rig.shuffle is not None or not rig.shape.is_rectangle:
        return None
    upright = rig.orientation.to_upright(Views(field, max_size).field)
    steps = rig.shape.positions[-1, -1] / np.maximum(np.array(upright.grid[::-1]) - 1, 1)
    positions = lattice(upright.grid) * steps / steps.max()
    return replace(rig, field=upright, shape=Shape(positions, 0 * positions, rig.shape.median_disparity * steps.max()))


def measured(views: Views, allow_unrelated: bool) -> Survey | None:
    survey, kin = survey_views(views)
    if not allow_unrelated and (pair := strangers(views.grey, views.field.grid, kin)):
        first, second = sorted(pair)
        raise LfsrError(
            f"{views.name}: views {first + 1} and {second + 1} of {views.count} do not seem to show the same scene. "
            "Keep only the views of one scene, or pass --allow-unrelated."
        )
    survey = survey if len(kin) > 1 else None
    if not allow_unrelated and (cause := stack_cause(views, survey)):
        raise no_parallax(views, cause)
    return survey


def order_notes(field: LightField, found: Findings, turn: Orientation | None, has_relief: bool) -> list[str]:
    """What to tell the user of an order that was not stated. Near and far do not matter in a flat scene."""
    order, notes = found.pose.order, []
    if not found.placed:
        note = "The pictures do not show where each was taken from, so they stay in their order, row by row."
        return [note] * (has_relief or not field.ordered)
    if turn is None:
        rows = " / ".join(" ".join(str(view + 1) for view in row) for row in order)
        notes.append(f"Placed the views by their parallax, row by row from the top left: {rows}.")
    elif turn != Orientation():
        notes.append(f"The views' orientation is {turn.name}.")
    if (has_relief or notes) and not found.knows_depth:
        other = orientation_of(order[::-1, ::-1], field.grid)
        remedy = f" If `lfsr depth` has them exchanged, give --orientation {other.name}." if other else ""
        notes.append(f"The pictures hardly tell near from far.{remedy}")
    return notes
