"""The models that options name. torch is imported only once one is asked for."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lfsr_cli.pipeline.options import Options

if TYPE_CHECKING:
    from lfsr_cli.synthesis import Engine


def load_engine(options: Options) -> "Engine":
    from lfsr_cli.synthesis import Engine

    if isinstance(engine := options.model, Engine):
        for name, own in (engine.settings | {"device": str(engine.device)}).items():
            if str(getattr(options, name)) not in (str(getattr(Options, name)), str(own)):
                raise TypeError(f"an Engine has its own {name}")
        return engine
    engine = Engine.load(
        engine,
        quality=options.quality,
        device=options.device,
        precision=options.precision,
        chroma=options.chroma,
        published_recipe=options.published_recipe,
        note=options.note,
    )
    if text := engine.notice:
        options.note(text)
    return engine


def with_engine(options: Options) -> Options:
    """With the model loaded, for many scenes to share."""
    return replace(options, model=load_engine(options))


def for_each_model(models: Sequence[Any], options: Options) -> list[Options]:
    """Loaded models to compare. `quality` goes to those that have several, and is refused only if none has."""
    from lfsr_cli.models.registry import load_model
    from lfsr_cli.synthesis.engine import has_qualities

    tunable = [
        isinstance(model, str | Path) and has_qualities(load_model(model)) for model in models if options.quality
    ]
    qualities = [options.quality if own or not any(tunable) else None for own in tunable] or [None] * len(models)
    pairs = zip(models, qualities, strict=True)
    return [with_engine(replace(options, model=model, quality=quality)) for model, quality in pairs]
