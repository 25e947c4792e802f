"""Decides whether the views need resampling into one frame, and does it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lfsr_cli.cameras import Cameras
from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import Floats, Pixels
from lfsr_cli.ops.scaling import scaled_to, size_within
from lfsr_cli.rig.exposure import MATCHED_SIDE, Tone, retoned, tone_between
from lfsr_cli.rig.homography import Box, in_pixels, project, shared_box, to_xy, translation, warp_view
from lfsr_cli.rig.layout import Order
from lfsr_cli.rig.pose import Pose
from lfsr_cli.rig.reconstruction import Reconstruction
from lfsr_cli.rig.regularisation import realign_outlier, size_of
from lfsr_cli.rig.views import GivenViews, kept

FEWEST_POINTS = 24  # resampling takes more proof than an estimate of the rig does
LARGEST_OFFSET = 0.01  # of the longer side; smaller offsets are left to the model
LARGEST_FILL = 2.5  # pixels of missing border that are repeated, so that the size can stay
SAME_FRAME = 0.2  # pixels
SAME_TONE = 0.02  # change of a typical pixel, as a share of mid grey
EXPOSURE_APART = 0.06  # as much is worth matching even if nothing else is resampled
FLICKER = 0.03  # the same in a row of views
SMALLEST_SHARE = 0.2  # of the area


@dataclass(frozen=True)
class Alignment:
    applied: Callable[[GivenViews], Callable[[int], Pixels]]  # to any frame -> its views, by their given numbers
    box: Box  # in the anchor view, which is only cropped
    note: str
    first_warp: Floats  # from the first view's pixels to the box's


def anchored(warps: Floats, size: tuple[int, int]) -> Floats:
    """The warps (V, 3, 3) into the frame of the first view that most others already agree with."""
    corners = np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]]) * np.array(size[::-1]) / 2
    moved = project(warps, corners)
    agree = np.abs(moved[:, None] - moved).max((2, 3)) < SAME_FRAME
    anchor = int(agree.sum(1).argmax())
    return np.where(agree[anchor, :, None, None], np.eye(3), np.linalg.inv(warps[anchor]) @ warps)


def measured_pose(sfm: Reconstruction, order: Order, cameras: Cameras, median_disparity: float) -> Pose:
    """The rig as reconstructed, with the warps that turned or knocked cameras need."""
    pose = Pose.of(order, cameras, median_disparity, sfm.size, sfm)
    if len(sfm.depths) < FEWEST_POINTS:
        return pose
    if realigned := realign_outlier(cameras, median_disparity, sfm.tolerance):
        cameras, median_disparity, moves = realigned
        pose = replace(pose, cameras=cameras, median_disparity=median_disparity)
        if not sfm.turned:
            return replace(pose, warps=anchored(translation(to_xy(pose.by_view(moves))), sfm.size))
    if not sfm.turned and size_of(cameras.offsets) < max(LARGEST_FILL, LARGEST_OFFSET * max(sfm.size)):
        return pose
    positions = to_xy(pose.by_view(cameras.positions))
    warps = translation(-median_disparity * (positions - positions[sfm.reference])) @ sfm.warps
    warps = anchored(np.where(np.isnan(warps), np.eye(3), warps), sfm.size)
    return replace(pose, cameras=cameras._replace(offsets=0 * cameras.offsets), warps=warps, by_hand=True)


def tones(views: GivenViews, pose: Pose, anchor: int, least_change: float) -> tuple[int, dict[int, Tone]]:
    """The view to match, and the tones of those that differ from it, if any differs by `least_change`."""
    size = size_within(views.field.size, MATCHED_SIDE)
    warps = in_pixels(pose.warps, size, max(pose.size) / max(size))
    if min((box := shared_box(warps, size))[2:]) < 2:
        return anchor, {}
    small = [warp_view(scaled_to(views.pixels(view), size), warps[view], box) for view in range(views.count)]
    if min(views.field.grid) == 1 < views.count - 1:  # one frame of a strip may be badly exposed
        anchor = int(np.argsort([view.mean() for view in small])[views.count // 2])
    found = {view: tone_between(small[view], small[anchor]) for view in range(views.count) if view != anchor}
    differ = max(tone.change for tone in found.values()) >= least_change
    return anchor, {view: tone for view, tone in found.items() if differ and tone.change > SAME_TONE}


def aligned_views(
    warps: Floats, box: Box, matched: dict[int, Tone], anchor: int, views: GivenViews
) -> Callable[[int], Pixels]:
    def aligned(view: int) -> Pixels:
        pixels = warp_view(views.pixels(view), warps[view], box)
        if view in matched:
            pixels = retoned(pixels, matched[view], warp_view(views.pixels(anchor), warps[anchor], box))
        return np.ascontiguousarray(pixels.clip(0, None) if pixels.dtype.kind == "f" else pixels)

    return kept(aligned, views.field)


def align(views: GivenViews, sfm: Reconstruction, pose: Pose) -> Alignment | None:
    """None if the views are best left as they are."""
    if len(sfm.depths) < FEWEST_POINTS:
        return None
    size, by_hand = views.field.size, pose.by_hand
    anchor, moved = int(pose.warped.argmin()), int(pose.warped.sum())
    warps = in_pixels(pose.warps, size, max(pose.size) / max(size))
    # A fixed rig's differences in brightness, such as a Lytro's vignetting, are part of its light field.
    # In a row they are flicker: each lens has its own shutter or sensor, and each film frame its own scan.
    matched: dict[int, Tone] = {}
    if by_hand or (in_row := min(views.field.grid) == 1) or not views.field.ordered:
        anchor, matched = tones(views, pose, anchor, SAME_TONE if by_hand else FLICKER if in_row else EXPOSURE_APART)
    if not moved and not matched:
        return None
    box = shared_box(warps, size)
    if box[2] * box[3] < SMALLEST_SHARE * size[0] * size[1]:
        raise LfsrError(
            f"{views.name}: the views share only {box[2] * box[3] / (size[0] * size[1]):.0%} of their area. "
            "Shoot them again, aimed at the same point."
        )
    if max(size[0] - box[2], size[1] - box[3]) < LARGEST_FILL:
        box = (0, 0, *size)

    done = [f"aligned {moved} of the {views.count} views"] * bool(moved)
    done += ["matched exposure and white balance"] * bool(matched)
    done += [f"cropped to the {box[3]}×{box[2]} pixels that all share"] * (box[2:] != size)
    note = f"{', '.join(done).capitalize()}, so the output does not hold the input views bit for bit."
    first_warp = translation(-to_xy(np.array(box[:2], float))) @ warps[views.field.first.number]
    return Alignment(partial(aligned_views, warps, box, matched, anchor), box, note, first_warp)
