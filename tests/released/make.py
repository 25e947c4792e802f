"""Has a released lfsr write one small example of everything that it stores, and packs them for test_released.py.

git worktree add ../release COMMIT
PYTHONPATH=../release python tests/released/make.py tests/released/COMMIT.tar.xz
"""

import json
import os
import sys
import tarfile
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import lfsr_cli as lfsr
from lfsr_cli.commands import main
from lfsr_cli.models.checkpoint import Checkpoint
from lfsr_cli.models.registry import load_model
from lfsr_cli.scenes import generate_light_field

TOY = "--set=steps=1 --set=lesson.batch=1 --set=lesson.targets=1 --set=lesson.patch=16 --validate=dense.npy"
TAUGHT = "renderer.net.enter", "renderer.net.condition", "renderer.net.leave", "renderer.resampler"


def run(command):
    try:
        main(command.split())
    except SystemExit as stop:
        assert not stop.code, command
    return command


def write_outputs():
    views = np.arange(2 * 3 * 5 * 7 * 3, dtype=np.uint16).reshape(2, 3, 5, 7, 3) * 100
    lfsr.write(lfsr.LightField.from_array(views), "in/desk")
    Path("in/desk/lightfield.json").unlink()
    for view in Path("in/desk").iterdir():
        os.utime(view, (10**9, 10**9))  # whole seconds, which any archive and file system keeps
    commands = {to: f"convert in out/{to} --to {to}" for to in ("tiff", "macpi", "mosaic", "npy", "mat")}
    commands["upscale"] = "upscale in out/upscale --model blend --views 3x5 --orientation upright --allow-unrelated"
    return {name: run(command) for name, command in commands.items()}


def write_runs():
    """sweep has one size. So that it packs well, its weights are rounded coarsely, and most of them are frozen."""
    sweep = load_model("sweep")
    start = Checkpoint.of(sweep, "sweep")
    start.tensors.update(
        {name: (16 * tensor).round() / 16 + 0 for name, tensor in start.tensors.items() if tensor.ndim > 1}
    )
    start.write(Path("start.safetensors"))
    parts = [name for name, _ in sweep.named_children() if name != "renderer"]
    parts += [f"renderer.net.{name}" for name, _ in sweep.renderer.net.named_children()]
    frozen = json.dumps([name for name in parts if name not in TAUGHT], separators=(",", ":"))
    recipes = {
        "sweep": f"sweep-tune --start-from=start.safetensors --data=dense.npy --set=lesson.frozen={frozen}",
        "qeg": "qeg-quick --set=model.width=2 --set=model.inner=2 --set=lesson.shelf=1 --set=lesson.photos=false",
        "multirep": "multirep-quick --data=dense.npy --set=model.width=4 --set=optimiser.average=0.9",
    }
    commands = {name: run(f"train {recipe} runs/{name} {TOY}") for name, recipe in recipes.items()}
    for unwanted in Path("start.safetensors"), *Path("runs").glob("*/curves.png"):
        unwanted.unlink()
    return commands


def write_pictures(dense):
    """The central view, as each checkpoint draws it from the corners."""
    pictures, corners = {}, dense.array()[::6, ::6]
    for model, quality, views in (
        ("sweep", "fast", 3),
        ("sweep", "balanced", 3),
        ("qeg", None, 7),
        ("multirep", None, 7),
    ):
        settings = {"model": f"runs/{model}/model.safetensors", "quality": quality, "precision": "float32"}
        made = lfsr.upscale(lfsr.LightField.from_array(corners), (views, views), orientation="upright", **settings)
        pictures[f"{model} {quality or ''}".strip()] = made.view(views // 2, views // 2)
    np.savez("pictures.npz", corners=corners, truth=dense.view(3, 3), **pictures)


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=int(member.mtime), deep=False)


if __name__ == "__main__":
    with tarfile.open(sys.argv[1], "w:xz", preset=9) as archive, TemporaryDirectory() as folder, chdir(folder):
        dense = generate_light_field((7, 7), (56, 64), shift=12, seed=1, colour=False)[0]
        np.save("dense.npy", dense.array())
        Path("commands.json").write_text(json.dumps(write_outputs() | write_runs(), indent=2))
        write_pictures(dense)
        Path("dense.npy").unlink()
        for path in sorted(Path().iterdir()):
            archive.add(path, filter=anonymous)
