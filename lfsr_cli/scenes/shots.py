"""Generated cells and stereo pairs to learn from: varied rigs and cameras, known less exactly than they really are."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from lfsr_cli.cameras import UNIT_SQUARE
from lfsr_cli.lightfield import Size
from lfsr_cli.metrics import LUMA_SHARES
from lfsr_cli.scenes.layers import view_of
from lfsr_cli.scenes.sensor import as_luma, as_photographed, as_traced, develop, with_chroma_flaws, with_flaws
from lfsr_cli.scenes.textures import Floats
from lfsr_cli.scenes.worlds import random_world

TARGETS = 4
LEVEL_PAIR = np.array(UNIT_SQUARE) * (0, 1)
MARGINS = (0.2, 0.25, 0.25, 0.4, 0.67)  # how far outside the cell the field's tasks put a view
GREY_SHARE = 0.2
NARROW = 10  # pixels of reach


class Shot(NamedTuple):
    views: Floats  # (V, 3, H, W): luma, R − Y and B − Y of four corners, or of a pair
    disparity: Floats  # (V, H, W), NaN where it is unknown
    positions: Floats  # (4, 2), as the model is told them
    targets: Floats  # (TARGETS, 2)
    truth: Floats  # (TARGETS, H, W): their luma

    @classmethod
    def of(cls, *arrays: Floats) -> "Shot":
        return cls(*(np.ascontiguousarray(array, np.float32) for array in arrays))


def grey_and_chroma(rng: Generator, rgb: Floats) -> tuple[Floats, Floats]:
    """Views (N, H, W, 3) -> (N, H, W) and (N, 2, H, W), which is sometimes none."""
    grey = rgb @ np.array(LUMA_SHARES, np.float32)
    return grey, np.stack([rgb[..., 0] - grey, rgb[..., 2] - grey], 1) * (rng.random() > GREY_SHARE)


def random_targets(rng: Generator, pair: bool) -> Floats:
    """Half on the usual grid, whose edges matter, and half anywhere. The last may lie outside the cell."""
    targets = rng.random((TARGETS, 2))
    if not pair:
        targets[::2] = np.stack(divmod(rng.choice(np.setdiff1d(range(49), [0, 6, 42, 48]), TARGETS // 2), 7), 1) / 6
    if rng.random() < (0.8 if pair else 0.4):
        margin = rng.choice(MARGINS)
        targets[-1] = rng.uniform(-margin, 1 + margin, 2)
        targets[-1, 1 if pair else rng.integers(2)] = rng.choice([-margin, 1 + margin])
    return targets * (not pair, 1)


def random_positions(rng: Generator, pair: bool) -> Floats:
    """Mostly the ideal square; otherwise an oblong or a hand-held quadrilateral. A pair is mostly level."""
    if pair:
        return LEVEL_PAIR[:, 1:] * (rng.normal(0, 0.1) if rng.random() < 0.1 else 0, 1)
    positions = np.array(UNIT_SQUARE)
    if rng.random() < 0.2:
        positions[:, rng.integers(2)] *= 1 - 0.8 * rng.random() ** 2
        positions += rng.normal(0, rng.choice([0.01, 0.08]), (4, 2))
    return positions


def generated_shot(rng: Generator, size: Size, reach: float, pictures: Sequence[Floats], *, pair: bool) -> Shot:
    """A scene whose disparities span up to twice `reach`."""
    count, told, targets = 2 if pair else 4, random_positions(rng, pair), random_targets(rng, pair)
    rig = pair and (reach > NARROW or rng.random() < 0.4)  # the other pairs are two views of a dense light field
    camera = rng.choice(["ray tracer", "plenoptic", "ordinary"], p=[0.15, 0.1, 0.75] if rig else [0.35, 0.5, 0.15])
    y, x = np.concatenate([UNIT_SQUARE[:count], targets]).T
    shares = np.stack([(1 - y) * (1 - x), (1 - y) * x, y * (1 - x), y * x], 1)
    error = rng.random() if rng.random() < 0.35 and camera != "ray tracer" else 0
    corners = told + rng.normal(0, min(0.03, 0.25 / (reach + 1)) * error, (4, 2))
    positions = shares @ corners - corners[:count].mean(0) + 0.5
    offsets = shares @ rng.normal(0, (0.4 if camera == "ordinary" else 0.2) * error, (4, 2))

    layer_count, roomy = int(rng.choice([1, 2, 2, 3, 3, 4, 4, 5, 6, 7])), rng.random() < (0.7 if rig else 0.25)
    layers = random_world(rng, size, reach, pictures, count=layer_count, roomy=roomy)
    if rng.random() < (0.5 if rig else 0.2):  # parallel cameras see everything shifted one way
        common = float(rng.uniform(-0.3, 1) * max(0, min(1.3 * reach, max(size) / 4 - reach)))
        layers = [replace(layer, disparity=layer.disparity + common) for layer in layers]
    softness = rng.uniform(0.1, 0.8) if rng.random() < 0.7 or camera == "ray tracer" else rng.uniform(0.8, 2)
    seen = [view_of(layers, at, size, by, crisp=True) for at, by in zip(positions, offsets, strict=True)]

    grey, chroma = grey_and_chroma(rng, np.stack([develop(light, softness) for light, _ in seen]))
    if camera == "ray tracer":
        grey = as_traced(rng, grey)
    else:
        grey = with_flaws(rng, grey, positions) if camera == "plenoptic" else as_photographed(rng, grey, shares)
    luma, chroma = as_luma(grey), with_chroma_flaws(rng, chroma[:count], clean=camera == "ray tracer")
    views = np.concatenate([luma[:count, None], chroma], 1)
    return Shot.of(views, np.stack([disparity for _, disparity in seen[:count]]), told, targets, luma[count:])
