"""A model together with the choices of how to run it."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from math import isqrt
from pathlib import Path
from typing import Any

import torch

from lfsr_cli.errors import LfsrError, UsageError
from lfsr_cli.lightfield import Grid, Size, as_task, as_text
from lfsr_cli.models.grid_network import GridNetwork
from lfsr_cli.models.interface import Model
from lfsr_cli.models.plain import PlainNetwork, class_name, precision_for
from lfsr_cli.models.precision import compute_type
from lfsr_cli.models.provenance import notice
from lfsr_cli.models.registry import load_model
from lfsr_cli.ops.memory import gpu_memory
from lfsr_cli.progress import Note, ignore
from lfsr_cli.synthesis.device import memory_error, pick_device
from lfsr_cli.synthesis.published import PublishedTiling

CHROMA_WAYS = ("warped", "bicubic")
CPU_TILE = 512
GPU_BYTES = 2048  # of all its memory, for each pixel of each target in a call; rendering needs well under half of that
MOST_GPU_PIXELS = 2**25  # more launches nothing worth saving, and outgrows 32-bit indices
MOST_GPU_BATCH = 64  # so that the first views of a large grid are encoded while the next are made
SMALLEST_TILE = 128


def has_qualities(model: Model) -> bool:
    return "quality" in model.settings


@dataclass(frozen=True)
class Engine:
    """Load one to share it among scenes."""

    model: Model
    name: str
    device: torch.device
    precision: str
    chroma: str
    tile: int  # the largest side of a window, without its halo
    batch: int  # the most targets in one call
    stage: Callable[[str], AbstractContextManager[Any]] = nullcontext  # surrounds match, render and colour
    pixels: int = 0  # of all the targets in one call, where that allows more of them than the model's own batch
    note: Note = ignore

    @classmethod
    def load(
        cls,
        model: str | Path | Model = "sweep",
        *,
        quality: str | None = None,
        device: str | torch.device = "auto",
        precision: str = "auto",
        chroma: str | None = None,
        published_recipe: bool = False,
        note: Note = ignore,
    ) -> "Engine":
        """`model` is whatever `--model` takes, or a `Model`, which is moved to the device and set to evaluate."""
        device = pick_device(device, note)
        if isinstance(model, torch.nn.Module) and not isinstance(model, Model):
            raise UsageError("a plain nn.Module needs its tensor layout. Give lfsr.PlainNetwork(module, layout).")
        name = class_name(model).lower() if isinstance(model, Model) else str(model)
        if not isinstance(model, Model):
            model = load_model(name)
            if quality and has_qualities(model):
                model = load_model(name, quality=quality)
        if quality and model.settings.get("quality") != quality:
            raise LfsrError(f"{name} has one quality only. Leave out --quality, or use --model sweep.")
        if isinstance(model, PlainNetwork):
            model.check_layout(device)
        if published_recipe:
            if precision not in ("auto", "float32") or chroma == "warped":
                raise LfsrError("the published recipe is float32 with bicubic chroma. Drop --precision and --chroma.")
            model, precision = PublishedTiling(model), "float32"
        chroma = chroma or ("warped" if model.has_geometry else "bicubic")
        if chroma not in CHROMA_WAYS:
            raise LfsrError(f"there is no chroma way '{chroma}'. Choose {' or '.join(CHROMA_WAYS)}.")
        if chroma == "warped" and not model.has_geometry:
            raise LfsrError(f"{name} finds no flows for chroma to follow. Use --chroma bicubic, or --model sweep.")
        if precision == "auto" and not list(model.parameters()):  # a baseline has no convolution to speed up
            precision = "float32"
        precision = str(compute_type(device, precision_for(model, precision))).removeprefix("torch.")
        with memory_error(name, "Close other programs"):
            model = model.to(device).eval()
        engine = cls(model, name, device, precision, chroma, model.tile or CPU_TILE, model.batch, note=note)
        return engine if device.type == "cpu" else engine.sized_for(gpu_memory(device))

    def sized_for(self, memory: int) -> "Engine":
        """For a GPU with that many bytes. It is fastest with the fewest launches, so with the most pixels in each."""
        pixels, batch = min(memory // GPU_BYTES, MOST_GPU_PIXELS), self.model.batch
        tile = self.model.tile or max(CPU_TILE, isqrt(pixels // batch))
        return replace(self, tile=tile, batch=max(batch, MOST_GPU_BATCH), pixels=pixels)

    @property
    def network(self) -> Model:
        """The model as it was loaded, without the published tiling."""
        return self.model.model if isinstance(self.model, PublishedTiling) else self.model

    @property
    def settings(self) -> dict[str, Any]:
        """What, besides the model's name, decides the picture."""
        quality, published = self.network.settings.get("quality"), self.network is not self.model
        return {"quality": quality, "chroma": self.chroma, "precision": self.precision, "published_recipe": published}

    @property
    def notice(self) -> str | None:
        """The one line that a briefly trained model owes its user."""
        return notice(self.network)

    def check_extrapolates(self) -> None:
        if not self.network.extrapolates:
            remedy = "Use --model sweep or flow" + ", or train it with --margin" * (self.model.grid is not None)
            raise LfsrError(f"{self.name} cannot make views outside its inputs. {remedy}.")

    def check_fills(self, inputs: Grid, views: Grid, margin: int = 0) -> None:
        """Refuse a grid that the model cannot make. A fixed-grid network serves the one margin that it learnt."""
        if margin:
            self.check_extrapolates()
        if (fixed := self.model.grid) is None:
            return
        own = self.network.task.margin if isinstance(self.network, GridNetwork) else 0
        rows, columns = (side + (given - 2) * (side - 2 * own - 1) for given, side in zip(inputs, fixed, strict=True))
        if (views, margin) != ((rows, columns), own) or 1 in inputs:
            hint = "" if 1 in views else f", or --views {rows}x{columns}" + f" --margin {own}" * bool(own)
            raise LfsrError(
                f"{self.name} only fills 2×2 views to {as_task(fixed, own)}, so it cannot turn "
                f"{as_text(inputs)} into {as_task(views, margin)}. Use --model sweep{hint}."
            )

    def batch_for(self, size: Size) -> int:
        """Finished views wait whole for their batch, so large ones come as few at a time as the model allows."""
        return min(self.batch, max(self.model.batch, self.pixels // (size[0] * size[1])))

    def with_less_memory(self, size: Size) -> "Engine | None":
        """With half the work in a call on views of that size, or None where nothing is left to halve.

        Batches shrink first, which costs only launches; then tiles, which costs their halos; and last the model's own
        batch, whose targets share their work.
        """
        batch, tile = self.batch_for(size), min(self.tile, max(size))
        if batch > self.model.batch:
            return replace(self, batch=max(self.model.batch, batch // 2))
        if tile > SMALLEST_TILE:
            return replace(self, tile=max(SMALLEST_TILE, tile // 2))
        return replace(self, batch=batch // 2) if batch > 1 else None

    def after_overflow(self, scene: str) -> "Engine":
        """The engine with which to try again, now that this one's numbers are not finite."""
        if self.precision == "float32":
            raise LfsrError(f"{self.name} gave NaN or infinite values for {scene}. Use another model.")
        self.note(f"{self.name} overflows {self.precision} on {scene}, so it runs in float32.")
        return replace(self, precision="float32")
