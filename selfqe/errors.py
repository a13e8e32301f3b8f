"""The errors that users see. The command line prints them as one line, without a traceback."""

import re
import signal
from collections.abc import Sequence
from os import PathLike

# Control and direction characters, which could drive a terminal. Not the tab or the line feed.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class SelfQEError(Exception):
    """A failure whose message names the cause, and the cure where there is one."""


class InputError(SelfQEError):
    """Text, labels or a file that cannot be used."""

    @classmethod
    def at(cls, path: str | PathLike[str], line: int, problem: str) -> "InputError":
        return cls(f"{path}, line {line}: {problem}")


class ConfigError(SelfQEError):
    """Settings that are unknown, out of range or at odds with each other."""


class ModelError(SelfQEError):
    """A model that is missing, damaged or unfit for the job."""


class DownloadError(SelfQEError):
    """Something that is not in the cache and could not be fetched."""


class TrainingError(SelfQEError):
    """A run that cannot go on."""


class Interrupted(SystemExit):
    """Stopped by a signal. The exit status is the shell's for it, 128 plus its number."""

    def __init__(self, number: int) -> None:
        super().__init__(128 + number)
        self.signal = signal.Signals(number)
        self.args = (number,)  # what pickle calls the class with


def describe(error: BaseException) -> str:
    """The one line that a user sees."""
    if isinstance(error, OSError) and error.strerror:
        text = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    else:
        text = str(error)
    return printable(" ".join(text.split()))


def first_few(names: Sequence[object], most: int) -> str:
    """List the first `most` names for a message, as in "a, b and 3 more"."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + more


def printable(text: str) -> str:
    """Replace the control characters in a user's text, which a terminal would obey."""
    return _UNSAFE.sub(lambda match: " " if match[0].isspace() else "\ufffd", text)
