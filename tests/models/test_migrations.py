"""Checkpoints and training states of earlier format versions, whose sweep is deeper and lacks parts, still open."""

import pytest
import torch

from lfsr_cli.cameras import Cameras
from lfsr_cli.models import checkpoint
from lfsr_cli.models.checkpoint import Checkpoint, load_tensors, save_tensors
from lfsr_cli.models.registry import build_model, load_model
from lfsr_cli.models.sweep import Sweep
from lfsr_cli.ops.tiling import Window
from lfsr_cli.training import loop, validation

LACKING = {2: ["refiner.", "gauge.", "renderer.net.merge.2", "quick_renderer.net.merge.1"]}
LACKING[1] = [*LACKING[2], "resampler"]


def as_version(version, path, kind):
    tensors, fields = load_tensors(path, kind)
    old = {name: tensor for name, tensor in tensors.items() if not any(part in name for part in LACKING[version])}
    del fields["settings"]["levels"]
    if kind == "training state":
        del fields["settings"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(checkpoint, "FORMAT_VERSION", version)
        save_tensors(path, kind, old, fields)
    return old


@pytest.mark.parametrize("quality", ["fast", "balanced"])
@pytest.mark.parametrize("version", LACKING)
@torch.inference_mode()
def test_an_old_checkpoint_keeps_every_tensor_and_its_picture(tmp_path, version, quality):
    torch.manual_seed(0)
    without, path = build_model("sweep", quality=quality, levels=4), tmp_path / "old.safetensors"
    for last in without.renderer.net.leave, without.renderer.resampler.gates, without.quick_renderer.net.leave:
        last.weight.normal_()
    Checkpoint.of(without, "sweep").write(path)
    old = as_version(version, path, "checkpoint")
    opened = load_model(path)
    assert all(torch.equal(opened.state_dict()[name], tensor) for name, tensor in old.items())
    torch.testing.assert_close(opened.gauge.state_dict(), without.matcher.state_dict())

    without.renderer.net.merge[2] = without.quick_renderer.net.merge[1] = torch.nn.Identity()
    without.refiner.refine = lambda _, guesses, cameras: guesses[:2]
    if version == 1:
        without.renderer.resampler.forward = lambda textures, *_: 0 * textures[:, :1]
    corners, where = torch.rand(4, 16, 24), (torch.tensor([[0.3, 0.5]]), Window(0, 0, 16, 24))
    pictures = [model.render(model.prepare(corners, Cameras.square()), *where).luma for model in (opened, without)]
    torch.testing.assert_close(*pictures, atol=1e-6, rtol=0)


@pytest.mark.parametrize("version", LACKING)
def test_an_old_run_resumes_whole_and_its_resampler_learns(lfsr, tmp_path, monkeypatch, version):
    monkeypatch.setattr(validation, "GENERATED_SIZE", (56, 56))
    monkeypatch.setattr(loop, "draw_curves", lambda entries: b"")
    toy = [f"--set=lesson.{change}" for change in ("patch=16", "batch=1", "shelf=1", "targets=1")]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Sweep.__init__, "__defaults__", ("balanced", 4))
        assert lfsr("train", "sweep-tune", tmp_path, "--set=steps=1", *toy).status == 0
    as_version(version, tmp_path / "state.safetensors", "training state")
    for steps in 2, 3:  # the second time from the state that this release wrote
        resumed = lfsr("train", "sweep-tune", tmp_path, f"--set=steps={steps}", *toy)
        assert f"Resuming from step {steps - 1}" in resumed.stderr
    result = load_model(tmp_path / "model.safetensors")
    assert result.settings["levels"] == 4
    assert result.renderer.resampler.gates.weight.any()
