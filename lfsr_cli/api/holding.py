"""Views from any viewpoints, cropped so that one point keeps its place: the frames of animations, quilts and pairs."""

from collections.abc import Iterator
from dataclasses import replace
from math import prod

import numpy as np

from lfsr_cli.api.checks import check_range
from lfsr_cli.cameras import Cameras, at_viewpoints
from lfsr_cli.errors import LfsrError, UsageError
from lfsr_cli.formats.quilt import Display
from lfsr_cli.lightfield import Floats, LightField, Pixels, ViewStream
from lfsr_cli.pipeline.options import Options
from lfsr_cli.pipeline.pipeline import Pipeline
from lfsr_cli.rig import Rig
from lfsr_cli.rig.alignment import LARGEST_FILL
from lfsr_cli.rig.homography import project, to_xy, to_yx
from lfsr_cli.rig.views import MANY_VIEWS
from lfsr_cli.visuals.animation import views_between
from lfsr_cli.visuals.disparity import disparity_range, rough_disparity
from lfsr_cli.visuals.framing import Windows
from lfsr_cli.visuals.subject import Patch, main_subject

WIDEST_SWING = 4  # baselines
WIDEST_FOCUS = 0.5  # of the views' width
LEAST_KEPT = 0.25  # of each side
CONTEXT = 32  # pixels around what is shown that the model gets to see
ROUGH_SIDE = 1024  # of the views that the model matches, where it renders none


def check_hold(field: LightField, options: Options) -> None:
    if options.swing is not None:
        check_range("--swing", options.swing, 0, WIDEST_SWING)
    if options.at and options.focus is not None:
        raise UsageError("--at and --focus each choose what stays still. Give one of them.")
    if options.focus is not None and not abs(options.focus) <= (most := WIDEST_FOCUS * field.size[1]):
        raise LfsrError(f"--focus {options.focus:g} shifts the views out of frame. Keep it within ±{most:g} pixels.")
    if options.at:
        (point,), last = project(field.first.warp, np.array([options.at])).round(), np.array(field.size[::-1]) - 1
        if (point != point.clip(0, last)).any():
            corners = project(np.linalg.inv(field.first.warp), np.array([0 * last, last]))
            raise LfsrError(
                "pixel {},{} is outside {}'s first view. Give --at X,Y between {:.0f},{:.0f} and {:.0f},{:.0f}.".format(
                    *options.at, field.name, *corners.ravel()
                )
            )


def check_side_by_side(rig: Rig) -> None:
    if rig.field.grid[1] == 1:
        raise LfsrError(f"the views of {rig.field.name} lie above one another. Give views taken side by side.")


def swung(rig: Rig, path: Floats, swing: float | None) -> Floats:
    """A path (N, 2) from 0 to 1 -> viewpoints over so many baselines, at the path's own pace on an uneven rail too."""
    viewpoints = 0.5 + (path - 0.5) * (1 if swing is None else swing)
    for axis, count in enumerate(rig.field.grid):
        stands = rig.cameras.positions[..., axis].mean(1 - axis)
        if count > 2 and (np.diff(stands) > 0).all():
            wanted = stands[0] + viewpoints[:, axis] * np.ptp(stands)
            before = (np.searchsorted(stands, wanted) - 1).clip(0, count - 2)
            steps = before + (wanted - stands[before]) / np.diff(stands)[before]
            viewpoints[:, axis] = steps.round(5) / (count - 1)
    return viewpoints


def rendered(pipeline: Pipeline, viewpoints: Floats, display: Display | None = None) -> ViewStream:
    """One row of held views, each rendered by the model. The match that renders them also finds the held point."""
    if is_outside(viewpoints):
        pipeline.engine.check_extrapolates()
    if display:
        pipeline = replace(pipeline, rig=_part_for(display, pipeline, viewpoints))
    rig, engine = pipeline.rig, pipeline.engine
    if hasattr(engine.model, "disparity_at"):
        all_inputs = not is_outside(viewpoints) and not (viewpoints * (np.array(rig.field.grid) - 1) % 1).any()
        disparity = pipeline.disparity(rig.first_place, ROUGH_SIDE if all_inputs else None)
    else:
        disparity = rough_disparity(rig, rig.first_place)
    return _held(pipeline.row(viewpoints), pipeline, rig, disparity, viewpoints, display)


def interpolated(pipeline: Pipeline, viewpoints: Floats, display: Display | None = None) -> ViewStream:
    """The same from among the dense grid's views, which are near enough to be warped and blended without a model."""
    rig = pipeline.dense_rig()

    def views() -> Iterator[tuple[int, int, Pixels]]:
        for index, view in enumerate(views_between(rig, viewpoints)):
            yield 0, index, view
            pipeline.options.progress(index + 1, len(viewpoints))

    row = replace(rig.field.stream(), grid=(1, len(viewpoints)), views=views())
    return _held(row, pipeline, rig, rough_disparity(rig, rig.first_place), viewpoints, display)


def is_outside(viewpoints: Floats) -> bool:
    return bool((viewpoints != viewpoints.clip(0, 1)).any())


def _part_for(display: Display, pipeline: Pipeline, viewpoints: Floats) -> Rig:
    """Less what will miss the screen, going by a rough disparity. An upright screen shows a third of some photos."""
    rig, options = pipeline.rig, pipeline.options
    size, disparity = np.array(rig.field.size), rough_disparity(rig, rig.first_place)
    subject = held_point(rig, disparity, options) if options.focus is None else None
    origins, extent = Windows(np.zeros((1, 2)), size).in_shape(display.aspect, subject)
    ends = np.vstack([viewpoints, [(0, 0), (1, 1)]])
    travel = np.max([np.ptp(_flows(rig.cameras, ends, each), axis=0) for each in disparity_range(disparity)], 0)
    # Once for the window's own moves, and once for the places that it looks up in the other views.
    margin = 2 * travel + abs(options.focus or 0) + CONTEXT
    start, end = (np.clip(each, 0, size).astype(int) for each in (origins[0] - margin, origins[0] + extent + margin))
    return rig.within((*start.tolist(), *(end - start).tolist()))


def _held(
    row: ViewStream, pipeline: Pipeline, rig: Rig, disparity: Floats, viewpoints: Floats, display: Display | None
) -> ViewStream:
    """`disparity` is the first view's. Frames keep the views' scale, unless they are for a `display`."""
    options, subject, record = pipeline.options, None, {}
    cameras = rig.cameras.relative_to(rig.cameras.at(rig.first_place))
    if options.focus is None:
        point = held_point(rig, disparity, options)
        x, y = record["at"] = options.at or _as_given(rig, point)
        if not options.at:
            options.note(f"Holding the subject at {x},{y} still. To hold another point, give --at X,Y.")
        track = _track(Patch(rig, rig.first_place, point, disparity), viewpoints)
        subject = track[0] + 0.5
    else:
        scale = np.linalg.det(rig.first_warp[:2, :2]) ** 0.5
        baseline = np.ptp(cameras.positions.reshape(-1, 2), axis=0)[int(rig.field.grid[1] > 1)]
        track = _flows(cameras, viewpoints, options.focus * scale / baseline)
    windows = Windows.largest(track, *_seen_parts(rig, viewpoints, disparity_range(disparity)))
    if (windows.extent < LEAST_KEPT * np.array(rig.field.size)).any():
        raise LfsrError(
            f"the views of {rig.field.name} share too little around the point that is to stay still. "
            "Give a narrower swing or baseline, or hold a farther point with --at."
        )
    windows = windows.in_shape(display.aspect, subject) if display else windows.in_whole_pixels()
    size = display.shown if display else tuple(windows.extent.astype(int).tolist())
    views = ((0, index, windows.cut(index, view, size)) for _, index, view in row.views)
    return replace(row, size=size, views=views, record=row.record | record)


def held_point(rig: Rig, disparity: Floats, options: Options) -> Floats:
    """(y, x) in the rig's first view."""
    if options.at:
        return to_yx(project(_pointing(rig), np.array([options.at]))[0]).clip(0, np.array(rig.field.size) - 1)
    return (main_subject(rig.field.view(*rig.first_place), disparity) + 0.5) * rig.field.size / disparity.shape - 0.5


def _as_given(rig: Rig, point: Floats) -> tuple[int, int]:
    """The same point as --at names it."""
    x, y = project(np.linalg.inv(_pointing(rig)), to_xy(point)[None])[0].round().astype(int).tolist()
    return x, y


def _pointing(rig: Rig) -> Floats:
    """From the pixels of the user's file to the rig's."""
    return rig.first_warp @ rig.field.first.warp


def _track(patch: Patch, viewpoints: Floats) -> Floats:
    """Where each viewpoint shows the patch's point (N, 2). A large grid is regular, so its corners stand for it."""
    rig = patch.rig
    rows, columns = (
        range(side) if prod(rig.field.grid) <= MANY_VIEWS else sorted({0, side - 1}) for side in rig.field.grid
    )
    misses = np.array([[patch.miss_in((row, column)) for column in columns] for row in rows])
    cameras = rig.cameras.relative_to(rig.cameras.at(patch.place))
    return patch.point + _flows(cameras, viewpoints, patch.disparity) + at_viewpoints(misses, viewpoints)


def _flows(cameras: Cameras, viewpoints: Floats, disparity: float) -> Floats:
    """(N, 2): how far each viewpoint moves a point of this disparity."""
    return at_viewpoints(cameras.offsets - disparity * cameras.positions, viewpoints)


def _seen_parts(rig: Rig, viewpoints: Floats, disparities: tuple[float, float]) -> tuple[Floats, Floats]:
    """The corners (N, 2) of what each viewpoint takes from the inputs. One outside them looks past their edges."""
    beyond = [
        _flows(rig.cameras, viewpoints, each) - _flows(rig.cameras, viewpoints.clip(0, 1), each) for each in disparities
    ]
    filled = LARGEST_FILL if rig.crop else 0  # alignment may have repeated so much of a border
    return np.max(beyond, 0).clip(min=0) + filled, np.min(beyond, 0).clip(max=0) + rig.field.size - filled
