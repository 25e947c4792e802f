"""Recipes: TOML files that say what is trained, on what, and how fast."""

import json
import tomllib
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lfsr_cli.errors import LfsrError
from lfsr_cli.models.names import FACTORY, FIXED_GRID

if TYPE_CHECKING:
    from lfsr_cli.lightfield import GridLike

RECIPES = Path(__file__).with_name("recipes")
Table = dict[str, Any]
LEAST_WARMUP_STEPS = 100  # a GPU's first steps are so slow that the clock alone could pass the warm-up in a few


@dataclass(frozen=True)
class Optimiser:
    """The optimiser and its schedule. `warmup`, `decay` and `halve_every` are shares of the run."""

    rate: float = 1e-3
    betas: tuple[float, float] = (0.9, 0.999)
    weight_decay: float = 0.0
    clip: float = 0.0  # the largest norm of the gradient; 0 for no limit
    warmup: float = 0.0
    decay: float = 0.0
    halve_every: float = 0.0
    average: float = 0.0  # the decay of the running average of the weights that the checkpoint holds
    muon: bool = False  # update kernels with Muon, which learns in fewer steps; biases stay with AdamW

    def __post_init__(self) -> None:
        _require(self.rate > 0 and min(self.clip, self.weight_decay) >= 0, "rate, clip and weight_decay are positive")
        shares = self.warmup, self.decay, self.halve_every
        _require(all(0 <= share <= 1 for share in shares), "warmup, decay and halve_every lie from 0 to 1")
        memories = *self.betas, self.average
        _require(
            len(memories) == 3 and all(0 <= m < 1 for m in memories), "average and two betas lie from 0 to below 1"
        )

    def rate_at(self, step: int, steps: int, time_share: float = 0.0) -> float:
        """The schedule follows the steps or the share of the run's time that has gone, whichever is further on."""
        rate, place = self.rate, max(step, time_share * steps)
        if self.warmup:
            rate *= min(
                1.0, (place + 1) / (self.warmup * steps), (step + 1) / min(self.warmup * steps, LEAST_WARMUP_STEPS)
            )
        if self.decay:
            rate *= min(1.0, (steps - place) / (self.decay * steps))
        if self.halve_every:
            rate *= 0.5 ** (place // (self.halve_every * steps))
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
    minutes: float = 0.0  # the run ends then, unless its steps end it sooner; 0 for no limit
    capture: bool = True  # replay the steps of a static lesson as CUDA graphs
    validation: float = 0.02  # the share of the time for scoring the model as it trains

    def __post_init__(self) -> None:
        _require(isinstance(self.steps, int) and self.steps > 0, "steps is a positive whole number")
        _require(isinstance(self.seed, int) and self.seed >= 0, "seed is a whole number from 0")
        _require(isinstance(dict(self.model).get("architecture"), str), "[model] has an architecture")
        _require(isinstance(dict(self.lesson).get("name"), str), "[lesson] has a name")
        _require(isinstance(self.start_from, str | None), "start_from is a path in quotes")
        _require(self.minutes >= 0 and 0 <= self.validation < 1, "minutes is positive, and validation lies from 0 to 1")
        _require(isinstance(self.capture, bool), "capture is true or false")

    def time_share(self, seconds: float) -> float:
        return seconds / (60 * self.minutes) if self.minutes else 0.0

    def progress(self, step: int, seconds: float) -> float:
        """The share of the run that is done."""
        return min(1.0, max(step / self.steps, self.time_share(seconds)))

    def record(self) -> Table:
        """The recipe as a checkpoint stores it. Checkpoints travel, so it names no folder of this machine."""
        record = asdict(self) | {"start_from": self.start_from and Path(self.start_from).name}
        return json.loads(json.dumps(record, default=str))


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.toml"))


def load_recipe(
    name: str, changes: Iterable[str] = (), architecture: str | None = None, stored: Callable[[], Table] = dict
) -> Recipe:
    """A shipped recipe or a TOML file, perhaps for another architecture, after changes such as "lesson.batch=8".

    The `stored` record of a run stands in for its recipe where that is gone, so that the run still resumes.
    """
    table = {} if name in recipe_names() or Path(name).is_file() else dict(stored())
    if table.pop("name", None) != Path(name).stem:
        table = _read(name) | ({"model": {"architecture": architecture}} if architecture else {})
    for change in changes:
        table = _merged(table, _parse(change, f"--set {change}"))
    try:
        optimiser = Optimiser(**table.pop("optimiser", {}))
        return Recipe(name=Path(name).stem, optimiser=optimiser, **table)
    except (TypeError, ValueError) as error:
        raise LfsrError(f"the recipe {name} is malformed ({error}). See docs/training.md for its keys.") from error


def for_task(recipe: Recipe, views: "GridLike | None", margin: int | None) -> Recipe:
    """With --views and --margin. A fixed-grid network is built for them, so that its checkpoint records them."""
    from lfsr_cli.lightfield import as_flag, to_grid  # `lfsr --help` lists the recipes, and must not wait for numpy

    task = {"views": views and as_flag(to_grid(views)), "margin": margin}
    task = {key: value for key, value in task.items() if value is not None}
    architecture = recipe.model["architecture"]
    if architecture in FIXED_GRID:
        return replace(recipe, model=recipe.model | task)
    if (custom := FACTORY.fullmatch(architecture)) and custom["packing"]:
        added = [pair for key, value in task.items() if (pair := f",{key}={value}") not in custom["packing"]]
        named = architecture[: custom.end("packing")] + "".join(added) + architecture[custom.end("packing") :]
        return replace(recipe, model=recipe.model | {"architecture": named})
    return replace(recipe, lesson=recipe.lesson | task)


def _require(holds: bool, rule: str) -> None:
    if not holds:
        raise ValueError(f"it must hold that {rule}")


def _read(name: str, heirs: tuple[Path, ...] = ()) -> Table:
    """The file's keys over those of its `base`, which is a name, or a path from the file's folder."""
    path = RECIPES / f"{name}.toml" if name in recipe_names() else (heirs[-1].parent if heirs else Path()) / name
    if path.resolve() in heirs:
        raise LfsrError(f"{path} is its own base. Break the circle.")
    if not path.is_file():
        raise LfsrError(f"there is no recipe or file called {name}. Choose {', '.join(recipe_names())}.")
    table = _parse(path.read_text("utf-8-sig", errors="replace"), str(path))
    return _merged(_read(str(table.pop("base")), (*heirs, path.resolve())), table) if "base" in table else table


def _parse(text: str, source: str) -> Table:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise LfsrError(f"{source} is not TOML ({error}). Write key = value, with text in quotes.") from error


def _merged(base: Table, changes: Table) -> Table:
    both = {key for key in changes if isinstance(base.get(key), dict) and isinstance(changes[key], dict)}
    return base | changes | {key: base[key] | changes[key] for key in both}
