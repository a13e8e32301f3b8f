"""Reading a system's scores and tags, in WMT's plain form of 2019 or its later tabbed one."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import dropwhile
from pathlib import Path

from selfqe.data.labels import MAX_TAG_LINE, parse_score, parse_tags
from selfqe.data.lines import read_lines
from selfqe.data.numbers import parse_count
from selfqe.errors import InputError

TagRows = dict[str, list[list[int]]]  # by head, a row for each segment

_SCORE_LINES = {1: "only a score", 2: "a document and its score", 4: "four tab-separated fields"}
_TYPES = {"MT": "words", "GAP": "gaps", "SRC": "source"}


def read_scores(path: Path, pair: str | None = None) -> dict[str, float]:
    """Scores by document or, where the lines name none, by their place from 0."""
    scores: dict[str | int, float] = {}
    lines, width = list(_body(path, 4, pair)), 0
    while lines and not lines[-1][1].strip():
        lines.pop()
    for line, text in lines:
        fields = text.split("\t") if text.count("\t") == 3 else text.strip().rsplit(maxsplit=1)
        width = width or len(fields)
        if fields and len(fields) != width:
            raise InputError.at(path, line, f"expected {_SCORE_LINES[width]}, as above")
        score = parse_score(fields[-1] if fields else "", path, line)
        name = fields[0] if width == 2 else line
        if width == 4:
            name = parse_count(fields[2], path, line)
        if name in scores:
            raise InputError.at(path, line, f"a second score for {name}")
        scores[name] = score
    if width == 2:
        return {str(name): score for name, score in scores.items()}
    return {str(place): scores[name] for place, name in enumerate(sorted(scores))}


def read_tags(path: Path, pair: str | None = None) -> TagRows:
    """Plain lines come back under `line`, since only the gold can say if they include gaps."""
    rows: TagRows = defaultdict(list)
    tabbed: dict[str, dict[int, dict[int, int]]] = defaultdict(lambda: defaultdict(dict))
    for line, text in _body(path, 7, pair):
        fields = text.split("\t")
        if len(fields) == 7 and fields[2].upper() in _TYPES:
            segment, index = (parse_count(field, path, line) for field in fields[3:5])
            tag = parse_tags(fields[6], path, line)
            if len(tag) != 1:
                raise InputError.at(path, line, "expected one tag, OK or BAD")
            tags = tabbed[_TYPES[fields[2].upper()]][segment]
            if index in tags:
                raise InputError.at(path, line, f"a second tag at {index} in segment {segment}")
            tags[index] = tag[0]
        else:
            rows["line"].append(parse_tags(text, path, line))
    numbers = [number for by_segment in tabbed.values() for number in by_segment]
    if numbers and max(numbers) > 2 * len(numbers):
        raise InputError(f"{path}: segment {max(numbers)} is named, but most before it are missing")
    for head, by_segment in tabbed.items():
        for number in range(min(*numbers, 1), max(numbers) + 1):
            rows[head].append([tag for _, tag in sorted(by_segment[number].items())])
    return dict(rows)


def _body(path: Path, columns: int, pair: str | None) -> Iterable[tuple[int, str]]:
    """The numbered lines, without those at the top of a tabbed file that give the model's size.

    With `pair`, a tabbed file's rows of other language pairs are left out too.
    """
    lines = list(enumerate(read_lines(path, MAX_TAG_LINE), 1))
    if not any(text.count("\t") == columns - 1 for _, text in lines[:4]):
        return lines
    rows = dropwhile(lambda line: line[1].strip().isdecimal(), lines)
    return [row for row in rows if not pair or row[1].lower().startswith(f"{pair}\t")]
