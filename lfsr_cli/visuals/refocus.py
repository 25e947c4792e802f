"""Refocusing: shift the views until one depth lines up, then average them."""

from collections.abc import Sequence

import numpy as np

from lfsr_cli.cameras import lattice
from lfsr_cli.lightfield import Floats, LightField, Pixels, cast
from lfsr_cli.ops.alpha import premultiplied, unpremultiplied
from lfsr_cli.ops.remap import translate
from lfsr_cli.rig import Rig

PIXELS_PER_PASS = 2**25  # the pictures of one pass share the decoding of the views


def aperture_weights(field: LightField, aperture: float) -> Floats:
    """Each view's share (rows, columns) of a round, soft-edged aperture: 0 is the central view, 1 is all alike."""
    distance = np.linalg.norm((lattice(field.grid) - field.centre).astype(np.float32), axis=2)
    return np.clip(aperture * distance.max() + 1 - distance, 0, 1)


def focus_on(rig: Rig, disparities: Sequence[float], aperture: float = 1.0) -> list[Pixels]:
    """One (H, W, C) picture for each disparity."""
    weights, count = aperture_weights(rig.field, aperture), max(1, PIXELS_PER_PASS // int(np.prod(rig.field.size)))
    passes = (disparities[start : start + count] for start in range(0, len(disparities), count))
    return [picture for some in passes for picture in _average(rig, some, weights)]


def _average(rig: Rig, disparities: Sequence[float], weights: Floats) -> list[Pixels]:
    field, cameras = rig.field, rig.cameras.relative_to(rig.cameras.at(rig.field.centre))
    sums = np.zeros((len(disparities), *field.size, field.channels), np.float32)
    coverage: list[list[tuple[Floats, Floats]]] = [[] for _ in disparities]
    brightest = 1.0
    for place in field.places:
        if weights[place] == 0:
            continue
        view = premultiplied(field.view(*place))
        brightest = max(brightest, float(view.max()))
        for total, covered, disparity in zip(sums, coverage, disparities, strict=True):
            shift_y, shift_x = map(float, cameras.at(place).flow(disparity))
            # A view counts only where it saw the scene; repeating its edge would streak the border.
            lines, columns = _inside(field.size[0], shift_y) * weights[place], _inside(field.size[1], shift_x)
            total += translate(view, shift_y, shift_x) * np.outer(lines, columns)[..., None]
            covered.append((lines, columns))
    pictures = []
    for total, covered in zip(sums, coverage, strict=True):
        lines, columns = map(np.array, zip(*covered, strict=True))
        pictures.append(cast(unpremultiplied(total / (lines.T @ columns)[..., None]).clip(0, brightest), field.dtype))
    return pictures


def _inside(length: int, shift: float) -> Floats:
    source = np.arange(length, dtype=np.float32) + shift
    return np.clip(np.minimum(source + 1, length - source), 0, 1)
