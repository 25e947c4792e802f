"""What each release stored still opens. The archives hold files that those very commits wrote; make.py adds one."""

import json
import os
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from lfsr_cli import Engine, read, upscale
from lfsr_cli.models.checkpoint import Checkpoint

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))
DESK = np.arange(2 * 3 * 5 * 7 * 3).reshape(2, 3, 5, 7, 3) * 100
# The search around sweep's networks changed after these two, which moves their scores on so small a scene.
SLACK_DB = {"3d37dfc": 0.4, "672719a": 0.4}


@pytest.fixture(scope="module", params=ARCHIVES, ids=lambda path: path.name[:7])
def release(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released") / request.param.name[:7]
    with tarfile.open(request.param) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture
def repeat(release, lfsr, tmp_path, monkeypatch):
    """Runs one of the release's commands again, in a copy of what it left."""
    monkeypatch.chdir(shutil.copytree(release, tmp_path / "copy"))
    commands = json.loads(Path("commands.json").read_text())
    return lambda name, *more: lfsr(*commands[name].split(), *more)


def psnr(picture, truth):
    return 10 * np.log10(255**2 / np.mean((picture.astype(float) - truth) ** 2))


def test_every_kind_of_output_folder_holds_its_views(release):
    for kind in "tiff", "macpi", "mosaic", "npy", "mat":
        assert np.array_equal(read(release / "out" / kind / "desk").array(), DESK), kind
    dense = read(release / "out/upscale/desk")
    assert dense.grid == (3, 5) and np.array_equal(dense.array()[::2, ::2], DESK)


@pytest.mark.parametrize("command", ["tiff", "upscale"])
def test_a_batch_knows_what_is_done(repeat, command):
    assert "1 skipped" in repeat(command).stderr
    os.utime("in/desk/view_00_00.png")
    assert "before it changed" in repeat(command).stderr
    assert "1 done" in repeat(command, "--overwrite").stderr


@pytest.mark.parametrize("picture", ["sweep fast", "sweep balanced", "qeg", "multirep"])
def test_a_checkpoint_keeps_every_tensor_and_its_score(release, picture):
    architecture, _, quality = picture.partition(" ")
    path, then = release / "runs" / architecture / "model.safetensors", np.load(release / "pictures.npz")
    random_state = torch.get_rng_state()
    engine = Engine.load(path, quality=quality or None, device="cpu", precision="float32")
    assert torch.equal(torch.get_rng_state(), random_state)
    loaded = {tensor.contiguous().numpy().tobytes() for tensor in engine.model.state_dict().values()}
    assert [name for name, tensor in load_file(path).items() if tensor.tobytes() not in loaded] == []
    assert engine.model.provenance.training["steps"] == 1

    dense = upscale(then["corners"], engine.model.grid or 3, model=engine, orientation="upright")
    slack = SLACK_DB.get(release.name, 0.1) if architecture == "sweep" else 0.01
    assert psnr(dense.view(*dense.centre), then["truth"]) > psnr(then[picture], then["truth"]) - slack


@pytest.mark.parametrize("architecture", ["sweep", "qeg", "multirep"])
def test_a_run_resumes_with_its_weights_and_its_optimiser(release, repeat, architecture):
    np.save("dense.npy", upscale(np.load("pictures.npz")["corners"], model="blend", orientation="upright").array())
    state = Path("runs", architecture, "state.safetensors")
    before = load_file(state)
    # The oldest sweep goes on once more, from the migrated state that today's code wrote.
    for steps in (2, 3) if (release.name, architecture) == ("3d37dfc", "sweep") else (2,):
        resumed = repeat(architecture, f"--set=steps={steps}")
        assert resumed.status == 0 and f"Resuming from step {steps - 1}" in resumed.stderr, resumed.stderr
    after = load_file(state)
    assert {after[name].item() for name in before if name.startswith("step/")} == {steps}
    assert 0 < max(np.abs(after[name] - before[name]).max() for name in before if name.startswith("weights/")) < 0.02
    assert Checkpoint.read(state.with_name("model.safetensors")).provenance.training["steps"] == steps
    if architecture == "sweep":  # the part that the first release lacks must be able to learn
        assert after["weights/model.renderer.resampler.gates.weight"].any()
