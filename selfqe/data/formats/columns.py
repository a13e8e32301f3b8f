"""From named fields, of a table's row or a JSON object, to a segment."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from selfqe.data.formats.entries import ReadOptions, language_tag, same_language
from selfqe.data.numbers import as_number
from selfqe.errors import InputError
from selfqe.segments import Labels, Segment

USUAL_NAMES = {
    "source": ("source", "src", "original", "source text", "source segment"),
    "translation": (
        *("translation", "target", "mt", "tgt", "trg", "hypothesis"),
        *("target text", "target segment", "machine translation"),
    ),
    "id": ("id", "segment id", "seg id", "string id", "key", "index"),
    "document": ("document", "document id", "doc id", "doc"),
    "language": ("target language", "target lang", "tgt lang", "language", "lang"),
    "source language": ("source language", "source lang", "src lang"),
    "post-edit": ("post edit", "post edited", "pe"),
}
_PLAIN_INTEGER = re.compile(r"0|[1-9][0-9]{0,14}")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


class MissingColumn(InputError):
    """These names lack the source or the translation, so they may not be the header at all."""

    names: Sequence[str] = ()


class Columns:
    """Which field is which, given their names. `line` is where the names stand."""

    def __init__(self, names: Sequence[str], options: ReadOptions, path: Path, line: int) -> None:
        self._names, self._options, self._path, self._line = names, options, path, line
        self._language = language_tag(options.target_language)
        self.source, self.translation = self._find_texts()
        self._id = self._find("id", options.id_column)
        self._document = self._find("document", options.document_column)
        self._post_edit = self._find("post-edit", options.post_edit_column)
        self._own_language = self._find("language", None)
        self._source_language = self._find("source language", None)
        self._label = self._named(options.label_column) if options.label_column else None
        self._features = {name: self._named(name) for name in options.feature_columns}

    def segment(self, fields: Sequence[Any], number: int, line: int, origin: object) -> Segment:
        """`number` is the id of a row that has none."""
        features = {name: self._number(fields, at, line) for name, at in self._features.items()}
        return Segment(
            self._text(fields, self.source, line),
            self._text(fields, self.translation, line),
            self._own_id(fields, line, number),
            self._options.pretokenized,
            language_tag(self._text(fields, self._own_language, line)) or self._language,
            self._text(fields, self._document, line).strip() or None,
            features or None,
            self._text(fields, self._post_edit, line) or None,
            None if self._label is None else Labels(self._number(fields, self._label, line)),
            origin,
            language_tag(
                self._text(fields, self._source_language, line) or self._options.source_language
            ),
        )

    def _find_texts(self) -> tuple[int, int]:
        options = self._options
        found = {
            role: self._candidates(role, name) or self._headed_by(language, name)
            for role, name, language in (
                ("source", options.source_column, options.source_language),
                ("translation", options.translation_column, options.target_language),
            )
        }
        for role, name in zip(
            found, (options.source_column, options.translation_column), strict=True
        ):
            if not found[role]:
                wanted = (
                    repr(name) if name else f"for the {role} ({', '.join(USUAL_NAMES[role][:3])})"
                )
                problem = f"no column {wanted} among {self._listed()}; name the {role} column"
                missing = MissingColumn(self._error(problem))
                missing.names = self._names
                raise missing
        for role, places in found.items():
            if len(places) > 1:
                names = " and ".join(repr(self._names[place]) for place in places)
                raise self._error(f"{names} could each be the {role}; name the {role} column")
        if found["source"] == found["translation"]:
            raise self._error("the source and the translation are the same column")
        return found["source"][0], found["translation"][0]

    def _find(self, role: str, name: str | None) -> int | None:
        return self._named(name) if name else next(iter(self._candidates(role, None)), None)

    def _named(self, name: str) -> int:
        places = self._called(name)
        if len(places) != 1:
            count = "more than one" if places else "no"
            raise self._error(f"{count} column {name!r} among {self._listed()}")
        return places[0]

    def _called(self, name: str) -> list[int]:
        exact = [place for place, own in enumerate(self._names) if own == name]
        return exact or [
            place for place, own in enumerate(self._names) if name_key(own) == name_key(name)
        ]

    def _candidates(self, role: str, name: str | None) -> list[int]:
        """The columns of that name or, likeliest first, of the role's usual names."""
        if name:
            return self._called(name)
        options = self._options
        taken = {
            name_key(given)
            for given in (
                options.source_column,
                options.translation_column,
                options.post_edit_column,
            )
            if given
        }
        keys = [
            None if name_key(own) in taken else name_key(own.split("(")[0]) for own in self._names
        ]
        usual = map(name_key, USUAL_NAMES[role])
        return [place for key in usual for place, own in enumerate(keys) if own == key]

    def _headed_by(self, language: str | None, name: str | None) -> list[int]:
        """Localisation sheets often name their columns `en-US`, `de-DE` and so on."""
        wanted = language_tag(language)
        if name or not wanted:
            return []
        tags = [language_tag(own) or "" for own in self._names]
        return [place for place, tag in enumerate(tags) if same_language(tag, wanted)]

    def _text(self, fields: Sequence[Any], place: int | None, line: int) -> str:
        field = None if place is None else fields[place]
        if isinstance(field, str):
            return field
        if place is not None and isinstance(field, list | dict):
            raise InputError.at(self._path, line, f"{self._names[place]!r} is not text")
        return "" if field is None else str(field)

    def _own_id(self, fields: Sequence[Any], line: int, number: int) -> int | str:
        text = self._text(fields, self._id, line).strip()
        return int(text) if _PLAIN_INTEGER.fullmatch(text) else text or number

    def _number(self, fields: Sequence[Any], place: int, line: int) -> float:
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
