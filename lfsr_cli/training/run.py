"""A run's folder: the state from which it resumes, and a checkpoint that says how it came about."""

import time
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import Any

import torch

from lfsr_cli.errors import LfsrError
from lfsr_cli.models.checkpoint import Checkpoint
from lfsr_cli.models.interface import Provenance
from lfsr_cli.models.names import checkpoint_path
from lfsr_cli.training.learner import Learner
from lfsr_cli.training.state import STATE, Metadata, State
from lfsr_cli.training.validation import Validation

CHECKPOINT = "model.safetensors"
LOG = "log.csv"
CURVES = "curves.png"


class Run:
    def __init__(self, learner: Learner, folder: Path) -> None:
        self.learner, self.folder = learner, folder
        self.step = 0
        self.earlier: list[dict[str, Any]] = []  # the provenance of the runs whose weights this one starts from
        self.scores: dict[str, float] = {}  # of this very step's weights, or none
        self.seconds = self.cpu_seconds = 0.0
        self._clocks = time.monotonic(), time.process_time()

    def advance(self) -> float:
        """Take the next step and give its loss. All the time since the step before counts as training."""
        loss = self.learner.step(self.step)
        self.step, self.scores = self.step + 1, {}
        (wall, cpu), self._clocks = self._clocks, (time.monotonic(), time.process_time())
        self.seconds += self._clocks[0] - wall
        self.cpu_seconds += self._clocks[1] - cpu
        return loss

    def score(self, validation: Validation) -> float:
        """The mean validation PSNR."""
        with self.learner.finished_model():
            self.scores = validation.score(self.learner.model)
        return fmean(self.scores.values())

    def start(self) -> str | None:
        """Take the recipe's starting weights, if it has any, and say so."""
        if taken := [name for name in (CHECKPOINT, LOG, CURVES) if (self.folder / name).exists()]:
            raise LfsrError(f"{self.folder} holds {taken[0]} but no {STATE} to resume from. Choose another folder.")
        start = self.learner.recipe.start_from
        return self._start_from(checkpoint_path(start)) if start else None

    def _identity(self) -> dict[str, Any]:
        """What a resumed run must share with the stored one. Its length and its recipe's name may change."""
        recipe = {key: value for key, value in self.learner.recipe.record().items() if key not in ("name", "steps")}
        return recipe | {"data": self.learner.lesson.data}

    def resume(self, state: State) -> str:
        tensors, stored = state.tensors, state.metadata
        if changed := [key for key, value in self._identity().items() if stored.identity.get(key) != value]:
            raise LfsrError(
                f"{self.folder} holds a run with a different {' and '.join(changed)}. "
                "Repeat its command to resume it, or choose another folder."
            )
        if stored.step > self.learner.recipe.steps:
            raise LfsrError(f"{self.folder} has taken {stored.step} steps already. Ask for at least as many.")
        shapes = {key.removeprefix("weights/"): t.shape for key, t in tensors.items() if key.startswith("weights/")}
        if shapes != {name: weight.shape for name, weight in self.learner.weights.items()}:
            raise LfsrError(
                f"the network has changed since {self.folder} was saved. "
                f"Choose another folder, with --start-from {self.folder / CHECKPOINT} to keep what fits."
            )
        self.learner.restore(tensors)
        self.learner.scaler.load_state_dict(stored.scaler or self.learner.scaler.state_dict())
        self.step, self.earlier, self.scores = stored.step, stored.earlier, stored.scores
        self.seconds, self.cpu_seconds = stored.wall_seconds, stored.cpu_seconds
        return f"Resuming from step {self.step}."

    def _start_from(self, path: Path) -> str:
        start, own = Checkpoint.read(path), self.learner.model.state_dict()
        fitting = {name: t for name, t in start.tensors.items() if name in own and own[name].shape == t.shape}
        if not fitting:
            raise LfsrError(f"no tensor of {path} fits this model. Start from a checkpoint of the same architecture.")
        self.learner.model.load_state_dict(fitting, strict=False)
        stage = asdict(start.provenance)
        self.earlier = [*stage["training"].pop("earlier", []), stage]
        rest = {"Fresh": own.keys() - fitting, "Unused": start.tensors.keys() - fitting}
        details = "".join(f" {label}: {', '.join(sorted(names))}." for label, names in rest.items() if names)
        return f"Starting from {len(fitting)} tensors of {path}.{details}"

    def save(self) -> None:
        learner, recipe = self.learner, self.learner.recipe
        wall, cpu = round(self.seconds, 1), round(self.cpu_seconds, 1)
        scaler, settings = learner.scaler.state_dict(), learner.model.settings
        metadata = Metadata(self._identity(), self.step, self.earlier, self.scores, wall, cpu, scaler, settings)
        State(self.folder / STATE, learner.state(), metadata).write()

        training = {
            "wall_seconds": wall,
            "cpu_seconds": cpu,
            "steps": self.step,
            "device": learner.team.device.type,
            "threads": torch.get_num_threads(),
            "processes": learner.team.size,
            "earlier": self.earlier,
        }
        data = [name for stage in self.earlier for name in stage["data"]] + learner.lesson.data
        learner.model.provenance = Provenance(recipe.record(), list(dict.fromkeys(data)), training, self.scores)
        with learner.finished_model():
            Checkpoint.of(learner.model, recipe.model["architecture"]).write(self.folder / CHECKPOINT)
