"""The one exception that users are meant to read."""


class LfsrError(Exception):
    """A problem that the user can mend. The message is one line: the file, the cause and the remedy."""
