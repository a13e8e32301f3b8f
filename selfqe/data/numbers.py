"""Numbers, from the text of a file."""

import math
from pathlib import Path

from selfqe.errors import InputError


def as_number(text: str) -> float | None:
    """None unless the text is a finite number."""
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def parse_count(text: str, path: Path, line: int) -> int:
    if not text.strip().isdecimal() or len(text) > 18:
        raise InputError.at(path, line, f"{text[:30]!r} is not a whole number from 0 up")
    return int(text)
