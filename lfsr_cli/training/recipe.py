"""Recipes: TOML files that say what is trained, on what, and how fast."""

import tomllib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from lfsr_cli.errors import LfsrError

RECIPES = Path(__file__).with_name("recipes")
Table = dict[str, Any]


@dataclass(frozen=True)
class Optimiser:
    """AdamW and its schedule. `warmup`, `decay` and `halve_every` are shares of the run."""

    rate: float = 1e-3
    betas: tuple[float, float] = (0.9, 0.999)
    weight_decay: float = 0.0
    clip: float = 0.0  # the largest norm of the gradient; 0 for no limit
    warmup: float = 0.0
    decay: float = 0.0
    halve_every: float = 0.0
    average: float = 0.0  # the decay of the running average of the weights that the checkpoint holds
    muon: bool = False  # update kernels with Muon, which learns in fewer steps; biases stay with AdamW

    def rate_at(self, step: int, steps: int) -> float:
        rate = self.rate
        if self.warmup:
            rate *= min(1.0, (step + 1) / (self.warmup * steps))
        if self.decay:
            rate *= min(1.0, (steps - step) / (self.decay * steps))
        if self.halve_every:
            rate *= 0.5 ** (step // (self.halve_every * steps))
        return rate


@dataclass(frozen=True)
class Recipe:
    name: str
    steps: int
    model: Table  # "architecture", and the constructor's settings
    lesson: Table  # "name", and the constructor's settings
    optimiser: Optimiser = field(default_factory=Optimiser)
    seed: int = 0
    precision: str = "auto"
    start_from: str | None = None

    def record(self) -> Table:
        """The recipe as a checkpoint stores it. Checkpoints travel, so it names no folder of this machine."""
        record = asdict(self) | {"start_from": self.start_from and Path(self.start_from).name}
        record["optimiser"]["betas"] = list(self.optimiser.betas)
        return record


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.toml"))


def load_recipe(name: str, changes: Iterable[str] = ()) -> Recipe:
    """A shipped recipe or a TOML file, after changes such as "lesson.batch=8"."""
    table = _read(name)
    for change in changes:
        table = _merged(table, _parse(change, f"--set {change}"))
    try:
        optimiser = Optimiser(**table.pop("optimiser", {}))
        return Recipe(name=Path(name).stem, optimiser=optimiser, **table)
    except TypeError as error:
        raise LfsrError(f"the recipe {name} is malformed ({error}). See docs/training.md for its keys.") from error


def _read(name: str) -> Table:
    path = RECIPES / f"{name}.toml" if name in recipe_names() else Path(name)
    if not path.is_file():
        raise LfsrError(f"there is no recipe or file called {name}. Choose {', '.join(recipe_names())}.")
    table = _parse(path.read_text("utf-8-sig", errors="replace"), str(path))
    return _merged(_read(table.pop("base")), table) if "base" in table else table


def _parse(text: str, source: str) -> Table:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise LfsrError(f"{source} is not TOML ({error}). Write key = value, with text in quotes.") from error


def _merged(base: Table, changes: Table) -> Table:
    both = {key for key in changes if isinstance(base.get(key), dict) and isinstance(changes[key], dict)}
    return base | changes | {key: base[key] | changes[key] for key in both}
