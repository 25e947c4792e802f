"""Trains the rig's figure-ground network, on generated pairs and on rectified rows of real views.

    python -m lfsr_cli.training.figure_ground weights/figure_ground.safetensors ROW... --credit TEXT

A row is a folder of view0.png, view1.png, ... from left to right, as Middlebury's 2005 and 2006 sets have them.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from safetensors.torch import save_file
from torch import Tensor, nn

from lfsr_cli.lightfield import Floats
from lfsr_cli.ops.tracking import Tracker, grey_of
from lfsr_cli.rig.figure_ground import LAYERS, SIGNS, TILE, features, log_odds, mirrored
from lfsr_cli.rig.stereo import match_rows
from lfsr_cli.scenes.layers import random_layers, view_of
from lfsr_cli.scenes.sensor import develop, with_flaws
from lfsr_cli.scenes.textures import log_uniform

SIDE = 96
LEVELS = 100  # examples are kept as bytes
BATCH, REAL_SHARE = 32, 0.25
PLACES = np.array([(0, 0), (0, 1), (1, 0)], float)
NEGATIVE = np.array([-1, -1, -1, 1, 1, 1, 1, 1], np.float32)  # the features of a picture's negative


def examples(left: Floats, right: Floats, lowest: float, highest: float) -> list[Floats]:
    """Both views' features (H, W, 8). Nearer is larger, so the right view's are right only once mirrored."""
    match = match_rows(grey_of(left[..., None], SIDE), grey_of(right[..., None], SIDE), lowest, highest)
    return [np.rint(LEVELS * each).astype(np.int8) for each in (features(match), mirrored(features(match.reversed())))]


def generated(rng: Generator) -> list[Floats]:
    """Some scenes are flat and many lie off the plane of no disparity, so that neither passes for evidence."""
    reach, centre, softness = log_uniform(rng, 0.7, 12), rng.normal(0, 1.5), rng.uniform(0.5, 1.8)
    layers = random_layers(rng, (SIDE, SIDE), reach, photos=True, floors=0.2, count=1 if rng.random() < 0.12 else None)
    seen = [view_of(layers, place, (SIDE, SIDE), centre * (0.5 - place))[0] for place in PLACES]
    corner, beside, below = with_flaws(rng, np.array([develop(light, softness)[..., 0] for light in seen]), PLACES)
    searched = centre - 1.4 * reach - 2, centre + 1.4 * reach + 2
    return examples(corner, beside, *searched) + examples(corner.T, below.T, *searched)


def photographed(rng: Generator, folder: Path, count: int) -> Iterator[Floats]:
    """Crops of a row's pairs, at many baselines and scales, and half of them as a worse camera would give them."""
    paths = sorted(folder.glob("view?.png"))
    row = np.array([cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths], np.float32) / 255
    tracker, neighbour = Tracker(grey_of(row[0][..., None], 10**4)), grey_of(row[1][..., None], 10**4)
    far, near = np.nanpercentile((tracker.points - tracker.find(neighbour))[:, 0], [1, 99])
    for _ in range(count):
        steps = int(rng.integers(1, 5))
        first, shift = int(rng.integers(len(row) - steps)), max(1, int(steps * rng.uniform(far, near)))
        scale = min(log_uniform(rng, 0.2, 1), 30 / (steps * (near - far)))
        scale = max(scale, (SIDE + 1) / min(row[0][:, shift:].shape))
        pair = row[first][:, shift:], row[first + steps][:, :-shift]
        views = np.array([cv2.resize(view, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) for view in pair])
        top, left = (int(rng.integers(side - SIDE + 1)) for side in views.shape[1:])
        views = views[:, top : top + SIDE, left : left + SIDE]
        views = with_flaws(rng, views, PLACES[:2]) if rng.random() < 0.5 else views
        yield from examples(views[0], views[1], scale * (steps * far - shift) - 4, scale * (steps * near - shift) + 4)


def tile_from(rng: Generator, pool: list[Floats]) -> Floats:
    top, left = rng.integers(SIDE - TILE + 1, size=2)
    tile = pool[rng.integers(len(pool))][top : top + TILE, left : left + TILE][:: rng.choice([1, -1])]
    return tile * ((NEGATIVE if rng.random() < 0.5 else np.abs(NEGATIVE)) / LEVELS)


def convolve(planes: Tensor, kernel: Tensor, bias: Tensor, stride: int) -> Tensor:
    return F.conv2d(planes.movedim(3, 1), kernel, bias, stride).movedim(1, 3)


def train(rng: Generator, drawn: list[Floats], real: list[Floats], steps: int) -> dict[str, Tensor]:
    widths = [len(SIGNS), *(layer[0] for layer in LAYERS)]
    network = nn.ModuleList(nn.Conv2d(width, *layer) for width, layer in zip(widths, LAYERS, strict=False))
    weights = dict(network.named_parameters())
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=steps)
    for _ in range(steps):
        tiles = np.array([tile_from(rng, real if real and rng.random() < REAL_SHARE else drawn) for _ in range(BATCH)])
        with torch.autocast("cpu", torch.bfloat16):
            odds = log_odds(torch.from_numpy(tiles), torch.from_numpy(mirrored(tiles)), weights, convolve)
        optimiser.zero_grad()
        F.softplus(-odds.float()).mean().backward()
        optimiser.step()
        schedule.step()
    return {name: values.detach() for name, values in weights.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("rows", nargs="*", type=Path, metavar="ROW")
    parser.add_argument("--credit", default="", help="of the rows; it is stored with the weights")
    parser.add_argument("--scenes", type=int, default=2400, help="how many to generate")
    parser.add_argument("--steps", type=int, default=24000)
    arguments = parser.parse_args()

    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    drawn = [example for _ in range(arguments.scenes) for example in generated(rng)]
    real = [example for row in arguments.rows for example in photographed(rng, row, arguments.scenes // 16)]
    data = f"{arguments.scenes} generated scenes; {', '.join(row.name for row in arguments.rows)}: {arguments.credit}"
    about = {"version": "1", "data": data, "steps": str(arguments.steps)}
    save_file(
        {name: values.half() for name, values in train(rng, drawn, real, arguments.steps).items()}, arguments.out, about
    )


if __name__ == "__main__":
    main()
