"""Keeps a subject that moved between the shots whole, by taking it and its ghosts' places from one input view."""

from itertools import product
from math import ceil, floor

import cv2
import numpy as np
from numpy.typing import NDArray

from lfsr_cli.alpha import premultiplied, unpremultiplied
from lfsr_cli.lightfield import Pixels, cast
from lfsr_cli.rig import Rig
from lfsr_cli.rig.resampling import fetched

LOOKUPS = 3  # a new view's disparity is a fixed point of looking it up in the input's


def with_subjects_whole(pixels: Pixels, rig: Rig, point: NDArray[np.float64]) -> Pixels:
    """A new view (H, W, C) at a point (y, x), in steps between the upright inputs, mended where something moved."""
    places = list(product(*({floor(at), ceil(at)} for at in point.tolist())))
    shares = np.prod(1 - np.abs(np.array(places) - point), 1)
    nearest = tuple(ceil(at - 0.5) for at in point.tolist())
    steps, offsets = (
        {place: (values[place] - shares @ [values[each] for each in places])[::-1] for place in places}
        for values in rig.cameras()
    )
    known = rig.moved[nearest].disparity
    disparity = known = known * known.shape[1]
    for _ in range(LOOKUPS):
        disparity = fetched(known, disparity, steps[nearest])
    mask = np.max([fetched(rig.moved[place].mask, disparity, steps[place]) for place in places], 0)
    if not mask.any():
        return pixels
    size = pixels.shape[1::-1]
    disparity, mask = cv2.resize(disparity * (size[0] / known.shape[1]), size), cv2.resize(mask, size)
    left, top, width, height = cv2.boundingRect((mask > 0).astype(np.uint8))
    area = np.s_[top : top + height, left : left + width]
    offset = offsets[nearest] + np.array([left, top])
    source, made, mended = premultiplied(rig.field.view(*nearest)), premultiplied(pixels[area]), pixels.copy()
    whole = fetched(source, disparity[area], steps[nearest], offset, cv2.INTER_CUBIC).reshape(made.shape)
    whole = whole.clip(source.min(), source.max())
    mended[area] = cast(unpremultiplied(made + mask[area][..., None] * (whole - made)), pixels.dtype)
    return mended
