"""A run's folder: the state from which it resumes, and a checkpoint that says how it came about."""

import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import Any

import torch

from lfsr_cli.errors import LfsrError
from lfsr_cli.models.checkpoint import Checkpoint
from lfsr_cli.models.interface import Provenance
from lfsr_cli.models.names import checkpoint_path
from lfsr_cli.models.state_dicts import read_weights
from lfsr_cli.training.state import STATE, Metadata, State
from lfsr_cli.training.trainer import Trainer
from lfsr_cli.training.validation import Validation

CHECKPOINT = "model.safetensors"
LOG = "log.csv"
CURVES = "curves.png"
FREE_KEYS = "name", "steps", "minutes", "capture", "validation"  # of the recipe: a resumed run may change them


def stored_recipe(folder: Path) -> dict[str, Any]:
    """The record of the recipe with which the run in that folder was last saved, if any."""
    whole = (folder / STATE).exists() and (folder / CHECKPOINT).exists()
    return Checkpoint.read(folder / CHECKPOINT).provenance.recipe if whole else {}


class Run:
    def __init__(self, trainer: Trainer, folder: Path) -> None:
        self.trainer, self.folder = trainer, folder
        self.step = 0
        self.earlier: list[dict[str, Any]] = []  # the provenance of the runs whose weights this one starts from
        self.scores: dict[str, float] = {}  # of this very step's weights, or none
        self.seconds = self.cpu_seconds = self.rate = 0.0
        group = trainer.group
        self.machine = {"device": group.device.type, "threads": torch.get_num_threads(), "processes": group.size}
        self._clocks = time.monotonic(), time.process_time()

    @property
    def finished(self) -> bool:
        return self.trainer.recipe.progress(self.step, self.seconds) >= 1

    def advance(self, until: int, stop: Callable[[], bool]) -> tuple[float, bool]:
        """Take the steps up to `until`, and only then wait for the device. Gives their mean loss, and whether to stop.

        All the time since the call before counts as training. Processes agree on it, since it sets their rate.
        """
        recipe, losses = self.trainer.recipe, []
        for step in range(self.step, min(until, recipe.steps)):
            self.rate = recipe.optimiser.rate_at(step, recipe.steps, recipe.time_share(self.seconds))
            losses.append(self.trainer.step(step, self.rate))
        self.step, self.scores = self.step + len(losses), {}
        self.trainer.check_finite(self.step)
        (wall, cpu), self._clocks = self._clocks, (time.monotonic(), time.process_time())
        own = torch.stack(losses).mean().item(), self._clocks[0] - wall, stop()
        loss, seconds, stop_share = self.trainer.group.mean(*own)
        self.seconds += seconds
        self.cpu_seconds += self._clocks[1] - cpu
        return loss, stop_share > 0 or self.finished

    def score(self, validation: Validation) -> float:
        """The mean validation PSNR."""
        with self.trainer.finished_model():
            self.scores = validation.score(self.trainer.model)
        return fmean(self.scores.values())

    def start(self) -> str | None:
        """Take the recipe's starting weights, if it has any, and say so."""
        if taken := [name for name in (CHECKPOINT, LOG, CURVES) if (self.folder / name).exists()]:
            raise LfsrError(f"{self.folder} holds {taken[0]} but no {STATE} to resume from. Choose another folder.")
        start = self.trainer.recipe.start_from
        return self._start_from(checkpoint_path(start)) if start else None

    def _identity(self) -> dict[str, Any]:
        """What a resumed run must share with the stored one."""
        recipe = {key: value for key, value in self.trainer.recipe.record().items() if key not in FREE_KEYS}
        return recipe | {"data": self.trainer.lesson.data}

    def resume(self, state: State) -> str:
        tensors, stored = state.tensors, state.metadata
        if changed := [key for key, value in self._identity().items() if stored.identity.get(key) != value]:
            raise LfsrError(
                f"{self.folder} holds a run with a different {' and '.join(changed)}. "
                "Repeat its command to resume it, or choose another folder."
            )
        if stored.step > self.trainer.recipe.steps:
            raise LfsrError(f"{self.folder} has taken {stored.step} steps already. Ask for at least as many.")
        shapes = {key.removeprefix("weights/"): t.shape for key, t in tensors.items() if key.startswith("weights/")}
        if shapes != {name: weight.shape for name, weight in self.trainer.weights.items()}:
            raise LfsrError(
                f"the network has changed since {self.folder} was saved. "
                f"Choose another folder, with --start-from {self.folder / CHECKPOINT} to keep what fits."
            )
        self.trainer.restore(tensors)
        self.trainer.scaler.load_state_dict(stored.scaler or self.trainer.scaler.state_dict())
        self.step, self.earlier, self.scores = stored.step, stored.earlier, stored.scores
        self.seconds, self.cpu_seconds = stored.wall_seconds, stored.cpu_seconds
        if self.finished:
            self.machine |= stored.machine
        return f"Resuming from step {self.step}."

    def _start_from(self, path: Path) -> str:
        start, own = read_weights(path), self.trainer.model.state_dict()
        fitting = {name: t for name, t in start.tensors.items() if name in own and own[name].shape == t.shape}
        if not fitting:
            raise LfsrError(f"no tensor of {path} fits this model. Start from a checkpoint of the same architecture.")
        self.trainer.model.load_state_dict(fitting, strict=False)
        stage = asdict(start.provenance)
        self.earlier = [*stage["training"].pop("earlier", []), stage]
        rest = {"Fresh": own.keys() - fitting, "Unused": start.tensors.keys() - fitting}
        details = "".join(f" {label}: {', '.join(sorted(names))}." for label, names in rest.items() if names)
        return f"Starting from {len(fitting)} tensors of {path}.{details}"

    def save(self) -> None:
        trainer, recipe = self.trainer, self.trainer.recipe
        wall, cpu = round(self.seconds, 1), round(self.cpu_seconds, 1)
        scaler, settings = trainer.scaler.state_dict(), trainer.model.settings
        metadata = Metadata(
            self._identity(), self.step, self.earlier, self.scores, wall, cpu, scaler, settings, self.machine
        )
        State(self.folder / STATE, trainer.state(), metadata).write()

        training = {
            "wall_seconds": wall,
            "cpu_seconds": cpu,
            "steps": self.step,
            **self.machine,
            "earlier": self.earlier,
        }
        data = [name for stage in self.earlier for name in stage["data"]] + trainer.lesson.data
        trainer.model.provenance = Provenance(recipe.record(), list(dict.fromkeys(data)), training, self.scores)
        with trainer.finished_model():
            Checkpoint.of(trainer.model, recipe.model["architecture"]).write(self.folder / CHECKPOINT)
