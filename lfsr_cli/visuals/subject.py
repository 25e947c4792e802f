"""The point that stays still while the camera moves: choosing it, and finding it in each view. Points are (y, x)."""

import cv2
import numpy as np

from lfsr_cli.lightfield import Floats, Grid, Pixels
from lfsr_cli.ops.remap import sample_at
from lfsr_cli.ops.scaling import shrunk
from lfsr_cli.ops.tracking import grey_of
from lfsr_cli.rig import Rig
from lfsr_cli.visuals.disparity import disparity_range

SALIENCY_SIDE = 128
CENTRE_SPREAD = 0.2  # of each side
SAME_DEPTH = 0.06  # of the scene's range of disparity
# Lengths in tracking count the pixels of the disparity map, whose errors it corrects.
PATCH_RADIUS = 10
SEARCH_STEPS = (1.5, 0.5, 0.15, 0.05)
SEARCH_GRID = np.indices((7, 7)).reshape(2, -1).T - 3
STRAY_COST = 0.01  # correlation that a match must gain for each pixel that it lies from where the disparity puts it
LEAST_LIKENESS = 0.8  # under which the point is taken to be hidden, or blank
NOISE = 1e-3  # variance of a patch with nothing in it to match, in a view of unit variance


def main_subject(view: Pixels, disparity: Floats) -> Floats:
    """A point on what is central, has detail, and stands in front of its background. It is in the map's pixels."""
    small = shrunk(disparity, SALIENCY_SIDE)
    height, width = small.shape
    far, near = disparity_range(small)
    nearness = ((small - far) / max(near - far, 1e-3)).clip(0, 1)
    # The ground is near too, but no nearer than the rest of its row.
    relief = (nearness - np.percentile(nearness, 15, axis=1, keepdims=True)).clip(0, 0.3)
    grey = grey_of(view, 4 * SALIENCY_SIDE)
    detail = cv2.resize(np.abs(grey - cv2.blur(grey, (5, 5))), (width, height), interpolation=cv2.INTER_AREA)
    detail = np.sqrt(cv2.blur(detail, (5, 5)).clip(0) + 1e-4)
    central = np.outer(*(cv2.getGaussianKernel(side, CENTRE_SPREAD * side) for side in (height, width)))
    saliency = central * detail * (relief + 0.02)
    layers = (saliency * np.exp(-0.5 * ((nearness - level) / SAME_DEPTH) ** 2) for level in np.linspace(0, 1, 33))
    layer = max(layers, key=np.sum)
    # Blurring finds the middle of the layer's largest part; the product keeps the point on the layer, off its outline.
    best = cv2.GaussianBlur(layer, (0, 0), SALIENCY_SIDE / 16) * cv2.erode(layer, np.ones((3, 3), np.uint8))
    return (np.array(np.unravel_index(best.argmax(), best.shape)) + 0.5) * disparity.shape / small.shape - 0.5


class Patch:
    """The surface around a point of one view. `disparity` is that view's: a map of any size, in the rig's pixels."""

    def __init__(self, rig: Rig, place: Grid, point: Floats, disparity: Floats) -> None:
        self.rig, self.place, self.point = rig, place, point
        self.unit = max(rig.field.size) / max(disparity.shape)
        radius = round(PATCH_RADIUS * self.unit)
        around = np.mgrid[-radius : radius + 1, -radius : radius + 1]
        self.pixels = around + point[:, None, None]
        y, x = (self.pixels + 0.5) / self.unit - 0.5
        self.disparities = sample_at(disparity, y, x, cv2.INTER_NEAREST)
        self.disparity = float(np.median(self.disparities[np.abs(around).max(0) <= self.unit]))
        distance = np.hypot(*around)
        same_surface = np.abs(self.disparities - self.disparity) < self.unit + 0.25 * distance  # which may slant
        weights = np.exp(-2 * (distance / radius) ** 2) * same_surface + 1e-9
        self.weights = weights / weights.sum()
        self.looks = self._looks(self._grey(place), self.pixels)

    def miss_in(self, place: Grid) -> Floats:
        """How far from where its disparity puts it another view shows the point.

        Lens distortion and a shaky hand leave a few pixels, up and down too, that no camera of the rig explains.
        """
        if place == self.place:
            return np.zeros(2)
        cameras, grey = self.rig.cameras, self._grey(place)
        expected = self.pixels + cameras.at(place).relative_to(cameras.at(self.place)).flow(self.disparities)

        def likeness(miss: Floats) -> float:
            seen = self._looks(grey, expected + miss[:, None, None])
            return float((self.weights * self.looks * seen).sum() - STRAY_COST * np.hypot(*miss) / self.unit)

        miss = np.zeros(2)
        for step in SEARCH_STEPS:
            miss = max(miss + SEARCH_GRID * step * self.unit, key=likeness)
        return miss if likeness(miss) > LEAST_LIKENESS else np.zeros(2)

    def _grey(self, place: Grid) -> Floats:
        return grey_of(self.rig.field.view(*place), max(self.rig.field.size))

    def _looks(self, view: Floats, pixels: Floats) -> Floats:
        """A grey view at these pixels (2, h, w), whatever its exposure."""
        grey = sample_at(view, pixels[0], pixels[1], cv2.INTER_CUBIC)
        grey = grey - (self.weights * grey).sum()
        return grey / np.sqrt((self.weights * grey**2).sum() + NOISE)
