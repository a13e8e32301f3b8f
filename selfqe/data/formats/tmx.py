"""TMX translation memories, a unit at a time."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from selfqe.data.formats.entries import (
    Entry,
    ReadOptions,
    as_notes,
    language_tag,
    same_language,
    unit_entry,
)
from selfqe.data.formats.inline import (
    NOTHING_FETCHED,
    SDL_CONFIRMED,
    XML_LANG,
    Element,
    inline_text,
    local_name,
    xml_errors,
)
from selfqe.data.lines import open_binary
from selfqe.errors import InputError
from selfqe.segments import Details, Segment


class _Variant(NamedTuple):
    language: str
    text: str
    notes: tuple[str, ...]


def read_tmx(path: Path, options: ReadOptions, skipped: Counter[str]) -> Iterator[Entry]:
    """A segment for each translation of each unit, or only for those in the target language."""
    wanted = language_tag(options.target_language)
    languages: set[str] = set()
    paired = False
    with xml_errors(path):
        for number, (unit, stated) in enumerate(_units(path), 1):
            source_language = language_tag(options.source_language) or stated
            if source_language is None:
                problem = "the memory does not say which language is the source; name it"
                raise InputError.at(path, unit.sourceline, problem)
            texts, details = _read_unit(unit, path)
            languages.update(language for language, *_ in texts)
            source = _take_source(texts, source_language)
            targets = [pair for pair in texts if not wanted or same_language(pair[0], wanted)]
            if source is None or not targets:
                skipped["no source" if source is None else "untranslated"] += 1
                continue
            paired = True
            key = unit.get("tuid", "")
            for language, text, notes in targets:
                segment = Segment(
                    source.text,
                    text,
                    key or number,
                    options.pretokenized,
                    language,
                    source_language=source_language,
                    key=key,
                    details=details._replace(notes=as_notes(details.notes + source.notes + notes)),
                )
                yield unit_entry(segment, unit.sourceline, options)
    if languages and not paired:
        raise InputError(
            f"{path}: no unit has both {source_language} and {wanted or 'another language'};"
            f" the memory has {', '.join(map(repr, sorted(languages)))}"
        )


def _units(path: Path) -> Iterator[tuple[Element, str | None]]:
    """Each unit with the source language stated for it. Units are forgotten as they pass."""
    default = None
    with open_binary(path) as file:
        events = etree.iterparse(file, tag=("{*}tu", "{*}header"), **NOTHING_FETCHED)
        for _, element in events:
            stated = language_tag(element.get("srclang"))
            stated = None if stated == "*all*" else stated
            if local_name(element) == "header":
                default = stated
            else:
                yield element, stated or default
            element.clear()
            while element.getprevious() is not None and element.getparent() is not None:
                del element.getparent()[0]
    if local_name(events.root) != "tmx":
        raise InputError(f"{path}: not TMX; its root element is <{local_name(events.root)}>")


def _read_unit(unit: Element, path: Path) -> tuple[list[_Variant], Details]:
    texts, confirmed = [], True
    for child in unit:
        if local_name(child) == "tuv":
            language = language_tag(child.get(XML_LANG) or child.get("lang"))  # `lang` in TMX 1.1
            if language is None:
                raise InputError.at(path, child.sourceline, "a <tuv> without xml:lang")
            text = inline_text(next(child.iterchildren("{*}seg"), None), path)
            texts.append(_Variant(language, text, _notes(child)))
        elif child.get("type") == "x-ConfirmationLevel":
            confirmed = (child.text or "").strip() in SDL_CONFIRMED
    return texts, Details(notes=_notes(unit), confirmed=confirmed)


def _notes(element: Element) -> tuple[str, ...]:
    return tuple(note.text or "" for note in element.iterchildren("{*}note"))


def _take_source(texts: list[_Variant], language: str) -> _Variant | None:
    """Remove the source from `texts`. An exact tag goes before a regional variant."""
    places = [place for place, (tag, *_) in enumerate(texts) if same_language(tag, language)]
    return texts.pop(min(places, key=lambda at: texts[at][0] != language)) if places else None
