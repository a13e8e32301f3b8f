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
    columns_of = lru_cache(maxsize=64)(lambda keys: Columns(keys, options, path, line))
    number = previous = 0
    for line, text in enumerate(read_lines(path, MAX_LINE), 1):
        if text.strip():
            number += 1
            record = _parse(text, path, line)
            if is_decision(record):
                yield decision_entry(record, options, path, line)
                continue
            fields, blanks = dict(enumerate(record.values())), line - previous - 1
            yield Entry(columns_of(tuple(record)).segment(fields, number, line, None, blanks), line)
            previous = line


def read_decisions(path: Path, options: ReadOptions) -> Iterator[Segment]:
    """Those of a file that holds nothing else. Only another language is left out."""
    for line, text in enumerate(read_lines(path, MAX_LINE), 1):
        if text.strip():
            if not is_decision(record := _parse(text, path, line)):
                raise InputError.at(path, line, "not a decision that the review page exported")
            entry = decision_entry(record, options, path, line)
            if entry.not_for_scoring != "other language":
                yield entry.segment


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
