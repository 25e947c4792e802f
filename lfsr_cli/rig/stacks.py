"""Refuses stacks: views from one place that differ in focus or exposure. New views between them would only dissolve."""

from math import prod
from statistics import fmean

import cv2
import numpy as np

from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import Floats, LightField
from lfsr_cli.ops.alpha import flattened
from lfsr_cli.ops.scaling import shrunk
from lfsr_cli.ops.tracking import as_bytes, corners_of, lucas_kanade
from lfsr_cli.rig.homography import warp_view
from lfsr_cli.rig.layout import CLOSE_FIT, arrange
from lfsr_cli.rig.reconstruction import Reconstruction, reconstruct
from lfsr_cli.rig.views import MANY_VIEWS, GivenViews

MOST_VIEWS = 6
FOCUS_APART = 2.2  # ratio of the energy of fine detail; a Lytro's corners reach 1.5
EXPOSURE_APART = 1.15  # ratio of mean levels, about half a stop
SMALLEST_PARALLAX = 0.8  # pixels; clipping moves edges by less
ALIKE = 0.15  # variance of two thumbnails' difference, over that of their sum
DEFOCUS = 0.4  # share of the difference; with parallax as well, blur explains up to 0.25
THUMBNAIL, WINDOW = 128, (11, 11)


def no_parallax(views: GivenViews, cause: str) -> LfsrError:
    return LfsrError(
        f"{views.name}: the views show no parallax; they {cause}. "
        "A light field needs photos from different places: move the camera sideways between them."
    )


def spread_of(sfm: Reconstruction) -> float:
    """The pixels of parallax between the scene's near and far parts."""
    return float(np.ptp(np.percentile(sfm.depths, [5, 95])))


def focus_ratio(greys: list[Floats]) -> float:
    """By how much the views differ in sharpness, in the quarter of the picture where they differ most."""
    details = (cv2.Laplacian(cv2.GaussianBlur(shrunk(grey, 512), (3, 3), 0), -1) for grey in greys)
    energies = np.array([cv2.resize(each * each, (4, 4), interpolation=cv2.INTER_AREA) for each in details]) + 1e-5
    return float(np.percentile(energies.max(0) / energies.min(0), 75))


def blur_share(first: Floats, second: Floats) -> float:
    """How much of two views' difference is blur, which adds a multiple of the Laplacian where motion adds a slope."""
    planes = first - second, first + second, cv2.Laplacian(first + second, -1)
    difference, total, curvature = ((each - cv2.blur(each, WINDOW))[4:-4, 4:-4] for each in planes)
    if difference.var() > ALIKE * total.var():  # so far apart that a Laplacian fits by chance
        return 0.0
    explained = cv2.blur(difference * curvature, WINDOW) ** 2 / (cv2.blur(curvature**2, WINDOW) + 1e-9)
    return float(explained.sum() / ((difference**2).sum() + 1e-9))


def defocus_share(first: Floats, second: Floats) -> float:
    """The same at a small scale, with or without the slight zoom that comes with focusing a lens."""
    side = max(THUMBNAIL, 2 * WINDOW[0] * max(first.shape) // min(first.shape))  # a sliver still holds a window
    small = (cv2.GaussianBlur(shrunk(grey, side), (0, 0), 1.5) for grey in (first, second))
    first, second = (grey / (grey.std() + 1e-6) for grey in small)  # the sharper one's variance was partly detail
    seconds = [second]
    if len(points := corners_of(first, 200)) >= 8:
        found = lucas_kanade(as_bytes(first), as_bytes(second), points, points, levels=2)
        if (zoom := cv2.estimateAffinePartial2D(found, points, method=cv2.LMEDS)[0]) is not None:
            seconds.append(warp_view(second, np.vstack([zoom, [0, 0, 1]]), interpolation=cv2.INTER_CUBIC))
    return max(blur_share(first, each) for each in seconds)


def some_of(views: GivenViews) -> list[int]:
    return np.unique(np.linspace(0, views.count - 1, MOST_VIEWS).round().astype(int)).tolist()


def differ_in_brightness(views: GivenViews) -> bool:
    levels = [flattened(views.pixels(view)[::4, ::4]).mean() for view in some_of(views)]
    return bool(max(levels) > EXPOSURE_APART * min(levels) + 1e-6)


def differ_in_focus(views: GivenViews) -> bool:
    greys = [views.grey(view) for view in some_of(views)]
    shares = (defocus_share(greys[0], grey) for grey in greys[1:])
    return focus_ratio(greys) > FOCUS_APART and fmean(shares) > DEFOCUS


def stack_cause(views: GivenViews, sfm: Reconstruction | None) -> str | None:
    """How the views differ, if they are a stack."""

    def forms_grid(positions: Floats, least_rows: int) -> bool:
        layout = arrange(positions, views.field.grid, ordered=views.field.ordered, least_fit=CLOSE_FIT)
        return layout is not None and min(layout.order.shape) >= least_rows

    if sfm and sfm.has_relief and forms_grid(sfm.positions, 2):
        return None
    slides = sfm and np.nanmax(np.abs(sfm.shifts)) > max(SMALLEST_PARALLAX, spread_of(sfm))
    if sfm and slides and not sfm.turned and forms_grid(sfm.shifts, 1):  # as a flat scene does
        return None
    if sfm and spread_of(sfm) < SMALLEST_PARALLAX and differ_in_brightness(views):
        return "differ in brightness, as an exposure bracket does"
    # Blur misleads the tracker, so the reconstruction has no say here.
    return "differ in sharpness, as a focal stack does" if differ_in_focus(views) else None


def stack_refusal(field: LightField) -> LfsrError | None:
    """What `calibrate` would raise of a stack. Points are tracked only if the views differ in brightness or focus."""
    views = GivenViews(field.corners() if prod(field.grid) > MANY_VIEWS else field, None)
    if not views.are_measurable or not (differ_in_brightness(views) or differ_in_focus(views)):
        return None
    sfm, related = reconstruct(views)
    cause = stack_cause(views, sfm if len(related) > 1 else None)
    return no_parallax(views, cause) if cause else None


def refuse_panning(views: GivenViews, sfm: Reconstruction) -> None:
    """Of views that are to be aligned: nothing would be left to tell them apart."""
    if spread_of(sfm) < SMALLEST_PARALLAX / 2:
        raise no_parallax(views, "differ only in how the camera was turned, or show a flat picture")
