"""Looping camera paths, and views between a dense field's own."""

from collections.abc import Iterator
from functools import cache, lru_cache

import cv2
import numpy as np

from lfsr_cli.cameras import views_around
from lfsr_cli.lightfield import Floats, Grid, Pixels, cast
from lfsr_cli.ops.alpha import premultiplied, unpremultiplied
from lfsr_cli.ops.remap import warp_by_flow
from lfsr_cli.rig import Rig
from lfsr_cli.visuals.disparity import rough_disparity

PATHS = ("orbit", "sweep")


def camera_path(path: str, frames: int, grid: Grid) -> Floats:
    """One closed loop of viewpoints (frames, 2), as (y, x) from 0 to 1 across the grid. It slows into each turn."""
    # Folded, so that the way back repeats the way out to the last bit and each viewpoint is rendered once.
    steps = np.arange(frames)
    across = 0.5 - 0.5 * np.cos(2 * np.pi * np.minimum(steps, frames - steps) / frames)
    if path == "orbit" and min(grid) > 1:
        points = 0.5 - 0.5 * np.sin(2 * np.pi * steps / frames), across
    else:
        points = (np.full(frames, 0.5), across) if grid[1] > 1 else (across, np.full(frames, 0.5))
    return np.stack(points, 1).round(9)


def views_between(rig: Rig, points: Floats) -> Iterator[Pixels]:
    """Views at viewpoints (N, 2), each blended from its nearest four along the central view's disparity."""
    field, cameras = rig.field, rig.cameras
    view = lru_cache(8)(lambda place: premultiplied(field.view(*place)))
    central = cache(lambda: rough_disparity(rig))
    for point in (points * (np.array(field.grid) - 1)).round(8):
        places, shares = views_around(point, field.grid)
        if len(places) == 1:
            yield field.view(*places[0])
            continue
        disparity = central()
        camera = cameras.among(places).blend(shares.astype(np.float32))
        here = warp_by_flow(disparity, cameras.at(field.centre).relative_to(camera).flow(disparity), cv2.INTER_CUBIC)
        frame = np.zeros((*field.size, field.channels), np.float32)
        for place, share in zip(places, shares.tolist(), strict=True):
            flow = cameras.at(place).relative_to(camera).flow(here)
            frame += share * warp_by_flow(view(place), flow, cv2.INTER_CUBIC)
        yield cast(unpremultiplied(frame), field.dtype)
