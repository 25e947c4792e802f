"""The one loop that trains every model."""

import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from threading import Event

import torch

from lfsr_cli.training.learner import Learner
from lfsr_cli.training.log import Entry, append_to_log, rewind_log
from lfsr_cli.training.recipe import Recipe
from lfsr_cli.training.run import LOG, Run
from lfsr_cli.training.team import join_team

SAVE_SECONDS = 60
LOG_STEPS = 25


def train(
    recipe: Recipe,
    out: Path,
    *,
    device: torch.device,
    data: Sequence[Path] = (),
    on_note: Callable[[str], None] = lambda note: None,
    on_entry: Callable[[Entry], None] = lambda entry: None,
) -> Run:
    """Train into the folder `out`, resuming what is there, until the last step or a signal to stop."""
    with join_team(device) as team:
        run = Run(Learner(recipe, team, data), out)
        note = run.begin()
        team.mean(0)  # every process has looked at the folder before the first one writes to it
        if team.leads:
            out.mkdir(parents=True, exist_ok=True)
            run.save()
            rewind_log(out / LOG, run.step)
            if note:
                on_note(note)

        losses: list[float] = []
        saved_at, stopping = run.seconds, False
        with _stop_request() as stop:
            while run.step < recipe.steps and not stopping:
                loss, stop_share = team.mean(run.learner.step(run.step), stop.is_set())
                run.step += 1
                stopping = stop_share > 0 or run.step == recipe.steps
                if not team.leads:
                    continue
                losses.append(loss)
                if stopping or run.step % LOG_STEPS == 0:
                    rate = recipe.optimiser.rate_at(run.step - 1, recipe.steps)
                    entry = Entry(run.step, fmean(losses), rate, round(run.seconds, 1))
                    append_to_log(out / LOG, entry)
                    on_entry(entry)
                    losses.clear()
                if stopping or run.seconds - saved_at >= SAVE_SECONDS:
                    run.save()
                    saved_at = run.seconds
        return run


@contextmanager
def _stop_request() -> Iterator[Event]:
    """Turn Ctrl-C and SIGTERM into a flag, so that a run stops between steps, where its state is whole."""
    stop = Event()
    previous = {number: signal.signal(number, lambda *_: stop.set()) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
