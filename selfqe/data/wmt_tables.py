"""WMT23's tables, which hold all language pairs, and its way of writing error spans."""

import csv
from collections.abc import Sequence
from pathlib import Path

from selfqe.data.labels import MAX_TAG_LINE
from selfqe.data.lines import can_be_read_again, read_lines
from selfqe.data.numbers import parse_count
from selfqe.errors import InputError
from selfqe.spans import SEVERITIES, Span

HALLUCINATION = "hallucination"  # stands in place of the labels of a row that does not count

Row = tuple[int, list[str]]  # a line's number, and its fields


def is_gold_table(path: Path) -> bool:
    first = next(read_lines(path, MAX_TAG_LINE), "") if can_be_read_again(path) else ""
    return first.startswith("lp\tgold\tsid\t")


def only_pair(path: Path) -> str | None:
    """The language pair that a file's tabbed rows name, if they all name the same."""
    lines = read_lines(path, MAX_TAG_LINE) if can_be_read_again(path) else ()
    pairs = {text.partition("\t")[0].lower() for text in lines if text.count("\t") >= 3} - {"lp"}
    return pairs.pop() if len(pairs) == 1 else None


def rows_of_pair(path: Path, pair: str | None) -> list[Row]:
    """One pair's rows, in the order of their segment numbers, which are the third field."""
    lines = enumerate(read_lines(path, MAX_TAG_LINE), 1)
    rows = [(line, text.split("\t")) for line, text in lines if text.count("\t") >= 3]
    pairs = sorted({fields[0].lower() for _, fields in rows} - {"lp"})
    if pair not in pairs:
        held = ", ".join(pairs) or "no rows"
        raise InputError(f"{path} holds {held}: name one of its pairs with --language-pair")
    own = [row for row in rows if row[1][0].lower() == pair]
    return sorted(own, key=lambda row: parse_count(row[1][2], path, row[0]))


def unquoted(field: str) -> str:
    """The gold tables put a text in quotes if it holds any, and double those."""
    return next(csv.reader([field], delimiter="\t"))[0] if field.startswith('"') else field


def parse_spans(fields: Sequence[str], path: Path, line: int) -> list[Span]:
    """From a row that ends in starts, ends and severities. A row without errors has -1."""
    starts, ends, severities = (field.lower().split() for field in fields[-3:])
    if not len(starts) == len(ends) == len(severities):
        raise InputError.at(path, line, "each span needs a start, an end and a severity")
    spans = []
    for start, end, severity in zip(starts, ends, severities, strict=True):
        if "-1" in (start, end):
            continue
        if severity not in SEVERITIES:
            raise InputError.at(path, line, f"unknown severity {severity[:30]!r}")
        spans.append(Span(parse_count(start, path, line), parse_count(end, path, line), severity))
    return spans
