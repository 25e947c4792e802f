"""What `lfsr upscale` costs as a whole process, from its start to the last PNG. Needs Linux.

python benchmarks/whole_process.py [--scene INPUT] [--large] [FLAGS FOR LFSR...]
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

LFSR = [sys.executable, "-m", "lfsr_cli"]
BATCH, ROUNDS = 4, 3

# Scenes are made in a child, because a child's peak memory starts from its parent's.
MAKE_SCENE = """
import sys
from lfsr_cli import Options, formats, read, scenes
from lfsr_cli.pipeline.selection import corners_if_dense
out, height, width, shift, *source = sys.argv[1:]
if source:
    formats.write(corners_if_dense(read(source[0]), Options()).inputs, out)
else:
    formats.write(scenes.generate_light_field((2, 2), (int(height), int(width)), shift=float(shift))[0], out)
"""


def make_scene(out: Path, size: tuple[int, int], shift: float, source: Path | None = None) -> Path:
    subprocess.run(
        [sys.executable, "-c", MAKE_SCENE, *map(str, [out, *size, shift, *filter(None, [source])])], check=True
    )
    return out


def run(*arguments: object) -> tuple[float, float]:
    """The seconds and peak MiB of one lfsr process."""
    start = perf_counter()
    process = subprocess.Popen([*LFSR, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"lfsr {arguments[0]} failed")
    return perf_counter() - start, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--scene", type=Path, help="a light field; a generated 512×512 one if not given")
    parser.add_argument("--large", action="store_true", help="also 4000×3000 with 200 px of parallax")
    chosen, flags = parser.parse_known_args()
    with TemporaryDirectory() as name:
        folder = Path(name)

        def upscale(source: Path, *more: str) -> tuple[float, float]:
            shutil.rmtree(folder / "out", ignore_errors=True)
            return run("upscale", source, folder / "out", *flags, *more)

        print(f"--help: {median(run('--help')[0] for _ in range(5)):.2f} s")
        scene = make_scene(folder / "batch" / "0", (512, 512), 12, chosen.scene)
        for index in range(1, BATCH):
            shutil.copytree(scene, scene.with_name(str(index)))

        def one_round() -> tuple[float, ...]:
            bench = [*LFSR, "bench", scene, "--baseline-tiles", "0", "--repeats", "1", "--json", *flags]
            whole, peak = upscale(scene)
            alone = json.loads(subprocess.check_output(bench))["results"][0]["seconds"]
            each = (upscale(scene.parent)[0] - whole) / (BATCH - 1)
            return whole, whole - alone, each / alone - 1, peak

        # A shared machine's speed drifts by more than these differences, so each is taken within a round.
        whole, more, further, peak = map(median, zip(*(one_round() for _ in range(ROUNDS)), strict=True))
        print(f"one scene: {whole:.2f} s, {more:.2f} s more than synthesis alone; {peak:.0f} MiB")
        print(f"each further scene of a batch: {further:.0%} more than synthesis alone")
        print(f"17×17 out: {upscale(scene, '--views', '17x17')[1] / peak:.2f} times the memory of 7×7")

        small, _ = upscale(make_scene(folder / "small", (512, 512), 12))
        for size, shift in [((1620, 1620), 38), ((3000, 4000), 200)][: 1 + chosen.large]:
            seconds, peak = upscale(make_scene(folder / str(shift), size, shift))
            pixels = size[0] * size[1] / 512**2
            print(f"{pixels:.1f}× a generated 512×512's pixels: {seconds / small:.1f}× its time; {peak:.0f} MiB")


if __name__ == "__main__":
    main()
