"""Refocusing: shift the views until one depth lines up, then average them."""

from collections.abc import Sequence

import cv2
import numpy as np

from lfsr_cli.alpha import premultiplied, unpremultiplied
from lfsr_cli.lightfield import Pixels, cast
from lfsr_cli.visuals.pixels import Floats
from lfsr_cli.visuals.posed import PosedField

PIXELS_PER_PASS = 2**25  # the pictures of one pass share the decoding of the views


def aperture_weights(posed: PosedField, aperture: float) -> Floats:
    """Each view's share (rows, columns) of a round, soft-edged aperture: 0 is the central view, 1 is all alike."""
    distance = np.linalg.norm(PosedField.regular(posed.field).positions, axis=2)
    return np.clip(aperture * distance.max() + 1 - distance, 0, 1)


def focus_on(posed: PosedField, disparities: Sequence[float], aperture: float = 1.0) -> list[Pixels]:
    """One (H, W, C) picture for each disparity."""
    weights, count = aperture_weights(posed, aperture), max(1, PIXELS_PER_PASS // int(np.prod(posed.field.size)))
    passes = (disparities[start : start + count] for start in range(0, len(disparities), count))
    return [picture for some in passes for picture in _average(posed, some, weights)]


def _average(posed: PosedField, disparities: Sequence[float], weights: Floats) -> list[Pixels]:
    field = posed.field
    sums = np.zeros((len(disparities), *field.size, field.channels), np.float32)
    coverage: list[list[tuple[Floats, Floats]]] = [[] for _ in disparities]
    brightest = 1.0
    for place in posed.places:
        if weights[place] == 0:
            continue
        view = premultiplied(field.view(*place))
        brightest = max(brightest, float(view.max()))
        for total, covered, disparity in zip(sums, coverage, disparities, strict=True):
            shift_y, shift_x = map(float, posed.shift(place, disparity))
            # A view counts only where it saw the scene; repeating its edge would streak the border.
            lines, columns = _inside(field.size[0], shift_y) * weights[place], _inside(field.size[1], shift_x)
            total += _translate(view, shift_y, shift_x) * np.outer(lines, columns)[..., None]
            covered.append((lines, columns))
    pictures = []
    for total, covered in zip(sums, coverage, strict=True):
        lines, columns = map(np.array, zip(*covered, strict=True))
        pictures.append(cast(unpremultiplied(total / (lines.T @ columns)[..., None]).clip(0, brightest), field.dtype))
    return pictures


def _inside(length: int, shift: float) -> Floats:
    source = np.arange(length, dtype=np.float32) + shift
    return np.clip(np.minimum(source + 1, length - source), 0, 1)


def _translate(image: Floats, shift_y: float, shift_x: float) -> Floats:
    matrix = np.array([[1, 0, shift_x], [0, 1, shift_y]])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    moved = cv2.warpAffine(image, matrix, image.shape[1::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return moved.reshape(image.shape)
