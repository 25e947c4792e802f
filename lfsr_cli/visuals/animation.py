"""Looping camera paths, views between a dense field's own, and WebP, GIF and MP4 files."""

import io
from collections.abc import Iterator, Sequence
from functools import lru_cache

import cv2
import imageio.v3 as iio
import numpy as np
from PIL import Image

from lfsr_cli.cameras import views_around
from lfsr_cli.lightfield import Floats, Grid, Pixels, cast
from lfsr_cli.ops import icc
from lfsr_cli.ops.alpha import has_alpha, premultiplied, unpremultiplied, with_channels
from lfsr_cli.ops.remap import warp_by_flow
from lfsr_cli.rig import Rig
from lfsr_cli.visuals.pixels import to_screen

PATHS = ("orbit", "sweep")
WEBP_QUALITY = 80
# H.264 that browsers and phones play, with its colour matrix stated: players guess it from the size otherwise.
MP4_OPTIONS = [
    *("-crf", "20", "-movflags", "+faststart"),
    *("-vf", "scale=out_color_matrix=bt709:out_range=tv", "-colorspace", "bt709", "-color_range", "tv"),
]


def camera_path(path: str, frames: int, grid: Grid) -> Floats:
    """One closed loop of viewpoints (frames, 2), as (y, x) from 0 to 1 across the grid."""
    # Folded, so that the way back repeats the way out to the last bit and each viewpoint is rendered once.
    steps = np.arange(frames)
    across = 0.5 - 0.5 * np.cos(2 * np.pi * np.minimum(steps, frames - steps) / frames)
    if path == "orbit" and min(grid) > 1:
        points = 0.5 - 0.5 * np.sin(2 * np.pi * steps / frames), across
    else:
        points = (np.full(frames, 0.5), across) if grid[1] > 1 else (across, np.full(frames, 0.5))
    return np.stack(points, 1).astype(np.float32)


def views_between(rig: Rig, disparity: Floats, points: Floats) -> Iterator[Pixels]:
    """Views at `camera_path` points, each blended from its nearest four along the central view's disparity."""
    field, cameras = rig.field, rig.cameras
    view = lru_cache(8)(lambda place: premultiplied(field.view(*place)))
    for point in points * (np.array(field.grid) - 1):
        places, shares = views_around(point, field.grid)
        camera = cameras.among(places).blend(shares.astype(np.float32))
        here = warp_by_flow(disparity, cameras.at(field.centre).relative_to(camera).flow(disparity), cv2.INTER_CUBIC)
        frame = np.zeros((*field.size, field.channels), np.float32)
        for place, share in zip(places, shares.tolist(), strict=True):
            flow = cameras.at(place).relative_to(camera).flow(here)
            frame += share * warp_by_flow(view(place), flow, cv2.INTER_CUBIC)
        yield unpremultiplied(frame)


def encode_animation(frames: Sequence[Pixels], suffix: str, fps: int, profile: icc.Profile = None) -> bytes:
    """An endless loop, but for MP4, which leaves looping to the player. Only WebP holds alpha and a profile."""
    kept = icc.usable(profile, "rgb") if suffix == ".webp" else None
    shown = (cast(icc.converted(frame, profile, kept), np.uint8) for frame in frames)
    screens = [with_channels(each, 3 + has_alpha(each)) if suffix == ".webp" else to_screen(each) for each in shown]
    if suffix == ".mp4":
        height, width = screens[0].shape[:2]
        even = np.pad(screens, ((0, 0), (0, height % 2), (0, width % 2), (0, 0)), "edge")  # as 4:2:0 needs
        return iio.imwrite(
            "<bytes>",
            even,
            extension=suffix,
            plugin="FFMPEG",
            fps=fps,
            quality=None,
            macro_block_size=1,
            output_params=MP4_OPTIONS,
        )
    images = [Image.fromarray(screen) for screen in screens]
    if suffix == ".gif":
        # One palette for all frames, or colours would flicker.
        palette = Image.fromarray(np.vstack(screens[:: -(-len(screens) // 4)])).quantize()
        images = [image.quantize(palette=palette) for image in images]
    file = io.BytesIO()
    images[0].save(
        file,
        suffix[1:],
        save_all=True,
        append_images=images[1:],
        duration=round(1000 / fps),
        loop=0,
        quality=WEBP_QUALITY,
        icc_profile=kept or b"",
    )
    return file.getvalue()
