"""`lfsr train`: its files, resuming, and several processes."""

import os
import signal
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
import torch

from lfsr_cli import formats, read
from lfsr_cli.models.checkpoint import Checkpoint, load_tensors, save_tensors
from lfsr_cli.scenes import generate_light_field
from lfsr_cli.training import loop, validation
from lfsr_cli.training.log import read_log
from lfsr_cli.training.process_group import ProcessGroup
from lfsr_cli.training.recipe import load_recipe
from lfsr_cli.training.trainer import Trainer
from lfsr_cli.training.views import Views

EXAMPLES = Path(__file__).parents[2] / "examples"
CUSTOM = EXAMPLES / "custom_model.toml"
TOY = ["steps=6", "model.width=4", "lesson.patch=8", "lesson.batch=1", "lesson.shelf=1"]


def toy(*changes: str) -> list[str]:
    return [f"--set={change}" for change in (*TOY, *changes)]


def tensors_of(run: Path) -> dict[str, torch.Tensor]:
    return Checkpoint.read(run / "model.safetensors").tensors


def at_step(monkeypatch, when: int, action) -> None:
    """Do something once, in the middle of that step."""
    batch, pending = Views.batch, [action]

    def interrupted(self, step):
        if step == when and pending:
            pending.pop()()
        return batch(self, step)

    monkeypatch.setattr(Views, "batch", interrupted)


@pytest.fixture(autouse=True)
def small_runs(monkeypatch, request):
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setattr(loop, "LOG_STEPS", 1)
    monkeypatch.setattr(validation, "GENERATED_SIZE", (56, 56))
    if "plot" not in request.node.name:  # drawing takes longer than a toy run
        monkeypatch.setattr(loop, "draw_curves", lambda entries: b"")


def test_a_run_on_folders_leaves_a_checkpoint_a_log_and_a_plot(lfsr, tmp_path):
    field, run = generate_light_field((7, 7), (56, 60), shift=3, colour=False)[0], tmp_path / "run"
    formats.write(field, tmp_path / "scenes" / "kitchen")
    np.save(tmp_path / "garden.npy", field.array())
    folders = "--data", tmp_path / "scenes", "--data", tmp_path / "garden.npy", "--validate", tmp_path / "garden.npy"
    assert "validation" in lfsr("train", "multirep-quick", run, *toy(), *folders).stderr

    provenance, log = Checkpoint.read(run / "model.safetensors").provenance, read_log(run / "log.csv")
    assert (provenance.data, provenance.training["steps"]) == (["kitchen", "garden"], 6)
    assert [entry.step for entry in log] == [1, 2, 3, 4, 5, 6]
    scored = lfsr("eval", tmp_path / "garden.npy", "--model", run / "model.safetensors", "--json").json()["results"][0]
    assert log[-1].psnr == provenance.scores["garden"] == pytest.approx(scored["psnr"], abs=0.01)
    assert formats.decode_image(run / "curves.png").std() > 10
    assert str(tmp_path).encode() not in (run / "model.safetensors").read_bytes()


@pytest.mark.parametrize(
    ("recipe", "changes", "ending"),
    [
        ("qeg-quick", ["model.inner=4", f"lesson.wake_at={[0, 2] + [5] * 6}"], signal.SIGTERM),
        ("multirep-real", ["optimiser.average=0.9", "lesson.targets=2"], signal.SIGINT),
        (CUSTOM, ["optimiser.average=0.9", 'precision="float16"'], None),
    ],
)
def test_a_killed_run_resumes_to_the_weights_of_an_unbroken_one(lfsr, tmp_path, monkeypatch, recipe, changes, ending):
    assert lfsr("train", recipe, tmp_path / "whole", *toy(*changes)).status == 0
    command = "train", recipe, tmp_path / "broken", *toy(*changes)
    if ending:
        at_step(monkeypatch, 3, lambda: signal.raise_signal(ending))
        assert "stopped at step 4" in lfsr(*command).error()
    else:  # dying with no chance to save, as under SIGKILL, while validating at every step
        monkeypatch.setattr(loop, "SAVE_SECONDS", 0)
        monkeypatch.setattr(validation.Validation, "due", True)
        at_step(monkeypatch, 4, lambda: sys.exit(9))
        assert lfsr(*command).status == 9
        with (tmp_path / "broken" / "log.csv").open("a") as log:
            log.write("5,0.1,0.1,0.1,\n6,0.")
    assert "Resuming from step 4" in lfsr(*command).stderr
    torch.testing.assert_close(tensors_of(tmp_path / "broken"), tensors_of(tmp_path / "whole"), rtol=0, atol=0)
    losses = [[entry.loss for entry in read_log(tmp_path / run / "log.csv")] for run in ("whole", "broken")]
    assert losses[0] == losses[1]


def test_a_run_stops_and_ends_by_the_clock_and_resumes_without_its_recipe(lfsr, tmp_path, monkeypatch):
    steps, batch = [], Views.batch
    monkeypatch.setattr(Views, "batch", lambda self, step: steps.append(step) or batch(self, step))
    for module in ("api.train", "training.run"):  # a step takes a minute
        clock = SimpleNamespace(monotonic=lambda: 60.0 * len(steps), process_time=float)
        monkeypatch.setattr(import_module(f"lfsr_cli.{module}"), "time", clock)
    monkeypatch.setattr(loop, "time", clock)
    recipe = tmp_path / "mine.toml"
    recipe.write_text("minutes = 5\nvalidation = 0\n" + CUSTOM.read_text())
    command = "train", recipe, tmp_path / "run", *toy("steps=1000")
    stopped = lfsr(*command, "--stop-after=2")
    assert stopped.status == 0 and "Stopped at step 2, 40% done" in stopped.stderr
    recipe.unlink()
    assert "Wrote" in lfsr(*command, "--set=capture=false").stderr
    log = read_log(tmp_path / "run" / "log.csv")
    assert steps == [0, 1, 2, 3, 4] and all(entry.psnr is None for entry in log)
    assert log[-1].rate == pytest.approx(3e-3 * 0.2 / 0.7)


def test_a_lack_of_memory_is_a_clear_error(lfsr, tmp_path, monkeypatch):
    monkeypatch.setattr(Views, "forward", Mock(side_effect=torch.OutOfMemoryError("CUDA out of memory")))
    assert "lesson.batch" in lfsr("train", CUSTOM, tmp_path, *toy()).error()


def test_a_folder_of_other_work_is_left_alone(lfsr, tmp_path):
    assert lfsr("train", CUSTOM, tmp_path, *toy()).status == 0
    before = (tmp_path / "model.safetensors").read_bytes()
    assert "different seed" in lfsr("train", CUSTOM, tmp_path, *toy("seed=1")).error()
    assert "has taken 6 steps" in lfsr("train", CUSTOM, tmp_path, *toy("steps=2")).error()
    (tmp_path / "state.safetensors").unlink()
    assert "no state.safetensors" in lfsr("train", CUSTOM, tmp_path, *toy()).error()
    assert "cannot write" in lfsr("train", CUSTOM, tmp_path / "log.csv", *toy()).error()
    assert (tmp_path / "model.safetensors").read_bytes() == before


@pytest.mark.parametrize(
    ("change", "cause"), [({"settings": {"inner": 10**6}}, "declares a far larger network"), ({"step": "1"}, "damaged")]
)
def test_a_state_that_contradicts_itself_is_refused_before_its_network_is_built(lfsr, tmp_path, change, cause):
    command, path = ("train", "qeg-real", tmp_path, *toy("steps=1")), tmp_path / "state.safetensors"
    assert lfsr(*command).status == 0
    tensors, fields = load_tensors(path, "training state")
    save_tensors(path, "training state", tensors, fields | change)
    message = lfsr(*command).error()
    assert "state.safetensors" in message and cause in message


def test_a_run_starts_from_the_tensors_that_fit_and_remembers_their_training(lfsr, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    lfsr("train", "multirep-no-refinement", first, *toy("lesson.targets=1"))
    changes = toy("seed=1", "steps=1", "optimiser.rate=1e-12")
    said = lfsr("train", "multirep-quick", second, *changes, "--start-from", first / "model.safetensors").stderr
    assert "Fresh: refinement.0.bias" in said
    kept = tensors_of(first)
    torch.testing.assert_close({name: tensors_of(second)[name] for name in kept}, kept)
    assert "7 steps" in lfsr("weights", "show", second / "model.safetensors").stdout


def test_the_checkpoint_holds_the_averaged_weights(lfsr, tmp_path):
    lfsr("train", CUSTOM, tmp_path, *toy("optimiser.average=0.9"))
    state, name = load_tensors(tmp_path / "state.safetensors", "training state")[0], "correction.0.weight"
    assert torch.equal(tensors_of(tmp_path)[name], state[f"average/model.{name}"])
    assert not torch.equal(tensors_of(tmp_path)[name], state[f"weights/model.{name}"])


def test_a_run_that_diverges_stops_and_keeps_finite_weights(lfsr, tmp_path, monkeypatch):
    forward = Views.forward
    monkeypatch.setattr(Views, "forward", lambda self, *batch: forward(self, *batch) * torch.nan)
    monkeypatch.setattr(loop, "SAVE_SECONDS", 0)
    assert "diverged" in lfsr("train", CUSTOM, tmp_path, *toy("steps=40", "lesson.renew_every=40")).error()
    assert all(tensor.isfinite().all() for tensor in tensors_of(tmp_path).values())


def test_the_custom_example_learns_and_runs_in_other_commands(lfsr, tmp_path):
    def late_loss(run: Path, rate: float) -> float:
        lfsr("train", CUSTOM, run, *toy("steps=40", "lesson.renew_every=40", f"optimiser.rate={rate}"))
        return sum(entry.loss for entry in read_log(run / "log.csv")[-10:])

    assert late_loss(tmp_path / "run", 3e-2) < 0.95 * late_loss(tmp_path / "idle", 1e-12)
    np.save(tmp_path / "corners.npy", generate_light_field((2, 2), (40, 48), shift=2)[0].array())
    model = f"custom_model:TinyNet@{tmp_path / 'run' / 'model.safetensors'}"
    assert lfsr("upscale", tmp_path / "corners.npy", tmp_path / "dense", "--views=3x4", "--model", model).status == 0
    assert read(tmp_path / "dense").grid == (3, 4)


def test_a_papers_recipe_trains_any_network(lfsr, tmp_path):
    assert lfsr("train", "qeg-no-attention", tmp_path, "--model", "custom_model:TinyNet", *toy()).status == 0
    assert Checkpoint.read(tmp_path / "model.safetensors").settings == {"width": 4}
    assert "no weights" in lfsr("train", "qeg-real", tmp_path / "flow", "--model", "flow").error()


def test_two_processes_learn_as_one_would_from_both_their_examples(tmp_path):
    changes = "steps=2", 'precision="float32"'
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    command = ["--nproc-per-node=2", "-m", "lfsr_cli", "train", CUSTOM, tmp_path, "--device=cpu", *toy(*changes)]
    environment = os.environ | {"PYTHONPATH": str(EXAMPLES), "OMP_NUM_THREADS": "1"}
    done = subprocess.run([*torchrun, *command], env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert Checkpoint.read(tmp_path / "model.safetensors").provenance.training["processes"] == 2

    recipe = load_recipe(str(CUSTOM), [*TOY, *changes])
    alone, other = (Trainer(recipe, ProcessGroup(torch.device("cpu"), rank)) for rank in (0, 1))
    alone.loss_of = lambda *batch: (alone.lesson(*batch) + alone.lesson(*other.lesson.batch(step))) / 2
    for step in range(2):
        alone.step(step, recipe.optimiser.rate_at(step, 2))
    torch.testing.assert_close(tensors_of(tmp_path), dict(alone.model.state_dict()))
