"""How still a wigglegram's chosen point is, and what the wigglegram costs. Needs Linux.

python benchmarks/stereo.py still SCENE...    Middlebury's folders, with view1 to view5, disp1 and disp5
python benchmarks/stereo.py cost PHOTO        an MPO, or any other pair, which is first saved as one
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import av
import cv2
import numpy as np
from PIL import Image

import lfsr_cli as lfsr
from lfsr_cli.ops.remap import translate

POINTS = 2  # near ones, and as many far ones
RADIUS, REACH, ZOOM = 8, 12, 8  # of the patch that is followed, of the search for it, and the search's fineness
MEASURABLE = 1  # pixels; a highlight moves by more even where the true disparity holds its surface still
VIEWPOINTS = 24


def chosen_points(scene: Path, view: np.ndarray) -> dict[str, np.ndarray]:
    """(y, x) at random in the nearest and the farthest fifth of what both cameras see, off outlines and with detail."""
    left, right = (cv2.imread(str(scene / f"disp{index}.png"), cv2.IMREAD_GRAYSCALE) / 2 for index in (1, 5))
    y, x = np.indices(left.shape)
    there = (x - left).round().astype(int)
    seen = (left > 0) & (there > REACH) & (np.abs(right[y, there.clip(0)] - left) <= 1)
    patch = np.ones((2 * RADIUS + 1,) * 2, np.uint8)
    usable = cv2.erode(seen.astype(np.uint8), patch) & (cv2.morphologyEx(left, cv2.MORPH_GRADIENT, patch) < 4)
    usable &= cv2.cornerMinEigenVal(cv2.cvtColor(view, cv2.COLOR_RGB2GRAY), RADIUS) > 1e-4
    edge = RADIUS + REACH + 2
    points = np.random.default_rng(0).permutation(np.argwhere(usable[edge:-edge, edge:-edge]) + edge)
    disparities = left[tuple(points.T)]
    far, near = np.percentile(disparities, [20, 80])
    return {"near": points[disparities >= near][:POINTS], "far": points[disparities <= far][:POINTS]}


def around(image: np.ndarray, y: int, x: int, radius: int) -> np.ndarray:
    return cv2.getRectSubPix(image, (2 * radius + 1,) * 2, (float(x), float(y)))


def best_match(image: np.ndarray, patch: np.ndarray) -> tuple[int, ...]:
    return tuple(cv2.minMaxLoc(cv2.matchTemplate(image, patch, cv2.TM_CCOEFF_NORMED))[3][::-1])


def frames_of(video: Path) -> list[np.ndarray]:
    with av.open(video) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def held_by_truth(scene: Path, views: list[np.ndarray], y: int, x: int) -> list[np.ndarray]:
    """The real views between the pair, shifted by the point's true disparity."""
    disparity = cv2.imread(str(scene / "disp1.png"), cv2.IMREAD_GRAYSCALE)[y, x] / 2
    return [translate(view, 0, -disparity * step / 4) for step, view in enumerate(views)]


def travel(frames: list[np.ndarray], view: np.ndarray, y: int, x: int) -> float:
    """The largest distance between any two places at which the frames show the view's pixel."""
    patch = around(view, y, x, RADIUS)
    x = best_match(frames[0][y - RADIUS - 2 : y + RADIUS + 3], patch)[1] + RADIUS

    def zoomed(image: np.ndarray) -> np.ndarray:
        return cv2.resize(image, None, fx=ZOOM, fy=ZOOM, interpolation=cv2.INTER_CUBIC)

    places = np.array([best_match(zoomed(around(frame, y, x, RADIUS + REACH)), zoomed(patch)) for frame in frames])
    return float(np.linalg.norm(places[:, None] - places, axis=2).max() / ZOOM)


def still(scenes: list[Path], model: str, folder: Path) -> None:
    engine, travels = lfsr.Engine.load(model), {"near": [], "far": []}
    for scene in scenes:
        views = [np.array(Image.open(scene / f"view{index}.png")) for index in range(1, 6)]
        for depth, points in chosen_points(scene, views[0]).items():
            for y, x in points.tolist():
                if (floor := travel(held_by_truth(scene, views, y, x), views[0], y, x)) > MEASURABLE:
                    print(f"{scene.name}, {depth}, --at {x},{y}: left out, as it moves {floor:.2f} px in real views")
                    continue
                pair = lfsr.LightField.from_array([views[::4]])
                written = lfsr.animate(pair, folder / "a.mp4", at=(x, y), frames=8, model=engine, overwrite=True)
                travels[depth].append(travel(frames_of(written.path), views[0], y, x))
                print(f"{scene.name}, {depth}, --at {x},{y}: {travels[depth][-1]:.2f} px", flush=True)
    for depth, own in travels.items():
        print(f"{depth}: median {np.median(own):.2f} px, at most {max(own):.2f} px, over {len(own)} points")


def run(*arguments: object) -> np.ndarray:
    """The seconds, CPU seconds and peak MiB of one lfsr process."""
    start = perf_counter()
    _, status, usage = os.wait4(subprocess.Popen([sys.executable, "-m", "lfsr_cli", *map(str, arguments)]).pid, 0)
    if status:
        sys.exit(f"lfsr {arguments[0]} failed")
    return np.array([perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024])


def cost(photo: Path, model: str, folder: Path) -> None:
    field = lfsr.read(photo)
    if photo.suffix.lower() != ".mpo":
        left, right = (Image.fromarray(field.view(*place)) for place in field.places)
        left.save(photo := folder / "photo.mpo", save_all=True, append_images=[right], quality=95)
    flags = "--model", model, "--max-size", min(1920, round(1080 * max(field.size) / min(field.size)))
    views = run("upscale", photo, folder / "views", "--views", f"1x{VIEWPOINTS}", *flags)
    video = run("animate", photo, folder / "a.mp4", "--frames", 2 * VIEWPOINTS - 2, "--model", model)
    for name, figures in (("upscale", views), ("animate", video)):
        print("{}: {:.1f} s, {:.1f} s of CPU, {:.0f} MiB".format(name, *figures))
    print("animate takes {:.2f}× the time and {:.2f}× the CPU time".format(*video / views))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["still", "cost"])
    parser.add_argument("inputs", type=Path, nargs="+")
    parser.add_argument("--model", default="sweep")
    chosen = parser.parse_args()
    with TemporaryDirectory() as name:
        if chosen.measure == "still":
            still(chosen.inputs, chosen.model, Path(name))
        else:
            cost(chosen.inputs[0], chosen.model, Path(name))
