"""A glossary's terms: from any file of segments, or a table headed as glossaries are."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from selfqe.data.formats.columns import USUAL_NAMES, MissingColumn, name_key
from selfqe.data.formats.entries import ReadOptions, language_tag, same_language
from selfqe.data.formats.jsonl import json_records
from selfqe.data.formats.reading import JSON_FORMATS, files_in, format_of, read_segments
from selfqe.data.formats.tables import Row
from selfqe.errors import InputError
from selfqe.segments import Segment

_TERM = (*USUAL_NAMES["source"], "term", "source term")
_TRANSLATION = (*USUAL_NAMES["translation"], "target term", "translated term")
# A column headed `id` or `no` mostly numbers the rows.
_LANGUAGE_CODE = re.compile(r"(?!(?:id|no|nr)$)[a-z]{2}(?:[-_][a-z0-9]{2,4})*", re.IGNORECASE)

# These match a cell or a header without its case, spaces and punctuation.
_FORBIDDEN = re.compile(
    r"(?:is)?(?:forbidden|prohibited|banned|deprecated|superseded|obsolete|outdated|rejected|avoid"
    r"|(?:black|block|deny)list(?:ed)?|(?:donot|dont|never|notto)use|disallowed|wrong|incorrect"
    r"|not(?:recommended|allowed|approved|permitted|preferred)|verboten|abgelehnt|veraltet"
    r"|interdite?|prohibid[oa]|vietato)(?:terms?|translations?|targets?|words?)?(?:admnsts)?"
)
_ALLOWED = re.compile(
    r"(?:is)?(?:approved|allowed|permitted|preferred|recommended|admitted|accepted|confirmed"
    r"|valid(?:ated)?|active|standard(?:ized)?|official|mandatory|required|final(?:ized)?|ok|new"
    r"|draft|proposed|pending|(?:in|under)?review(?:ed)?|checked|verified|(?:un)?processed|done"
    r"|translated|synonym|bevorzugt|erlaubt|freigegeben)(?:term)?(?:admnsts)?"
)
_YES, _NO = {"yes", "y", "true", "1", "x"}, {"no", "n", "false", "0"}


class Wording(NamedTuple):
    text: str
    language: str | None  # where the file gives it
    forbidden: bool = False


Concept = list[Wording]  # one entry of a glossary; the file's source term comes first


def read_terms(
    path: Path, source_language: str | None = None, encoding: str | None = None
) -> list[Concept]:
    """The entries that have a term and a translation, allowed or forbidden."""
    options = ReadOptions(source_language=source_language, encoding=encoding)
    files = files_in(path, options, Counter()) if path.is_dir() else [path]
    concepts = [
        each for file in files for each in _under_any_header(file, options) if len(each) > 1
    ]
    if not concepts:
        raise InputError(f"{path}: the glossary has no term with a translation")
    return concepts


def _under_any_header(path: Path, options: ReadOptions) -> list[Concept]:
    """Read the file as a job, or else with a glossary's own column names, such as `term`."""
    try:
        return list(_concepts(path, options))
    except MissingColumn as missing:
        names = tuple(missing.names)
        source, *targets = _text_columns(names, options.source_language) or [0]
        if not targets:
            raise InputError(
                f"{path}: head a glossary's columns `term` and `translation`, or with language "
                "codes such as `en` and `de`"
            ) from None
    options = replace(options, source_column=names[source], translation_column=names[targets[0]])
    return list(_concepts(path, options))


def _concepts(path: Path, options: ReadOptions) -> Iterator[Concept]:
    is_json = format_of(path, options) in JSON_FORMATS
    records = (record for _, record in json_records(path))
    for segment in read_segments(path, options, training=False, skipped=Counter()):
        record = next(records) if is_json else None
        if not segment.source.strip():
            continue
        if record:
            yield _of_row(segment, tuple(record), [*record.values()], options, path)
        elif isinstance(segment.origin, Row):
            names, cells = segment.origin.names, segment.origin.cells
            yield _of_row(segment, names, [*map(cells.get, range(len(names)))], options, path)
        elif segment.translation.strip():
            source = Wording(segment.source, segment.source_language)
            yield [source, Wording(segment.translation, segment.language)]


def _of_row(
    segment: Segment, names: tuple[str, ...], row: Sequence[Any], options: ReadOptions, path: Path
) -> Concept:
    """The term in a row, with its translations and those that the row forbids."""
    cells = ["" if cell is None else str(cell).strip() for cell in row]
    places = _text_columns(names, options.source_language)
    wordings = {
        place: Wording(cells[place], _language_of(names[place]) or segment.language)
        for place in places[1:]
    }
    listed = []
    for place, owners in _other_columns(names, places):
        forbids = _forbids(names[place], cells[place], path)
        for owner in owners if forbids else ():
            wordings[owner] = wordings[owner]._replace(forbidden=True)
        if forbids is None:
            texts = re.split(r"[;,|]", cells[place])
            listed += [
                Wording(x.strip(), wordings[y].language, True) for x in texts for y in owners
            ]
    language = _language_of(names[places[0]]) or segment.source_language
    source = Wording(segment.source.strip(), language)
    return [source, *(each for each in (*wordings.values(), *listed) if each.text)]


def _forbids(name: str, cell: str, path: Path) -> bool | None:
    """Whether a cell in the column `name` forbids its row's translation.

    It is None if the cell is itself a list of forbidden translations.
    """
    heading, value = _heading(name), name_key(cell)
    if _FORBIDDEN.fullmatch(value):
        return True
    if _FORBIDDEN.fullmatch(heading):
        if value in _YES or cell in ("✓", "✔"):
            return True
        return None if value and value not in _NO else False
    if _ALLOWED.fullmatch(heading) or heading == "use":
        return value in _NO
    if "status" in heading and value and not _ALLOWED.fullmatch(value):
        raise InputError(
            f"{path}: the status {cell[:40]!r} may allow a term or forbid it; "
            "write `approved` or `forbidden`"
        )
    return False


@lru_cache(maxsize=64)
def _text_columns(names: tuple[str, ...], source_language: str | None) -> tuple[int, ...]:
    """The column of the term, followed by those of its translations.

    Among columns headed with language codes, the term's is that of the source language, or else the
    first.
    """
    codes = [place for place, name in enumerate(names) if _LANGUAGE_CODE.fullmatch(name)]
    wanted, tags = language_tag(source_language), map(language_tag, names)
    named = [at for at, tag in enumerate(tags) if tag and wanted and same_language(tag, wanted)]
    sources = _among(names, _TERM) or named or codes
    if not sources:
        return ()
    return sources[0], *(_among(names, _TRANSLATION) or [x for x in codes if x != sources[0]])


@lru_cache(maxsize=64)
def _other_columns(names: tuple[str, ...], texts: tuple[int, ...]) -> list[tuple[int, list[int]]]:
    """Each column that holds no term, with the translation columns that it is about.

    It is about the language in its header, as in `de status`. A header that repeats is about the
    nearest text to its left. Any other is about all the translations.
    """
    columns, times = [], Counter(names)
    for place, name in enumerate(names):
        words = re.split(r"[\s(:)_]+", name.lower())
        owners = [text for text in texts if names[text].lower() in words]
        if not owners and times[name] > 1:
            owners = sorted(text for text in texts if text < place)[-1:]
        if place not in texts:
            columns.append((place, [text for text in owners or texts if text != texts[0]]))
    return columns


@lru_cache(maxsize=256)
def _heading(name: str) -> str:
    """A column's name without a language code before or after it."""
    code = r"(?!do\b|is\b|is_|do_)[a-z]{2}(?:-[a-z0-9]{2,4})*"
    return name_key(re.sub(rf"^{code}[\s:_]+|[\s(_]+{code}\)?$", "", name.lower()))


def _language_of(name: str) -> str | None:
    return language_tag(name) if _LANGUAGE_CODE.fullmatch(name) else None


def _among(names: Sequence[str], usual: Sequence[str]) -> list[int]:
    keys = set(map(name_key, usual))
    return [place for place, name in enumerate(names) if name_key(name.split("(")[0]) in keys]
