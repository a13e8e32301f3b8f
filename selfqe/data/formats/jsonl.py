"""JSON Lines: an object on each line."""

import json
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from selfqe.data.formats.columns import Columns
from selfqe.data.formats.decisions import decision_entry, is_decision
from selfqe.data.formats.entries import Entry, ReadOptions
from selfqe.data.lines import read_lines
from selfqe.errors import InputError
from selfqe.segments import Segment

MAX_LINE = 4_000_000  # characters: room for several texts at the limit, every character escaped


def read_jsonl(path: Path, options: ReadOptions, skipped: Counter[str]) -> Iterator[Entry]:
    """A segment for each object. An object may also be a decision from the review page."""
    columns_of = lru_cache(maxsize=64)(lambda keys: Columns(keys, options, path, line))
    previous = 0
    for number, (line, record) in enumerate(json_records(path), 1):
        if is_decision(record):
            yield decision_entry(record, options, path, line)
            continue
        fields, blanks = dict(enumerate(record.values())), line - previous - 1
        yield Entry(columns_of(tuple(record)).segment(fields, number, line, None, blanks), line)
        previous = line


def read_decisions(path: Path) -> Iterator[Segment]:
    """Every decision in a file that the review page exported, whatever its language."""
    for line, record in json_records(path):
        if not is_decision(record):
            raise InputError.at(path, line, "not a decision that the review page exported")
        yield decision_entry(record, ReadOptions(), path, line).segment


def json_records(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """The number and the object of each line that is not blank."""
    for line, text in enumerate(read_lines(path, MAX_LINE), 1):
        if text.strip():
            yield line, _parse(text, path, line)


def _parse(text: str, path: Path, line: int) -> dict[str, Any]:
    try:
        record = json.loads(text)
        if "\\ud" in text or "\\uD" in text:  # half a surrogate pair would fail only when written
            json.dumps(record, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise InputError.at(path, line, "a \\u escape stands for half a character") from None
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", error)
        raise InputError.at(path, line, f"not one JSON object to a line ({cause})") from None
    if not isinstance(record, dict):
        raise InputError.at(path, line, "not one JSON object to a line")
    return record
