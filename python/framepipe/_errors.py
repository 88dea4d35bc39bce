"""The exceptions, which carry the program's own messages."""

from collections.abc import Sequence

from framepipe._records import Summary


class Error(Exception):
    """The work failed."""

    summaries: Sequence[Summary] = ()
    """From `run`, what became of each input; empty if the work never began."""


class UsageError(Error, ValueError):
    """An argument or the config is wrong."""


class OutOfMemoryError(Error, MemoryError):
    """The work needs more memory than the machine has, or than `max_memory` allows."""


# So that tracebacks and pickles give their public names.
Error.__module__ = UsageError.__module__ = OutOfMemoryError.__module__ = "framepipe"
