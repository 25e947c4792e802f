"""The exceptions that users are meant to read."""

from collections.abc import Sequence


class LfsrError(Exception):
    """A problem that the user can mend. The message is one line: the file, the cause and the remedy."""


class UsageError(LfsrError):
    """A request that is wrong whatever the files hold."""


def listing(names: Sequence[str], most: int = 5) -> str:
    """As many names as fit in a message."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
