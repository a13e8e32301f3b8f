"""From named fields, of a table's row or a JSON object, to a segment."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from selfqe.data.formats.entries import (
    ReadOptions,
    as_notes,
    language_tag,
    length_limit,
    same_language,
)
from selfqe.data.numbers import as_number
from selfqe.errors import InputError
from selfqe.segments import NO_DETAILS, Details, Labels, Segment

USUAL_NAMES = {
    "source": ("source", "src", "original", "source text", "source segment"),
    "translation": (
        *("translation", "target", "mt", "tgt", "trg", "hypothesis"),
        *("target text", "target segment", "machine translation"),
    ),
    "id": ("id", "segment id", "seg id", "string id", "key", "index"),
    "context": ("context", "msgctxt", "key", "string id"),
    "sheet": ("sheet",),
    "document": ("document", "document id", "doc id", "doc"),
    "language": ("target language", "target lang", "tgt lang", "language", "lang"),
    "source language": ("source language", "source lang", "src lang"),
    "post-edit": ("post edit", "post edited", "pe"),
    "limit": (
        *("max length", "maximum length", "max len", "length limit"),
        *("max chars", "max characters", "char limit", "character limit"),
    ),
    "note": ("note", "notes", "comment", "comments", "description", "developer comment"),
}
_ALL_EMPTY = dict.fromkeys(USUAL_NAMES, "")
# A JSON list or object under one of these names means something else, and is ignored.
_MAY_BE_NESTED = ("context", "sheet", "limit")

# A row's filled cells by column number. It is no list, since a wide row may be nearly empty.
Cells = dict[int, Any]

_PLAIN_INTEGER = re.compile(r"0|[1-9][0-9]{0,14}")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


class MissingColumn(InputError):
    """These names lack the source or the translation, so they may not be the header at all."""

    names: Sequence[str] = ()


class Columns:
    """Finds out from a header which column holds what, and turns rows into segments.

    `line` is the header's line, for error messages.
    """

    def __init__(self, names: Sequence[str], options: ReadOptions, path: Path, line: int) -> None:
        self._names, self._options, self._path, self._line = names, options, path, line
        self._language = language_tag(options.target_language)
        given = options.source_column, options.translation_column, options.post_edit_column
        taken = {name_key(name) for name in given if name}
        self._free: dict[str, list[int]] = defaultdict(list)  # the other columns, by name
        for place, name in enumerate(names):
            if name and name_key(name) not in taken:
                self._free[name_key(name.split("(")[0])].append(place)
        self.source, self.translation = self._find_texts()
        roles = (role for role in USUAL_NAMES if role not in ("source", "translation", "note"))
        found = {role: self._find(role) for role in roles}
        self._others = {role: place for role, place in found.items() if place is not None}
        self._notes = self._usual("note")
        self.all_texts = self.source, self.translation, self._others.get("post-edit", self.source)
        self._label = self._named(options.label_column) if options.label_column else None
        self._features = {name: self._named(name) for name in options.feature_columns}

    def segment(
        self, fields: Cells, number: int, line: int, origin: object, blanks: int
    ) -> Segment:
        """The segment of one row. `number` serves as its id if the row has none."""
        features = {name: self._number(fields, at, line) for name, at in self._features.items()}
        own = _ALL_EMPTY.copy()
        for role, place in self._others.items():
            if role not in _MAY_BE_NESTED or not isinstance(fields.get(place), list | dict):
                own[role] = self._text(fields, place, line)
        key, document = own["id"].strip(), own["document"].strip()
        return Segment(
            self._text(fields, self.source, line),
            self._text(fields, self.translation, line),
            int(key) if _PLAIN_INTEGER.fullmatch(key) else key or number,
            self._options.pretokenized,
            language_tag(own["language"]) or self._language,
            document or None,
            features or None,
            own["post-edit"] or None,
            None if self._label is None else Labels(self._number(fields, self._label, line)),
            origin,
            language_tag(own["source language"] or self._options.source_language),
            section="/".join(filter(None, (own["sheet"], document))),
            key=key,
            context=own["context"].strip(),
            blanks_above=blanks,
            details=self._details(fields, own),
        )

    def _details(self, fields: Cells, own: dict[str, str]) -> Details:
        if not (self._notes or own["context"] or own["limit"]):
            return NO_DETAILS
        notes = [note for place in self._notes if isinstance(note := fields.get(place), str)]
        return Details(own["context"].strip(), as_notes(notes), length_limit(own["limit"]))

    def _find_text(self, role: str, name: str | None, language: str | None) -> list[int]:
        """The columns that could hold the source or the translation, as `role` says."""
        places = self._called(name) if name else self._usual(role)
        if not (places or name) and (tag := language_tag(language)):  # headed `en-US` or the like
            tags = (language_tag(own) or "" for own in self._names)
            places = [place for place, own in enumerate(tags) if same_language(own, tag)]
        if not places:
            wanted = repr(name) if name else f"for the {role} ({', '.join(USUAL_NAMES[role][:3])})"
            problem = f"no column {wanted} among {self._listed()}; name the {role} column"
            missing = MissingColumn(self._error(problem))
            missing.names = self._names
            raise missing
        return places

    def _find_texts(self) -> tuple[int, int]:
        options = self._options
        sources = self._find_text("source", options.source_column, options.source_language)
        targets = self._find_text("translation", options.translation_column, self._language)
        for role, places in ("source", sources), ("translation", targets):
            if len(places) > 1:
                names = " and ".join(repr(self._names[place]) for place in places)
                raise self._error(f"{names} could each be the {role}; name the {role} column")
        if sources == targets:
            raise self._error("the source and the translation are the same column")
        return sources[0], targets[0]

    def _find(self, role: str) -> int | None:
        name = getattr(self._options, f"{role.replace('-', '_')}_column", None)
        return self._named(name) if name else next(iter(self._usual(role)), None)

    def _named(self, name: str) -> int:
        places = self._called(name)
        if len(places) != 1:
            count = "more than one" if places else "no"
            raise self._error(f"{count} column {name!r} among {self._listed()}")
        return places[0]

    def _called(self, name: str) -> list[int]:
        exact = [place for place, own in enumerate(self._names) if own == name]
        return exact or [at for at, x in enumerate(self._names) if name_key(x) == name_key(name)]

    def _usual(self, role: str) -> list[int]:
        """The columns that have one of the role's usual names, likeliest first."""
        return [place for key in map(name_key, USUAL_NAMES[role]) for place in self._free[key]]

    def _text(self, fields: Cells, place: int, line: int) -> str:
        field = fields.get(place)
        if isinstance(field, str):
            return field
        if isinstance(field, list | dict):
            raise InputError.at(self._path, line, f"{self._names[place]!r} is not text")
        return "" if field is None else str(field)

    def _number(self, fields: Cells, place: int, line: int) -> float:
        text, name = self._text(fields, place, line).strip(), self._names[place]
        if _THOUSANDS.fullmatch(text):
            problem = f"the comma in {name!r}, {text}, is ambiguous; use a decimal point"
            raise InputError.at(self._path, line, problem)
        number = as_number(text.replace(",", ".").replace("−", "-"))
        if number is None or "_" in text:
            raise InputError.at(self._path, line, f"{name!r} is {text[:40]!r}, not a finite number")
        return number

    def _listed(self) -> str:
        more = ", ..." if len(self._names) > 12 else ""
        return ", ".join(repr(name[:30]) for name in self._names[:12]) + more

    def _error(self, problem: str) -> InputError:
        return InputError.at(self._path, self._line, problem)


def name_key(name: str) -> str:
    """A name without its letter case, spaces and punctuation."""
    return "".join(filter(str.isalnum, name.casefold()))
