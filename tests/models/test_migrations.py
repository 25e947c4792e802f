"""Checkpoints and training states of format version 1, whose sweep has no resampler, still open."""

import pytest
import torch

from lfsr_cli.models import checkpoint
from lfsr_cli.models.checkpoint import Checkpoint, load_tensors, save_tensors
from lfsr_cli.models.interface import Cameras, Window
from lfsr_cli.models.registry import load_model
from lfsr_cli.training import loop, validation


def as_version_1(path, kind):
    tensors, fields = load_tensors(path, kind)
    old = {name: tensor for name, tensor in tensors.items() if "resampler" not in name}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(checkpoint, "FORMAT_VERSION", 1)
        save_tensors(path, kind, old, fields)
    return old


@torch.inference_mode()
def test_an_old_checkpoint_keeps_every_tensor_and_its_picture(tmp_path):
    without, path = load_model("sweep"), tmp_path / "old.safetensors"
    Checkpoint.of(without, "sweep").write(path)
    old = as_version_1(path, "checkpoint")
    opened = load_model(path)
    assert all(torch.equal(opened.state_dict()[name], tensor) for name, tensor in old.items())

    without.renderer.resampler.forward = lambda textures, *_: 0 * textures[:, :1]
    corners = torch.rand(4, 16, 24, generator=torch.Generator().manual_seed(0))
    state, where = opened.prepare(corners, Cameras.square()), (torch.tensor([[0.3, 0.5]]), Window(0, 0, 16, 24))
    assert torch.equal(opened.render(state, *where).luma, without.render(state, *where).luma)


def test_an_old_run_resumes_and_its_resampler_learns(lfsr, tmp_path, monkeypatch):
    monkeypatch.setattr(validation, "GENERATED_SIZE", (56, 56))
    monkeypatch.setattr(loop, "draw_curves", lambda entries: b"")
    toy = [f"--set=lesson.{change}" for change in ("patch=16", "batch=1", "shelf=1", "targets=1")]
    assert lfsr("train", "sweep-tune", tmp_path, "--set=steps=1", *toy).status == 0
    as_version_1(tmp_path / "state.safetensors", "training state")
    assert "Resuming from step 1" in lfsr("train", "sweep-tune", tmp_path, "--set=steps=3", *toy).stderr
    assert Checkpoint.read(tmp_path / "model.safetensors").tensors["renderer.resampler.gates.weight"].any()
