"""What commands say. Results go to stdout; notes and progress go to stderr, so that `--json` stays clean."""

import codecs
import io
import json
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

# Control characters, line separators and changes of writing direction, any of which a file's name may hold.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
PLAIN_SIGNS = str.maketrans({"×": "x", "–": "-", "−": "-", "…": "...", "→": "->", "±": "+-"})


def printable(text: object) -> str:
    """One line that cannot steer a terminal."""
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def survive_any_encoding() -> None:
    """Have stdout and stderr spell out what their encoding lacks, as a Windows code page lacks most letters."""

    def spelled_out(error: Any) -> tuple[str, int]:
        missing = error.object[error.start : error.end].translate(PLAIN_SIGNS)
        return missing.encode("ascii", "backslashreplace").decode(), error.end

    codecs.register_error("lfsr", spelled_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="lfsr")


def say(*lines: object) -> None:
    print(*map(printable, lines), sep="\n")


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def print_error(error: object) -> None:
    note(f"error: {error}")


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2, default=str))


def figure(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def print_table(headers: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> None:
    """Columns after the first `text_columns` hold numbers, and are aligned to the right."""
    rows = [list(map(printable, row)) for row in rows]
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
        task = bar.add_task(printable(label), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
