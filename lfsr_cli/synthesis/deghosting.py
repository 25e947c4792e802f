"""Keeps a subject that moved between the shots whole, by taking it and its ghosts' places from one input view."""

import cv2
import numpy as np
from numpy.typing import NDArray

from lfsr_cli.cameras import views_around
from lfsr_cli.lightfield import Pixels, cast
from lfsr_cli.ops.alpha import premultiplied, unpremultiplied
from lfsr_cli.ops.remap import warp_by_disparity
from lfsr_cli.rig import Rig

LOOKUPS = 3  # a new view's disparity is a fixed point of looking it up in the input's


def with_subjects_whole(pixels: Pixels, rig: Rig, point: NDArray[np.float64]) -> Pixels:
    """A new view (H, W, C) at a point (y, x), in steps between the upright inputs, mended where something moved."""
    places, shares = views_around(point, rig.field.grid)
    steps, offsets, _ = rig.cameras.among(places).astype(np.float32).seen_from(shares)
    nearest = places[shares.argmax()]
    step, offset = steps[places.index(nearest)], offsets[places.index(nearest)]
    known = rig.moved[nearest].disparity
    disparity = known = known * known.shape[1]
    for _ in range(LOOKUPS):
        disparity = warp_by_disparity(known, disparity, step)
    masks = [rig.moved[place].mask for place in places]
    mask = np.max([warp_by_disparity(own, disparity, way) for own, way in zip(masks, steps, strict=True)], 0)
    if not mask.any():
        return pixels
    size = pixels.shape[1::-1]
    disparity, mask = cv2.resize(disparity * (size[0] / known.shape[1]), size), cv2.resize(mask, size)
    left, top, width, height = cv2.boundingRect((mask > 0).astype(np.uint8))
    area = np.s_[top : top + height, left : left + width]
    source, made, mended = premultiplied(rig.field.view(*nearest)), premultiplied(pixels[area]), pixels.copy()
    whole = warp_by_disparity(source, disparity[area], step, cv2.INTER_CUBIC, offset + np.array([top, left]))
    whole = whole.clip(source.min(), source.max())
    mended[area] = cast(unpremultiplied(made + mask[area][..., None] * (whole - made)), pixels.dtype)
    return mended
