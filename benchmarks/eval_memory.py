"""The peak memory of `lfsr eval` on 5 scenes and on 50, with a model, a folder of results and a report. Needs Linux.

python benchmarks/eval_memory.py SCENE [FLAGS FOR LFSR...]

SCENE is a folder of 7×7 views. It stands for every scene, and for every result.
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from whole_process import run


def peak_mib(scene: Path, count: int, flags: list[str]) -> float:
    with TemporaryDirectory() as name:
        scenes, report = Path(name) / "scenes", Path(name) / "report"
        for index in range(count):
            shutil.copytree(scene, scenes / str(index))
        return run("eval", scenes, "--result", scenes, "--report", report, *(flags or ["--model", "sweep"]))[1]


if __name__ == "__main__":
    few, many = (peak_mib(Path(sys.argv[1]), count, sys.argv[2:]) for count in (5, 50))
    print(f"5 scenes: {few:.0f} MiB; 50 scenes: {many:.0f} MiB, {many / few - 1:+.1%}")
