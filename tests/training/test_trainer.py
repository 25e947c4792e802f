"""A step of the trainer: it never waits for the device, and it is the same as a CUDA graph."""

import pytest
import torch

from benchmarks.launches import Launches
from lfsr_cli.training.lesson import Lesson
from lfsr_cli.training.process_group import ProcessGroup
from lfsr_cli.training.recipe import Optimiser, Recipe, load_recipe
from lfsr_cli.training.trainer import LESSONS, Trainer

NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=NEEDS_GPU)]
TOY = ["model.width=8", "lesson.patch=16", "lesson.batch=2", "lesson.shelf=1", "lesson.renew_every=99"]


class Turns(Lesson):
    """Even and odd steps have batches of different shapes, which teach different parts. Step 6 holds a NaN."""

    static = True

    def __init__(self, model, seed, rank):
        super().__init__()
        self.model, self.data = model, []

    def batch(self, step):
        return (torch.rand(1 + step % 2, 4, 8, 8) * (torch.nan if step == 6 else 1),)

    def forward(self, views):
        part = self.model.sub_aperture if len(views) == 1 else self.model.micro_image
        return (part(views) - views[:, :1]).square().mean()


def turns(device: str, monkeypatch, **keys) -> Trainer:
    monkeypatch.setitem(LESSONS, "turns", f"{__name__}:Turns")
    optimiser = Optimiser(muon=True, weight_decay=0.1, clip=1, average=0.9)
    recipe = Recipe("turns", 10, {"architecture": "multirep", "width": 8}, {"name": "turns"}, optimiser, **keys)
    return Trainer(recipe, ProcessGroup(torch.device(device)))


@pytest.mark.parametrize("device", DEVICES)
def test_a_step_moves_only_what_it_used_and_nothing_if_its_gradient_is_not_finite(device, monkeypatch):
    trainer = turns(device, monkeypatch, precision="float32")
    for step in range(10):
        before = {name: value.clone() for name, value in trainer.state().items() if not name.startswith("average")}
        trainer.step(step, 1e-2)
        after = trainer.state()
        moved = {name.split(".")[1] for name, value in before.items() if not torch.equal(value, after[name])}
        assert moved == (set() if step == 6 else {"micro_image" if step % 2 else "sub_aperture"})
        assert trainer.failed_steps == (step == 6)


@pytest.mark.parametrize("name", ["qeg", "multirep"])
def test_a_static_step_reads_nothing_and_uploads_nothing(name):
    trainer = Trainer(load_recipe(name, [*TOY, "lesson.targets=2"]), ProcessGroup(torch.device("cpu")))
    batch = trainer.lesson.batch(0)
    with Launches() as counted:
        trainer.learn_from(*batch)
    assert trainer.lesson.static and counted.operations["convolution_backward"]
    assert (counted.reads, counted.uploads) == ({}, {})


@NEEDS_GPU
@pytest.mark.parametrize("precision", ["float32", "bfloat16", "float16"])
@pytest.mark.parametrize("name", ["qeg", "multirep"])
def test_a_cuda_graph_learns_as_eager_steps_do(name, precision):
    def learnt(capture: str) -> tuple[torch.Tensor, torch.Tensor]:
        recipe = load_recipe(name, [*TOY, f'precision="{precision}"', f"capture={capture}"])
        trainer = Trainer(recipe, ProcessGroup(torch.device("cuda")))
        start = torch.cat([weight.detach().flatten() for weight in trainer.trained.values()])
        losses = torch.stack([trainer.step(step, 1e-4 * step) for step in range(8)])
        return losses, torch.cat([weight.detach().flatten() for weight in trainer.trained.values()]) - start

    (losses, change), (eager_losses, eager_change) = learnt("true"), learnt("false")
    torch.testing.assert_close(losses, eager_losses, rtol=0.05, atol=0)
    assert (change.norm() / eager_change.norm()).item() == pytest.approx(1, abs=0.1)
