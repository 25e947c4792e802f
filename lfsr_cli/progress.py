"""How a long job tells its caller what it is doing. Nothing below the commands prints."""

from collections.abc import Callable

Progress = Callable[[int, int], object]  # steps done, steps in all
Note = Callable[[str], object]  # hears each line that the user should know


def ignore(*_: object) -> None:
    """Either, for a caller who is not listening."""


def part_of(progress: Progress, index: int, count: int) -> Progress:
    """That of one among so many equal jobs."""
    return lambda done, total: progress(index * total + done, count * total)
