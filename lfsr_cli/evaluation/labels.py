"""What the table calls a method or a dataset: `LABEL=VALUE` on the command line, or a mapping in Python."""

from collections.abc import Callable, Iterable, Mapping
from os.path import expanduser
from pathlib import Path
from typing import Any

from lfsr_cli.errors import UsageError
from lfsr_cli.formats.storage import is_file, is_folder
from lfsr_cli.models.names import ARCHITECTURES, FACTORY


def labelled_paths(given: Iterable[Any]) -> list[tuple[str | None, Path]]:
    return [(label, Path(path).expanduser()) for label, path in _labelled(given, _exists)]


def labelled_models(given: Iterable[Any]) -> list[tuple[str | None, Any]]:
    return _labelled(given, lambda name: name in ARCHITECTURES or bool(FACTORY.fullmatch(name)) or _exists(name))


def check_distinct(labels: list[str]) -> None:
    if twice := next((label for label in labels if labels.count(label) > 1), None):
        raise UsageError(f"two methods are called {twice}. Give each a label of its own, as LABEL=METHOD.")


def _labelled(given: Iterable[Any], is_value: Callable[[str], bool]) -> list[tuple[str | None, Any]]:
    pairs: list[tuple[str | None, Any]] = []
    for each in [given] if isinstance(given, Mapping) else given:
        pairs += each.items() if isinstance(each, Mapping) else [_split(each, is_value)]
    return list(dict.fromkeys(pairs))


def _split(text: Any, is_value: Callable[[str], bool]) -> tuple[str | None, Any]:
    """Labels, paths and models may all hold `=`, so the label ends where what is left names something."""
    if not isinstance(text, str) or is_value(text):
        return None, text
    cuts = [at for at, letter in enumerate(text[:-1]) if letter == "=" and text[:at].strip()]
    cut = next((at for at in cuts if is_value(text[at + 1 :])), cuts[0] if cuts else None)
    return (None, text) if cut is None else (text[:cut].strip(), text[cut + 1 :])


def _exists(text: str) -> bool:
    path = Path(expanduser(text))  # noqa: PTH111 - Path's own raises on a label such as ~ours
    return is_folder(path) or is_file(path)
