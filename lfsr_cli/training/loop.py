"""The one loop that trains every model."""

import signal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from math import inf
from pathlib import Path
from statistics import fmean
from threading import Event

import torch

from lfsr_cli.formats import save_file
from lfsr_cli.progress import Note, ignore
from lfsr_cli.training.curves import draw_curves
from lfsr_cli.training.log import Entry, append_to_log, read_log, rewind_log
from lfsr_cli.training.process_group import join_group
from lfsr_cli.training.recipe import Recipe
from lfsr_cli.training.run import CURVES, LOG, Run
from lfsr_cli.training.state import State
from lfsr_cli.training.trainer import Trainer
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
    deadline: float = inf,
    on_note: Note = ignore,
    on_entry: Callable[[Entry], None] = ignore,
) -> Run:
    """Train into `out`, resuming what is there, until the run's end, a signal, or `time.monotonic()` is `deadline`."""
    with join_group(device) as group, _cudnn_benchmark(True):
        state = State.read(out)
        run = Run(Trainer(recipe, group, data, state), out)
        note = run.resume(state) if state else run.start()
        validation = Validation(validate, recipe.validation, run.trainer.task)
        group.mean(0)  # every process has looked at the folder before the first one writes to it
        if not group.leads:
            for _ in _rounds(run, deadline):
                pass
            return run

        run.save()
        rewind_log(out / LOG, run.step)
        if note:
            on_note(note)
        if run.finished and (validate or not run.scores):
            _validate(run, validation)

        losses: list[float] = []
        saved_at = run.seconds
        for loss, stopping in _rounds(run, deadline):
            losses.append(loss)
            if stopping or run.step % LOG_STEPS == 0:
                psnr = _validate(run, validation) if run.finished or (validation.due and not stopping) else None
                entry = Entry(run.step, fmean(losses), run.rate, round(run.seconds, 1), psnr)
                append_to_log(out / LOG, entry)
                on_entry(entry)
                losses.clear()
            if stopping or run.seconds - saved_at >= SAVE_SECONDS:
                run.save()
                save_file(out / CURVES, draw_curves(read_log(out / LOG)))
                saved_at = run.seconds
        return run


def _rounds(run: Run, deadline: float) -> Iterator[tuple[float, bool]]:
    """The loss of each round of steps, and whether it is the last. A GPU is asked only for the log, so never idles."""
    length, stopping = 1 if run.trainer.group.device.type == "cpu" else LOG_STEPS, run.finished
    with _stop_request() as stop:
        while not stopping:
            until = run.step + length - run.step % length
            loss, stopping = run.advance(until, lambda: stop.is_set() or time.monotonic() >= deadline)
            yield loss, stopping


def _validate(run: Run, validation: Validation) -> float | None:
    """Score the model, and store the scores. The run is saved first: a large scene may exhaust the memory."""
    if not validation.scenes:
        return None
    run.save()
    with _cudnn_benchmark(False):
        psnr = round(run.score(validation), 3)
    run.save()
    return psnr


@contextmanager
def _cudnn_benchmark(on: bool) -> Iterator[None]:
    """Whether cuDNN times its kernels for each new shape, which pays only where the shape comes again and again."""
    before, torch.backends.cudnn.benchmark = torch.backends.cudnn.benchmark, on
    try:
        yield
    finally:
        torch.backends.cudnn.benchmark = before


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
