"""Exports that are imported on first use, since torch alone takes a second to load."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_exports(package: str, names_by_module: dict[str, list[str]]) -> Callable[[str], Any]:
    """A `__getattr__` for a package, which finds each name in its submodule."""

    def find(name: str) -> Any:
        for module, names in names_by_module.items():
            if name in names:
                return getattr(import_module(f"{package}.{module}"), name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find
