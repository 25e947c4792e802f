"""One calibration for every frame of a video, so that the order, the crop and the sign of depth stay fixed."""

from dataclasses import replace
from math import prod

from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import LightField, as_text, dimensions
from lfsr_cli.rig.layout import order_of
from lfsr_cli.rig.rig import Rig
from lfsr_cli.rig.views import GivenViews


def for_frame(rig: Rig, frame: LightField, max_size: int | None = None) -> Rig:
    """The rig with another frame's views, which are scaled, aligned and placed as its own were. Nothing is measured."""
    given = rig.given
    if (prod(frame.grid), frame.size) != (prod(rig.field.grid), given.size):
        raise LfsrError(
            f"{frame.source or 'the frame'} has {as_text(frame.grid)} views of {dimensions(frame.size)}, but the rig "
            f"has {as_text(rig.given_grid)} of {dimensions(given.size)}. Calibrate on a frame of the same video."
        )
    if rig.alignment and frame.channels != rig.field.channels:
        raise LfsrError(
            f"{frame.source or 'the frame'} has {frame.channels} channels, but the rig was aligned on "
            f"{rig.field.channels}. Calibrate on a frame of the same video."
        )
    views = GivenViews(frame, given.max_size)
    view = rig.alignment(views) if rig.alignment else views.pixels
    order = order_of(rig.orientation, rig.given_grid) if rig.shuffle is None else rig.shuffle
    upright = replace(
        frame, grid=rig.field.grid, size=rig.field.size, view=lambda r, c: view(int(order[r, c])).copy(), ordered=True
    )
    rig = replace(rig, field=upright, moved={})  # what moved between the first shots is not there now
    return replace(rig.shrunk(max_size), resampled=True) if max_size and max_size < max(upright.size) else rig
