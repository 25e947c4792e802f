"""Recipes: reading them, their schedules, and real steps of each."""

import math

import pytest
import torch

from lfsr_cli.errors import LfsrError
from lfsr_cli.training.process_group import ProcessGroup
from lfsr_cli.training.recipe import Optimiser, load_recipe, recipe_names
from lfsr_cli.training.trainer import Trainer

TOY_VIEWS = ["lesson.patch=8", "lesson.batch=1", "lesson.targets=2", "lesson.shelf=1"]
TOY = {
    "qeg": [*TOY_VIEWS, "model.width=4", "model.inner=4"],
    "multirep": [*TOY_VIEWS, "model.width=4"],
    "sweep": ["lesson.batch=1", "lesson.pool=1"],
    "sweep-pairs": ["lesson.shelf=1", 'lesson.turns=["small pair"]'],
    "sweep2": ["lesson.batch=1", "lesson.shelf=1", 'lesson.turns=["cell"]'],
    "sweep-tune": [*TOY_VIEWS, "lesson.patch=32"],
}
NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NO_GPU)])
@pytest.mark.parametrize("name", recipe_names())
def test_every_recipe_takes_real_steps(name, device):
    trainer = Trainer(load_recipe(name, TOY.get(name) or TOY[name.split("-")[0]]), ProcessGroup(torch.device(device)))
    before = {key: weight.clone() for key, weight in trainer.trained.items()}
    assert all(math.isfinite(trainer.step(step, 1e-3)) for step in range(2 if device == "cpu" else 4))
    assert sum(not torch.equal(weight, before[key]) for key, weight in trainer.trained.items()) >= 5


@pytest.mark.parametrize(("name", "epochs"), [("qeg-synthetic", 25), ("qeg-real", 25), ("multirep-real", 15)])
def test_the_papers_rate_halves_at_the_papers_epochs(name, epochs):
    recipe = load_recipe(name)
    halving = recipe.steps * epochs // 80
    rates = [recipe.optimiser.rate_at(step, recipe.steps) for step in (0, halving - 1, halving, 2 * halving)]
    assert rates == [2e-4, 2e-4, 1e-4, 5e-5]


def test_the_rate_warms_up_holds_and_falls():
    schedule = Optimiser(rate=1, warmup=0.2, decay=0.4)
    assert [schedule.rate_at(step, 10) for step in range(10)] == [0.5, 1, 1, 1, 1, 1, 1, 0.75, 0.5, 0.25]


def test_the_rate_follows_the_clock_where_that_is_ahead_of_the_steps():
    schedule = Optimiser(rate=1, warmup=0.1, decay=0.5)
    assert schedule.rate_at(200, 10**6, time_share=0.75) == schedule.rate_at(750_000, 10**6, time_share=0.2) == 0.5
    assert schedule.rate_at(9, 10**6, time_share=0.2) == 0.1  # a slow start does not skip the warm-up


def test_a_recipe_builds_on_its_base_wherever_it_is_read_from(tmp_path):
    (tmp_path / "wide.toml").write_text('base = "qeg-real"\nmodel.width = 48', "utf-8-sig")
    (tmp_path / "mine.toml").write_text('base = "wide.toml"\nsteps = 5')
    recipe = load_recipe(str(tmp_path / "mine.toml"), ["lesson.batch=2"])
    assert (recipe.name, recipe.steps, recipe.model) == ("mine", 5, {"architecture": "qeg", "width": 48})
    assert (recipe.lesson["batch"], recipe.lesson["patch"]) == (2, 64)


def test_a_circle_of_bases_is_refused(tmp_path):
    (tmp_path / "mine.toml").write_text('base = "mine.toml"')
    with pytest.raises(LfsrError, match="its own base"):
        load_recipe(str(tmp_path / "mine.toml"))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("steps=0", "steps"),
        ("steps=1e3", "steps"),
        ("stepz=3", "stepz"),
        ("minutes=-1", "minutes"),
        ("steps", "not TOML"),
        ("optimiser.rate=-1", "rate"),
        ('optimiser.rate="high"', "malformed"),
        ("optimiser.warmup=500", "warmup"),
        ("optimiser.betas=[0.9]", "betas"),
        ("model=3", "malformed"),
        ('model.architecture="vgg"', "sweep, qeg"),
        ("model.depth=3", "depth"),
        ("model.width=-4", "wide"),
        ("lesson.patch=30", "multiple of 4"),
        ("lesson.targets=46", "45"),
        ("lesson.batch=2.5", "whole"),
        ('lesson.frozen=["head"]', "head"),
        ("lesson.reach=-1", "positive"),
        ('precision="float8"', "bfloat16"),
    ],
)
def test_a_wrong_recipe_is_refused_before_anything_is_written(lfsr, tmp_path, change, cause):
    assert cause in lfsr("train", "multirep-quick", tmp_path / "run", "--set=model.width=4", "--set", change).error()
    assert not (tmp_path / "run").exists()
