"""A model, its lesson and its optimiser: everything that a step changes and a resumed run needs back."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import inf
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from lfsr_cli.errors import LfsrError
from lfsr_cli.models.interface import Model
from lfsr_cli.models.precision import autocast, compute_type
from lfsr_cli.models.registry import build_model, build_stored_model, construct
from lfsr_cli.training.lesson import Lesson
from lfsr_cli.training.muon import Muon
from lfsr_cli.training.recipe import Recipe, Table
from lfsr_cli.training.state import State
from lfsr_cli.training.team import Team

LESSONS = {
    "matching": "lfsr_cli.training.sweep_matching:Matching",
    "refining": "lfsr_cli.training.sweep_refining:Refining",
    "rendering": "lfsr_cli.training.sweep_rendering:Rendering",
    "views": "lfsr_cli.training.views:Views",
    "growing": "lfsr_cli.training.qeg_growing:Growing",
}
MOST_FAILED_STEPS = 25  # in a row; float16 needs up to 16 to find its loss scale


def initial_model(recipe: Recipe, state: State | None) -> Model:
    if state is None or state.metadata.identity.get("model") != recipe.record()["model"]:
        return build_model(**recipe.model)
    settings = state.metadata.settings | recipe.model
    return build_stored_model(settings.pop("architecture"), settings, state.tensors, state.path)


class Learner:
    def __init__(self, recipe: Recipe, team: Team, folders: Sequence[Path] = (), state: State | None = None) -> None:
        """With the `state` of an earlier run, the model is built as that run's was."""
        self.recipe, self.team = recipe, team
        torch.manual_seed(recipe.seed)
        self.model = initial_model(recipe, state).to(team.device)
        if not list(self.model.parameters()):
            raise LfsrError(f"{recipe.model['architecture']} has no weights to train. Choose another architecture.")
        if folders and recipe.lesson["name"] in ("matching", "refining", "rendering"):
            raise LfsrError(f"{recipe.name} learns from generated scenes alone. For --data, use the recipe sweep-tune.")
        settings: Table = (
            recipe.lesson | {"seed": recipe.seed, "rank": team.rank} | ({"folders": folders} if folders else {})
        )
        self.lesson: Lesson = construct(settings.pop("name"), LESSONS, self.model, **settings).to(team.device)

        whole = nn.ModuleDict({"model": self.model, "lesson": self.lesson})
        self.weights: dict[str, Tensor] = dict(whole.named_parameters()) | dict(whole.named_buffers())
        taught = {id(parameter) for parameter in self.lesson.parameters() if parameter.requires_grad}
        self.trained = {name: weight for name, weight in self.weights.items() if id(weight) in taught}
        if not self.trained:
            raise LfsrError(f"the lesson {recipe.lesson['name']} trains nothing. Keep the model as an attribute of it.")

        options = recipe.optimiser
        kernels = {name: weight for name, weight in self.trained.items() if options.muon and weight.ndim > 1}
        rest = {name: weight for name, weight in self.trained.items() if name not in kernels}
        self.optimiser_of: dict[str, torch.optim.Optimizer] = {}
        if kernels:
            self.optimiser_of |= dict.fromkeys(kernels, Muon(kernels.values(), options.rate, options.weight_decay))
        if rest:
            adam = torch.optim.AdamW(rest.values(), betas=options.betas, weight_decay=options.weight_decay, fused=True)
            self.optimiser_of |= dict.fromkeys(rest, adam)
        self.optimisers = list(dict.fromkeys(self.optimiser_of.values()))
        half = compute_type(team.device, recipe.precision) == torch.float16
        self.scaler = torch.amp.GradScaler(team.device.type, enabled=half)
        self.average: dict[str, Tensor] = {}
        self.failed_steps = 0
        self.loss_of: nn.Module = self.lesson
        if team.size > 1:
            self.loss_of = DistributedDataParallel(self.lesson, find_unused_parameters=True)

    def step(self, step: int) -> float:
        """Learn from that step's examples and give their loss."""
        recipe, device = self.recipe, self.team.device
        torch.manual_seed(int(np.random.SeedSequence([recipe.seed, step, self.team.rank]).generate_state(1)[0]))
        batch = [tensor.to(device) for tensor in self.lesson.batch(step)]
        with autocast(device, recipe.precision):
            loss = self.loss_of(*batch)
        self.lesson.zero_grad()
        self.scaler.scale(loss).backward()
        for optimiser in self.optimisers:
            self.scaler.unscale_(optimiser)
        if nn.utils.clip_grad_norm_(self.trained.values(), recipe.optimiser.clip or inf, foreach=True).isfinite():
            for optimiser in self.optimisers:
                optimiser.param_groups[0]["lr"] = recipe.optimiser.rate_at(step, recipe.steps)
                self.scaler.step(optimiser)
            self._update_average(step)
            self.failed_steps = 0
        else:
            self.failed_steps += 1
        self.scaler.update()
        if self.failed_steps >= MOST_FAILED_STEPS:
            raise LfsrError(f"training diverged at step {step}. Lower optimiser.rate, or set optimiser.clip.")
        return loss.item()

    @torch.no_grad()
    def _update_average(self, step: int) -> None:
        if not self.recipe.optimiser.average:
            return
        # A short memory at first, or the initial weights would linger.
        memory = min(self.recipe.optimiser.average, step / (step + 10))
        self.average = self.average or {name: weight.clone() for name, weight in self.trained.items()}
        for name, average in self.average.items():
            average.lerp_(self.trained[name], 1 - memory)

    @contextmanager
    def finished_model(self) -> Iterator[None]:
        """Within this, the model is as it would be shipped: averaged, and in evaluation mode."""
        modes = {module: module.training for module in self.model.modules()}
        self.model.eval()
        self._swap_average()
        try:
            yield
        finally:
            self._swap_average()
            for module, training in modes.items():
                module.training = training

    def _swap_average(self) -> None:
        for name, average in self.average.items():
            self.average[name], self.trained[name].data = self.trained[name].data, average

    def state(self) -> dict[str, Tensor]:
        tensors = {f"weights/{name}": weight for name, weight in self.weights.items()}
        tensors |= {f"average/{name}": average for name, average in self.average.items()}
        for name, weight in self.trained.items():
            moments = self.optimiser_of[name].state.get(weight, {})
            tensors |= {f"{part}/{name}": value for part, value in moments.items()}
        return tensors

    @torch.no_grad()
    def restore(self, tensors: dict[str, Tensor]) -> None:
        for key, stored in tensors.items():
            part, name = key.split("/", 1)
            weight = self.weights[name]
            if part == "weights":
                weight.copy_(stored)
                continue
            # The fused optimiser walks memory in order, so its moments must be laid out as their weights are.
            value = stored.to(weight.device, copy=True) if part == "step" else torch.empty_like(weight).copy_(stored)
            if part == "average":
                self.average[name] = value
            else:
                self.optimiser_of[name].state[weight][part] = value
