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
    SAFE_PARSING,
    SDL_CONFIRMED,
    XML_LANG,
    Element,
    inline_text,
    local_name,
    xml_errors,
)
from selfqe.data.lines import open_binary
from selfqe.errors import InputError
from selfqe.segments import NO_DETAILS, Details, Segment


class _Variant(NamedTuple):
    language: str
    text: str
    notes: list[str]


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
            texts, unit_notes, confirmed = _read_unit(unit, path)
            languages.update([each.language for each in texts])
            source = _take_source(texts, source_language)
            targets = [pair for pair in texts if not wanted or same_language(pair[0], wanted)]
            if source is None or not targets:
                skipped["no source" if source is None else "untranslated"] += 1
                continue
            paired = True
            key = unit.get("tuid", "")
            for language, text, own_notes in targets:
                notes, details = unit_notes + source.notes + own_notes, NO_DETAILS
                if notes or not confirmed:
                    details = Details(notes=as_notes(notes), confirmed=confirmed)
                segment = Segment(
                    source.text,
                    text,
                    key or number,
                    options.pretokenized,
                    language,
                    source_language=source_language,
                    key=key,
                    details=details,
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
        events = etree.iterparse(file, tag=("{*}tu", "{*}header"), **SAFE_PARSING)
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


def _read_unit(unit: Element, path: Path) -> tuple[list[_Variant], list[str], bool]:
    """Its texts, its own notes, and whether it is confirmed."""
    texts, notes, confirmed = [], [], True
    for child in unit:
        if (name := local_name(child)) == "tuv":
            texts.append(_read_variant(child, path))
        elif name == "note":
            notes.append(child.text or "")
        elif child.get("type") == "x-ConfirmationLevel":
            confirmed = (child.text or "").strip() in SDL_CONFIRMED
    return texts, notes, confirmed


def _read_variant(variant: Element, path: Path) -> _Variant:
    language = language_tag(variant.get(XML_LANG) or variant.get("lang"))  # `lang` in TMX 1.1
    if language is None:
        raise InputError.at(path, variant.sourceline, "a <tuv> without xml:lang")
    text, notes = "", []
    for child in variant:
        if (name := local_name(child)) == "seg":
            text = text or inline_text(child, path)
        elif name == "note":
            notes.append(child.text or "")
    return _Variant(language, text, notes)


def _take_source(texts: list[_Variant], language: str) -> _Variant | None:
    """Remove the source from `texts` and return it, preferring the exact language tag."""
    places = [at for at, each in enumerate(texts) if same_language(each.language, language)]
    return texts.pop(min(places, key=lambda at: texts[at][0] != language)) if places else None
