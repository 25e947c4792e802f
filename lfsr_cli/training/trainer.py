"""A model, its lesson and its optimiser: everything that a step changes and a resumed run needs back."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from math import inf
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from lfsr_cli.errors import LfsrError
from lfsr_cli.models.grid_network import GridNetwork
from lfsr_cli.models.interface import Model
from lfsr_cli.models.plain import precision_for
from lfsr_cli.models.precision import autocast, compute_type, without_tf32
from lfsr_cli.models.registry import build_model, build_stored_model, construct
from lfsr_cli.models.task import Task
from lfsr_cli.synthesis.device import to_device
from lfsr_cli.training.cuda_graphs import GraphedStep
from lfsr_cli.training.lesson import Lesson
from lfsr_cli.training.muon import Muon
from lfsr_cli.training.process_group import ProcessGroup
from lfsr_cli.training.recipe import Recipe, Table
from lfsr_cli.training.state import State
from lfsr_cli.training.views import Views

LESSONS = {
    "matching": "lfsr_cli.training.sweep_matching:Matching",
    "refining": "lfsr_cli.training.sweep_refining:Refining",
    "rendering": "lfsr_cli.training.sweep_rendering:Rendering",
    "sweeping": "lfsr_cli.training.sweep2:Sweeping",
    "views": "lfsr_cli.training.views:Views",
    "growing": "lfsr_cli.training.qeg_growing:Growing",
}
MOST_FAILED_STEPS = 25  # in a row; float16 needs up to 16 to find its loss scale


def initial_model(recipe: Recipe, state: State | None) -> Model:
    if state is None or state.metadata.identity.get("model") != recipe.record()["model"]:
        return build_model(**recipe.model)
    settings = state.metadata.settings | recipe.model
    return build_stored_model(settings.pop("architecture"), settings, state.tensors, state.path)


class Trainer:
    def __init__(
        self, recipe: Recipe, group: ProcessGroup, folders: Sequence[Path] = (), state: State | None = None
    ) -> None:
        """With the `state` of an earlier run, the model is built as that run's was."""
        self.recipe, self.group = recipe, group
        torch.manual_seed(recipe.seed)
        self.model = initial_model(recipe, state).to(group.device)
        if not list(self.model.parameters()):
            raise LfsrError(f"{recipe.model['architecture']} has no weights to train. Choose another architecture.")
        if folders and recipe.lesson["name"] in ("matching", "refining", "rendering"):
            raise LfsrError(f"{recipe.name} learns from generated scenes alone. For --data, use the recipe sweep-tune.")
        settings: Table = (
            recipe.lesson | {"seed": recipe.seed, "rank": group.rank} | ({"folders": folders} if folders else {})
        )
        self.lesson: Lesson = construct(settings.pop("name"), LESSONS, self.model, **settings).to(group.device)

        self.task = next(
            (each.task for each in (self.model, self.lesson) if isinstance(each, GridNetwork | Views)), Task()
        )

        whole = nn.ModuleDict({"model": self.model, "lesson": self.lesson})
        self.weights: dict[str, Tensor] = dict(whole.named_parameters()) | dict(whole.named_buffers())
        taught = {id(parameter) for parameter in self.lesson.parameters() if parameter.requires_grad}
        self.trained = {name: weight for name, weight in self.weights.items() if id(weight) in taught}
        if not self.trained:
            raise LfsrError(f"the lesson {recipe.lesson['name']} trains nothing. Keep the model as an attribute of it.")

        # What changes from step to step lies on the device, where a CUDA graph finds it and the host need not wait.
        self.rate, self.loss, self.failed_steps = (torch.zeros((), device=group.device) for _ in range(3))
        graphed = recipe.capture and self.lesson.static and group.device.type == "cuda" and group.size == 1
        self.learn_from: Callable[..., None] = GraphedStep(self._learn_from) if graphed else self._learn_from
        self.precision = precision_for(self.model, recipe.precision)
        dtype = compute_type(group.device, self.precision)
        self.optimiser_of = self._optimisers(dtype, graphed)
        self.optimisers = list(dict.fromkeys(self.optimiser_of.values()))
        self.scaler = torch.amp.GradScaler(group.device.type, enabled=dtype == torch.float16)
        self.average: dict[str, Tensor] = {}
        self.loss_of: nn.Module = self.lesson
        if group.size > 1:
            self.loss_of = DistributedDataParallel(self.lesson, find_unused_parameters=True)

    def _optimisers(self, dtype: torch.dtype, graphed: bool) -> dict[str, torch.optim.Optimizer]:
        """The optimiser of each trained weight, by name."""
        options = self.recipe.optimiser
        kernels = {name: weight for name, weight in self.trained.items() if options.muon and weight.ndim > 1}
        rest = {name: weight for name, weight in self.trained.items() if name not in kernels}
        optimisers: dict[str, torch.optim.Optimizer] = {}
        if kernels:
            products = dtype if dtype == torch.bfloat16 else torch.float32
            optimisers |= dict.fromkeys(kernels, Muon(kernels.values(), self.rate, options.weight_decay, products))
        if rest:
            settings = {"params": list(rest.values()), "lr": self.rate, "weight_decay": options.weight_decay}
            adam = torch.optim.AdamW([settings], betas=options.betas, fused=True, capturable=graphed)
            optimisers |= dict.fromkeys(rest, adam)
        return optimisers

    def step(self, step: int, rate: float) -> Tensor:
        """Learn from that step's examples, and give their loss. The device may still be at work on it."""
        torch.manual_seed(int(np.random.SeedSequence([self.recipe.seed, step, self.group.rank]).generate_state(1)[0]))
        batch = [to_device(tensor, self.group.device) for tensor in self.lesson.batch(step)]
        self.rate.fill_(rate)
        self.learn_from(*batch)
        self._update_average(step)
        return self.loss.clone()

    def _learn_from(self, *batch: Tensor) -> None:
        # A cached cast of a weight, if made under no_grad or outside a graph, would be wrong where it is used next.
        with autocast(self.group.device, self.precision, cache=False):
            loss = self.loss_of(*batch)
        with without_tf32(compute_type(self.group.device, self.precision)):
            self.scaler.scale(loss).backward()
        for optimiser in self.optimisers:
            self.scaler.unscale_(optimiser)
        norm = nn.utils.clip_grad_norm_(self.trained.values(), self.recipe.optimiser.clip or inf)
        failed = norm.isfinite().logical_not().float()
        for optimiser in self.optimisers:
            optimiser.found_inf = failed  # type: ignore[attr-defined]
            optimiser.step()
        self.scaler.update()
        self.lesson.zero_grad()  # to None: a weight that the next batch does not use must not move
        self.loss.copy_(loss.detach())
        self.failed_steps.add_(1).mul_(failed)

    def check_finite(self, step: int) -> None:
        """This waits for the device."""
        if self.failed_steps.item() >= MOST_FAILED_STEPS:
            raise LfsrError(f"training diverged by step {step}. Lower optimiser.rate, or set optimiser.clip.")

    @torch.no_grad()
    def _update_average(self, step: int) -> None:
        if not self.recipe.optimiser.average:
            return
        # A short memory at first, or the initial weights would linger.
        memory = min(self.recipe.optimiser.average, step / (step + 10))
        self.average = self.average or {name: weight.clone() for name, weight in self.trained.items()}
        torch._foreach_lerp_(list(self.average.values()), [self.trained[name] for name in self.average], 1 - memory)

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
