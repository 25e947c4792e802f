"""What each command costs on inputs of the usual kinds, as a process and as a Python call. Needs Linux.

python benchmarks/commands.py [--model NAME] [--only INPUT]...

With `--model blend`, the figures are those of everything but the model.
"""

import argparse
import multiprocessing
import shutil
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from whole_process import run

# grid, size, shift, --to, bits
INPUTS = {
    "lytro": ((2, 2), (375, 540), 6, "png", 8),
    "eslf": ((14, 14), (375, 540), 12, "macpi", 16),
    "17x17": ((17, 17), (512, 512), 24, "png", 8),
    "1080p": ((2, 2), (1080, 1920), 40, "png", 8),
}
OUTPUTS = {"info": None, "convert": "x.npy", "epi": "x.png", "upscale": "dense"}
OUTPUTS |= {"view": "x.html", "animate": "x.webp", "refocus": "x.png", "depth": "x.pfm"}
WITH_MODEL = ("upscale", "view", "animate", "refocus")


def make_input(name: str, out: Path) -> None:
    """Dense grids are filled by optical flow, which is many times as quick as generating each view."""
    import numpy as np

    import lfsr_cli as lfsr
    from lfsr_cli.scenes import generate_light_field

    grid, size, shift, to, bits = INPUTS[name]
    views = lfsr.upscale(generate_light_field((2, 2), size, shift=shift, seed=7)[0], grid, model="flow").array()
    lfsr.write(lfsr.LightField.from_array(views * np.uint16(257) if bits == 16 else views), out, to=to)


def call(command: str, source: Path, out: Path, options: dict[str, str]) -> float:
    """The seconds of a command's Python function, once its modules are imported."""
    import lfsr_cli as lfsr

    functions = {
        "info": lambda field, _: lfsr.info(field),
        "upscale": lambda field, out, **options: lfsr.upscale(field, out=out, **options),
    }
    function = functions.get(command) or getattr(lfsr, command)
    import_module("lfsr_cli.synthesis")
    start = perf_counter()
    function(lfsr.read(source), out, **options)
    return perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="sweep")
    parser.add_argument("--only", action="append", choices=INPUTS)
    chosen = parser.parse_args()
    print("| input |", " | ".join(f"`{command}`" for command in OUTPUTS), "|\n|---|" + "--:|" * len(OUTPUTS))
    with TemporaryDirectory() as name, ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
        folder = Path(name) / "out"
        for kind in chosen.only or INPUTS:
            worker.submit(make_input, kind, source := Path(name) / kind).result()
            cells = []
            for command, file in OUTPUTS.items():
                options = {"model": chosen.model} if command in WITH_MODEL else {}
                flags = [f"--{key}={value}" for key, value in options.items()]
                for way in "process", "python":
                    (folder / way).mkdir(parents=True)
                process, _ = run(command, source, *[folder / "process" / file] if file else [], *flags)
                python = worker.submit(call, command, source, folder / "python" / str(file), options).result()
                cells.append(f"{process:.1f} ({python:.1f})")
                shutil.rmtree(folder)
            print(f"| {kind} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
