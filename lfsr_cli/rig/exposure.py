"""Matches one view's exposure, white balance and vignetting to another's."""

from typing import NamedTuple

import cv2
import numpy as np

from lfsr_cli.lightfield import Floats, Pixels, Size, cast, colours_of
from lfsr_cli.ops.alpha import flattened
from lfsr_cli.ops.optical_flow import optical_flow
from lfsr_cli.ops.remap import warp_by_flow
from lfsr_cli.ops.tracking import as_bytes, grey_of
from lfsr_cli.rig.least_squares import regress, robust_weights

MATCHED_SIDE = 256
CLIPPED = 0.985
FEWEST_SAMPLES, MOST_SAMPLES = 50, 4000
NOISE = 0.01  # of white
DAMPING = np.array([1e-6, 3e-5, 3e-6, *[3e-5] * 5])  # what the samples leave open stays a plain gain


class Tone(NamedTuple):
    """A level c at (y, x) becomes c + the `terms` of both, weighted.

    A gain on light is a gain and a level on sRGB values, because of the constant in that curve. Film and scanners bend
    the curve too, and each lens darkens its own corners.
    """

    weights: Floats  # (colours, 8): of c, 1, c², and c times each of `shading`
    change: float  # of a typical pixel, as a share of mid grey


def shading(size: Size) -> Floats:
    """(H, W, 5)"""
    y, x = np.meshgrid(*(np.linspace(-1, 1, side, dtype=np.float32) for side in size), indexing="ij")
    return np.stack([y, x, y * y, x * x, y * x], 2)


def tone_between(view: Pixels, reference: Pixels) -> Tone:
    """Of two small aligned views. Every pixel counts, and not only tracked corners: flicker shows most in plain sky."""
    greys = [as_bytes(grey_of(each, max(each.shape))) for each in (view, reference)]
    there, back = optical_flow(*greys), optical_flow(*greys[::-1])
    flow = there[..., 1], there[..., 0]
    colours, wanted = (cast(flattened(each), np.float32) for each in (view, reference))
    wanted = warp_by_flow(wanted, flow)
    y, x = np.indices(view.shape[:2]) + np.array(flow)
    seen = (np.abs(there + warp_by_flow(back, flow)).max(2) < 1) & (np.minimum(y, x) >= 0)
    seen &= (y <= view.shape[0] - 1) & (x <= view.shape[1] - 1)
    step = 1 + int(seen.sum()) // MOST_SAMPLES
    colours, wanted, places = (each[seen][::step] for each in (colours, wanted, shading(view.shape[:2])))
    fits = [channel_tone(*channel, places) for channel in zip(colours.T, wanted.T, strict=True)]
    weights, changes = zip(*fits, strict=True)
    return Tone(np.array(weights, np.float32), max(changes))


def channel_tone(levels: Floats, wanted: Floats, places: Floats) -> tuple[Floats, float]:
    known = np.maximum(levels, wanted) < CLIPPED
    if known.sum() < FEWEST_SAMPLES:
        return np.zeros(len(DAMPING)), 0.0
    levels, wanted = levels[known].astype(float), wanted[known]
    white = np.percentile(levels, 99) + 1e-6  # so that dim data is damped no more than bright
    terms = np.column_stack([levels, levels**0 * white, levels**2 / white, levels[:, None] * places[known]]) / white
    missing, trust = (wanted - levels) / white, np.ones(len(levels))
    for _ in range(5):
        weights = regress(terms[:, None], missing[:, None], trust, DAMPING)
        trust = robust_weights(np.abs(terms @ weights - missing), NOISE)
    change = np.median(np.abs(terms @ weights)) * white / (np.median(wanted) + 0.05 * white)
    return weights * [1, white, 1 / white, *[1] * 5], float(change)


def retoned(view: Pixels, tone: Tone, reference: Pixels) -> Pixels:
    """Dimming would turn clipped highlights grey, so those follow the reference."""
    count = colours_of(view.shape[2])
    levels, (gain, level, bend) = cast(view[..., :count], np.float32), tone.weights[:, :3].T
    coarse = 1 + gain + shading((65, 65)) @ tone.weights[:, 3:].T
    gains = cv2.resize(coarse, view.shape[1::-1]).reshape(levels.shape)
    result = cast(levels * (gains + bend * np.minimum(levels, 1)) + level, view.dtype)
    result = np.where(levels >= CLIPPED, np.maximum(result, reference[..., :count]), result)
    return np.concatenate([result, view[..., count:]], 2)
