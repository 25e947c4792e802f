"""What commands say. Results go to stdout; notes and progress go to stderr, so that `--json` stays clean."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any


def note(text: str) -> None:
    print(text, file=sys.stderr)


def print_error(error: object) -> None:
    note(f"error: {error}")


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2, default=str))


def figure(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def print_table(headers: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> None:
    """Columns after the first `text_columns` hold numbers, and are aligned to the right."""
    widths = [max(map(len, column)) for column in zip(headers, *rows, strict=True)]
    for row in (headers, *rows):
        cells = zip(row, widths, strict=True)
        print("  ".join(t.ljust(w) if i < text_columns else t.rjust(w) for i, (t, w) in enumerate(cells)).rstrip())


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """A callback, `progress(done, total)`, that draws a bar on a terminal and nothing in a log."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
