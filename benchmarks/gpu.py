"""Everything that a machine with a GPU can tell, in a few minutes, from the root of a checkout.

    python -m benchmarks.gpu [PART...] [--device cuda] [--size 512x512]... [--repeats 5]

The parts are `bench` (the table for docs/gpu.md), `parity`, `launches` and `tests`. Each is a process of its own,
since a failed kernel spoils all later ones in its process. `bench` runs alone, and then the others side by side.
"""

import argparse
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

import lfsr_cli as lfsr

ROOT = Path(__file__).parents[1]
MODELS = [("sweep", None), ("sweep", "fast"), ("sweep", "best"), ("multirep", None), ("qeg", None)]
BASELINES = [("flow", None), ("blend", None)]
LEAST_PSNR = 50
PARITY_SIZE = 160, 208  # at most: the CPU must make each picture too
STAGES = "rig", "match", "render", "colour"


def label(model: str, quality: str | None) -> str:
    return f"`{model}{f' --quality {quality}' if quality else ''}`"


def print_rows(headers: list[str], rows: Iterable[Callable[[], list[str]]]) -> bool:
    """A Markdown table, row by row. Whether none raised, and none says that it FAILS."""
    print(f"| {' | '.join(headers)} |\n|---{'|--:' * (len(headers) - 1)}|", flush=True)
    passed = True
    for row in rows:
        try:
            line = f"| {' | '.join(row())} |"
        except Exception:
            line = f"{row} FAILS: {traceback.format_exc(limit=-3)}"
        print(line, flush=True)
        passed &= "FAILS" not in line
    return passed


def bench(arguments: argparse.Namespace) -> bool:
    import torch

    from benchmarks.launches import corners_of
    from lfsr_cli.evaluation.meters import describe

    def row(size: str, model: str, quality: str | None) -> list[str]:
        first = (model, quality) == MODELS[0]
        timed = lfsr.bench(
            scenes[size], model=model, quality=quality, device=arguments.device, repeats=arguments.repeats,
            baseline_tiles=arguments.repeats if first else 0,
        )  # fmt: skip
        if timed.baseline:
            published[size] = timed.baseline.seconds
        (result,) = timed.results
        seconds = [result["seconds"], *(result["stages"][stage] for stage in STAGES)]
        memory = f"{result['gpu_peak_mib'] or 0:,.0f}"
        return [label(model, quality), size, result["settings"]["precision"], *(f"{s:.3f}" for s in seconds), memory]

    scenes, published = {size: corners_of(size) for size in arguments.size}, {}
    print(f"{describe(torch.device(arguments.device))}, torch {torch.__version__}\n")
    rows = (partial(row, size, *model) for size, model in product(scenes, MODELS + BASELINES))
    passed = print_rows(["model", "views", "precision", "seconds", *STAGES, "GPU MiB"], rows)
    print("\nQeg's published recipe:", ", ".join(f"{seconds:.2f} s at {size}" for size, seconds in published.items()))
    return passed


def parity(arguments: argparse.Namespace) -> bool:
    """PSNR of the device's float32 against the CPU's, and of each half precision against the device's float32."""
    from lfsr_cli.metrics import psnr, to_unit
    from lfsr_cli.rig import Rig
    from lfsr_cli.synthesis import render_views

    width, height = map(int, arguments.size[0].split("x"))
    views = lfsr.read(ROOT / "examples" / "corners").array()
    corners = to_unit(views[:, :, : min(height, PARITY_SIZE[0]), : min(width, PARITY_SIZE[1])])  # floats stay unrounded
    rig = Rig.ideal(lfsr.LightField.from_array(corners))

    def row(model: str, quality: str | None) -> list[str]:
        def picture(device: str, precision: str):
            notes = []
            engine = lfsr.Engine.load(model, quality=quality, device=device, precision=precision, note=notes.append)
            made = dict(render_views(rig, [(0, 1 / 2), (1 / 6, 5 / 6), (1 / 2, 1 / 2)], engine))
            return np.array([made[index] for index in sorted(made)]), bool(notes)

        exact, _ = picture(arguments.device, "float32")
        cells = [label(model, quality)]
        for run in ("cpu", "float32"), (arguments.device, "bfloat16"), (arguments.device, "float16"):
            other, overflowed = picture(*run)
            score = psnr(other, exact)
            cells.append(f"{score:.1f}{' (in float32)' * overflowed}{' FAILS' * (not score >= arguments.least_psnr)}")
        return cells

    rows = (partial(row, *model) for model in MODELS + BASELINES)
    return print_rows(["dB against float32", "on the CPU", "bfloat16", "float16"], rows)


def launches(arguments: argparse.Namespace) -> bool:
    from benchmarks.launches import report

    report(["sweep", "multirep", "qeg"], arguments.size, arguments.device)
    return True


def tests(arguments: argparse.Namespace) -> bool:
    import pytest

    files = [str(path) for path in sorted(ROOT.glob("tests/*/test_*.py")) if "cuda.is_available" in path.read_text()]
    return pytest.main(["-q", "-n=4", "--tb=short", "--show-capture=no", "-k", "cuda", *files]) == 0


PARTS = {part.__name__: part for part in (bench, parity, launches, tests)}


def in_a_process(part: str, arguments: argparse.Namespace) -> bool:
    """Only `bench` prints as it goes, since the others' lines would mix."""
    flags = [f"--device={arguments.device}", f"--repeats={arguments.repeats}", *(f"--size={s}" for s in arguments.size)]
    flags.append(f"--least-psnr={arguments.least_psnr}")
    began, output = time.monotonic(), None if part == "bench" else subprocess.PIPE
    command = [sys.executable, "-u", "-m", "benchmarks.gpu", part, *flags]
    try:
        done = subprocess.run(command, cwd=ROOT, stdout=output, stderr=subprocess.STDOUT, timeout=arguments.timeout)
        said, verdict = done.stdout, "failed" if done.returncode else "passed"
    except subprocess.TimeoutExpired as late:
        said, verdict = late.stdout, "ran out of time"
    print(
        f"{(said or b'').decode(errors='replace')}== {part} {verdict} after {time.monotonic() - began:.0f} s\n",
        flush=True,
    )
    return verdict == "passed"


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(PARTS), metavar="PART")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--size", action="append", metavar="WxH", help="by default 512x512 and 1920x1080")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--least-psnr", type=float, default=LEAST_PSNR, metavar="DB", help="under which parity fails")
    parser.add_argument("--timeout", type=float, default=140, metavar="SECONDS", help="for each of several parts")
    arguments = parser.parse_args()
    arguments.size = arguments.size or ["512x512", "1920x1080"]
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part called {unknown.pop()}")
    if len(arguments.parts) == 1:
        return PARTS[arguments.parts[0]](arguments)
    timed = "bench" not in arguments.parts or in_a_process("bench", arguments)
    with ThreadPoolExecutor() as pool:
        others = [pool.submit(in_a_process, part, arguments) for part in arguments.parts if part != "bench"]
    return timed and all(other.result() for other in others)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
