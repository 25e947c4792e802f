"""The command line: one file a command, each of which parses, calls the public function and prints.

Nothing here imports torch, numpy or OpenCV until a command runs, so that `--help` is quick.
"""

import atexit
import gc
import sys
from importlib import import_module
from typing import Annotated

import typer

from lfsr_cli.allocator import keep_freed_memory
from lfsr_cli.commands.printing import print_error, survive_any_encoding
from lfsr_cli.errors import LfsrError, UsageError

COLLECT_AFTER = 100_000  # new objects; at Python's 700, importing torch sets off hundreds of fruitless collections

# Each names a module here that has a function, or a Typer group, of the same name.
COMMANDS = [
    "upscale",
    "epi",
    "view",
    "animate",
    "pair",
    "refocus",
    "depth",
    "eval",
    "bench",
    "train",
    "weights",
    "info",
    "convert",
]


def print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"lfsr {version('lfsr')}")
        raise typer.Exit


def build_app() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

    @app.callback()
    def lfsr(
        version: Annotated[bool, typer.Option("--version", callback=print_version, help="Show the version.")] = False,
    ) -> None:
        """Turn a few views of a light field into a dense grid."""

    for name in COMMANDS:
        command = getattr(import_module(f"{__name__}.{name}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name, short_help=command.__doc__.splitlines()[0])(command)
    return app


def main(arguments: list[str] | None = None) -> None:
    keep_freed_memory()
    survive_any_encoding()
    gc.set_threshold(COLLECT_AFTER)
    atexit.register(gc.freeze)  # collecting torch's objects on the way out takes a quarter of a second
    try:
        build_app()(arguments, prog_name="lfsr")
    except LfsrError as error:
        print_error(error)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        print_error(f"{error}. Check the path and its permissions.")
        sys.exit(1)
    except MemoryError:
        print_error("there is not enough memory. Close other programs, or give smaller views.")
        sys.exit(1)
