"""How a method speaks to its user: errors, notes and progress."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

Progress = Callable[[int, int], None]
"""Called with the work done and the total. It raises once the caller has given up."""


def ignore_progress(done: int, total: int) -> None:
    """The progress callback of a caller who is not watching."""


class InputError(ValueError):
    """The input cannot be analysed as given, and trying again will not help.

    `reason` is a stable UPPER_SNAKE code; `message` is one line that names the cause and the mend.
    """

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return f"{self.reason}: {self.message}"


@dataclass(frozen=True)
class Note:
    kind: Literal["info", "warning", "finding"]
    code: str
    message: str


class Notes(list[Note]):
    """Sentences for the closing summary, the provenance and the report."""

    def info(self, code: str, message: str) -> None:
        """Record what was read, converted, matched or left out."""
        self.append(Note("info", code, message))

    def warn(self, code: str, message: str) -> None:
        """Record a reason to doubt the result."""
        self.append(Note("warning", code, message))

    def finding(self, code: str, message: str) -> None:
        """Record a main result, in plain words."""
        self.append(Note("finding", code, message))


def listing(names: Iterable[object], most: int = 8) -> str:
    """Quote some names for a message: ``'a', 'b' and 3 more``."""
    quoted = [repr(str(name)) for name in names]
    shown = ", ".join(quoted[:most]) or "none"
    return shown if len(quoted) <= most else f"{shown} and {len(quoted) - most:,} more"
