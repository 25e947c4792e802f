"""From views as they were given to an upright, aligned light field and its cameras."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lfsr_cli.cameras import Cameras, lattice
from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import LightField, dimensions
from lfsr_cli.rig import alignment
from lfsr_cli.rig.depth_order import depth_order
from lfsr_cli.rig.estimation import estimate
from lfsr_cli.rig.homography import resizing, to_yx
from lfsr_cli.rig.layout import order_of, orientation_of
from lfsr_cli.rig.lens import aberration_of
from lfsr_cli.rig.motion import Moved, moved_subjects
from lfsr_cli.rig.orientation import Orientation
from lfsr_cli.rig.overlap import unrelated_pair
from lfsr_cli.rig.pose import Pose
from lfsr_cli.rig.reconstruction import Reconstruction, reconstruct
from lfsr_cli.rig.rectification import Neighbours
from lfsr_cli.rig.regularisation import is_rectangle
from lfsr_cli.rig.rig import Rig
from lfsr_cli.rig.stacks import no_parallax, refuse_panning, stack_cause
from lfsr_cli.rig.verification import with_every_layer
from lfsr_cli.rig.views import MANY_VIEWS, GivenViews

MATCHING_SIDE, MATCHING_PLANES = 256, 48  # of the match that every rig gets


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
    views = GivenViews(field, max_size)
    if not views.are_measurable:
        rig = replace(Rig.ideal(views.field, stated or Orientation()), given=views.as_given)
    elif field.ordered and views.count > MANY_VIEWS and (large := by_corners(views, orientation, max_size)):
        return replace(large, given=views.as_given)
    else:
        sfm = checked_reconstruction(views, allow_unrelated)
        found = findings_of(views, sfm, stated, allow_unrelated, align)
        rig = assembled(views, sfm, found, stated, align)
        # With near and far exchanged, an aberration would bend the wrong way.
        if sfm and found.knows_depth and not ideal_lens and (bend := aberration_of(field, sfm, found.pose.order)):
            note = "Allowed for the lens of a Lytro Illum, which these views show. --ideal-lens turns that off."
            cameras = rig.cameras._replace(aberration=bend * max(views.field.size) / max(field.size))
            rig = replace(rig, cameras=cameras, notes=(*rig.notes, note))
    if views.field.size != field.size:
        note = f"Scaled the views from {dimensions(field.size)} to {dimensions(views.field.size)}."
        first_warp = rig.first_warp @ resizing(field.size, views.field.size)
        rig = replace(rig, resampled=True, notes=(note, *rig.notes), first_warp=first_warp)
    return rig


class Findings(NamedTuple):
    pose: Pose  # upright
    placed: bool  # whether the pictures show its order, up to a reversal, or allow the stated one
    knows_depth: bool
    moved: dict[int, Moved]  # by the given views' numbers


def findings_of(
    views: GivenViews, sfm: Reconstruction | None, stated: Orientation | None, lenient: bool, align: bool
) -> Findings:
    given = order_of(stated or Orientation(), views.field.grid)
    pose, span, placed = estimate(views, sfm, given, stated=stated is not None, lenient=lenient)
    if sfm and pose.by_hand and not lenient:
        refuse_panning(views, sfm)
    backwards, knows_depth, moved = False, placed and stated is not None, {}
    if span:
        neighbours = with_every_layer(Neighbours(views, pose, span, MATCHING_SIDE, MATCHING_PLANES))
        if placed and stated is None:
            backwards, knows_depth = depth_order(neighbours, sfm)
        if views.count <= MANY_VIEWS and (align or not pose.warped.any()):
            moved = moved_subjects(neighbours)
    if backwards:
        pose, moved = pose.reversed(), {view: maps.reversed() for view, maps in moved.items()}
    return Findings(pose, placed, knows_depth, moved)


def assembled(
    views: GivenViews, sfm: Reconstruction | None, found: Findings, stated: Orientation | None, align: bool
) -> Rig:
    field, pose, order = views.field, found.pose, found.pose.order
    turn = stated or orientation_of(order, field.grid)
    if stated is None:
        turn = turn if field.ordered or turn == Orientation() else None
        notes = order_notes(field, found, turn, has_relief=bool(sfm and sfm.has_relief))
    else:
        notes = [f"The pictures do not fit --orientation {stated.name}. Leave it out to have it found."] * (
            not found.placed
        )
    positions, offsets, _ = pose.cameras
    aligned = alignment.align(views, sfm, pose) if sfm and align else None
    view, crop = (aligned.applied(views), aligned.box) if aligned else (views.pixels, None)
    if aligned:
        notes.append(aligned.note)
    else:  # the model is told the shifts that were not undone
        offsets = offsets - to_yx(pose.warps[order][..., :2, 2])
    notes += ["Something moved between the shots. New views show it as the nearest input does."] * bool(found.moved)
    box, scale = crop or (0, 0, *field.size), max(field.size) / max(pose.size)
    places = {int(order[row, column]): (row, column) for row, column in np.ndindex(order.shape)}
    return Rig(
        replace(field, grid=order.shape, size=box[2:], view=lambda r, c: view(int(order[r, c])).copy(), ordered=True),
        turn or Orientation(),
        Cameras(positions, offsets * scale),
        pose.median_disparity * scale,
        resampled=crop is not None,
        crop=crop,
        given=views.as_given,
        alignment=aligned.applied if aligned else None,
        shuffle=order if turn is None else None,
        notes=tuple(notes),
        moved={places[number]: maps.within(box, field.size) for number, maps in found.moved.items()},
        first_warp=aligned.first_warp if aligned else np.eye(3),
    )


def by_corners(views: GivenViews, orientation: str, max_size: int | None) -> Rig | None:
    """The rig of a large grid whose corners form a true rectangle, as a plenoptic camera's do. Otherwise None."""
    try:
        rig = calibrate(views.given.corners(), orientation=orientation, max_size=max_size, ideal_lens=True)
    except LfsrError:  # corners can lie too far apart to be recognised, so let all the views be judged
        return None
    if rig.crop or rig.moved or rig.shuffle is not None or not is_rectangle(rig.cameras):
        return None
    upright = rig.orientation.to_upright(views.field)
    steps = rig.cameras.positions[-1, -1] / np.maximum(np.array(upright.grid) - 1, 1)
    positions = lattice(upright.grid) * steps / steps.max()
    cameras = Cameras(positions, 0 * positions)
    return replace(rig, field=upright, cameras=cameras, median_disparity=rig.median_disparity * steps.max())


def checked_reconstruction(views: GivenViews, allow_unrelated: bool) -> Reconstruction | None:
    sfm, related = reconstruct(views)
    if not allow_unrelated and (pair := unrelated_pair(views.grey, views.field.grid, related)):
        first, second = sorted(pair)
        raise LfsrError(
            f"{views.name}: views {first + 1} and {second + 1} of {views.count} do not seem to show the same scene. "
            "Keep only the views of one scene, or pass --allow-unrelated."
        )
    sfm = sfm if len(related) > 1 else None
    if not allow_unrelated and (cause := stack_cause(views, sfm)):
        raise no_parallax(views, cause)
    return sfm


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
