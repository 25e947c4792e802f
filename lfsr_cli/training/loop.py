"""The one loop that trains every model."""

import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from threading import Event

import torch

from lfsr_cli.formats import save_file
from lfsr_cli.progress import Note, ignore
from lfsr_cli.training.curves import draw_curves
from lfsr_cli.training.learner import Learner
from lfsr_cli.training.log import Entry, append_to_log, read_log, rewind_log
from lfsr_cli.training.recipe import Recipe
from lfsr_cli.training.run import CURVES, LOG, Run
from lfsr_cli.training.state import State
from lfsr_cli.training.team import join_team
from lfsr_cli.training.validation import Validation

SAVE_SECONDS = 60
LOG_STEPS = 25


def train(
    recipe: Recipe,
    out: Path,
    *,
    device: torch.device,
    data: Sequence[Path] = (),
    validate: Sequence[Path] = (),
    on_note: Note = ignore,
    on_entry: Callable[[Entry], None] = ignore,
) -> Run:
    """Train into the folder `out`, resuming what is there, until the last step or a signal to stop."""
    with join_team(device) as team:
        state = State.read(out)
        run = Run(Learner(recipe, team, data, state), out)
        note = run.resume(state) if state else run.start()
        validation = Validation(validate)
        team.mean(0)  # every process has looked at the folder before the first one writes to it
        if not team.leads:
            for _ in _steps(run):
                pass
            return run

        run.save()
        rewind_log(out / LOG, run.step)
        if note:
            on_note(note)
        if run.step >= recipe.steps and (validate or not run.scores):
            run.score(validation)
            run.save()

        losses: list[float] = []
        saved_at = run.seconds
        for loss, stopping in _steps(run):
            losses.append(loss)
            if stopping or run.step % LOG_STEPS == 0:
                scoring = run.step == recipe.steps or (validation.due and not stopping)
                rate = recipe.optimiser.rate_at(run.step - 1, recipe.steps)
                psnr = round(run.score(validation), 3) if scoring else None
                entry = Entry(run.step, fmean(losses), rate, round(run.seconds, 1), psnr)
                append_to_log(out / LOG, entry)
                on_entry(entry)
                losses.clear()
            if stopping or run.seconds - saved_at >= SAVE_SECONDS:
                run.save()
                save_file(out / CURVES, draw_curves(read_log(out / LOG)))
                saved_at = run.seconds
        return run


def _steps(run: Run) -> Iterator[tuple[float, bool]]:
    """Each step's loss over all processes, and whether it is the last. If one is told to stop, all do."""
    steps = run.learner.recipe.steps
    stopping = run.step >= steps
    with _stop_request() as stop:
        while not stopping:
            loss, stop_share = run.learner.team.mean(run.advance(), stop.is_set())
            stopping = stop_share > 0 or run.step == steps
            yield loss, stopping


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
