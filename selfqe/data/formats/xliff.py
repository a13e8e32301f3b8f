"""XLIFF 1.2 and 2.x, with the statuses that Trados and memoQ add."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from selfqe.data.formats.entries import Entry, ReadOptions, language_tag, why_unusable
from selfqe.data.formats.inline import (
    NOTHING_FETCHED,
    SDL_CONFIRMED,
    XML_LANG,
    Element,
    inline_text,
    local_name,
    xml_errors,
)
from selfqe.data.lines import can_be_read_again, open_binary
from selfqe.errors import InputError
from selfqe.segments import Segment

_SDL = "{http://sdl.com/FileTypes/SdlXliff/1.0}"
_MEMOQ = "{MQXliff}"
_CONFIRMED_STATES = ("translated", "reviewed", "final", "signed-off")
_SUGGESTIONS = ("fuzzy-match", "leveraged-mt", "mt-suggestion", "tm-suggestion")
_NOT_STARTED = ("new", "needs-translation")


class Part(NamedTuple):
    """The elements of one segment. Where a unit is segmented they are smaller than the unit."""

    unit: Element
    name: str | None  # within its unit, where that has several
    source: Element | None
    target: Element | None
    state: str | None
    confirmed: bool
    locked: bool = False


class Place(NamedTuple):
    """A segment's origin in an XLIFF file."""

    position: int  # among `parts`
    piped: bytes | None  # the whole file, where it cannot be read a second time


def read_xliff(path: Path, options: ReadOptions, skipped: Counter[str]) -> Iterator[Entry]:
    with open_binary(path) as file:
        raw = file.read()
    piped = None if can_be_read_again(path) else raw
    with xml_errors(path):
        for position, part in enumerate(parts(parse(raw, path))):
            yield _entry(part, Place(position, piped), path, options)


def parse(raw: bytes, path: Path) -> Element:
    # Trados embeds the original document, as one text that is past the parser's usual limit.
    parser = etree.XMLParser(huge_tree=True, **NOTHING_FETCHED)
    with xml_errors(path):
        root = etree.fromstring(raw, parser)
    if local_name(root) != "xliff":
        raise InputError(f"{path}: not XLIFF; its root element is <{local_name(root)}>")
    return root


def parts(root: Element) -> Iterator[Part]:
    """Every segment of the file in order, whatever its status."""
    own = root.tag.removesuffix("xliff")  # the namespace, which extensions do not share
    for unit in root.iter(f"{own}trans-unit", f"{own}unit"):
        yield from _parts_of_2(unit, own) if local_name(unit) == "unit" else _parts_of_1(unit, own)


def _parts_of_2(unit: Element, own: str) -> Iterator[Part]:
    segments = unit.findall(f"{own}segment")
    for number, segment in enumerate(segments, 1):
        name = segment.get("id", str(number)) if len(segments) > 1 else None
        source, target = segment.find(f"{own}source"), segment.find(f"{own}target")
        state = segment.get("state")
        yield Part(unit, name, source, target, state, state is None or state in _CONFIRMED_STATES)


def _parts_of_1(unit: Element, own: str) -> Iterator[Part]:
    target = unit.find(f"{own}target")
    state = None if target is None else target.get("state")
    locked = unit.get(f"{_MEMOQ}locked", "false").lower() not in ("false", "0", "no", "")
    source = unit.find(f"{own}source")
    whole = Part(unit, None, source, target, state, _is_confirmed(unit, target), locked)
    sources = unit.findall(f"{own}seg-source//{own}mrk[@mtype='seg']")
    marks = unit.iterfind(f"{own}target//{own}mrk[@mtype='seg']")
    targets = {mark.get("mid"): mark for mark in marks}
    if not sources or (not targets and target is not None and "".join(target.itertext()).strip()):
        yield whole
        return
    statuses = {status.get("id"): status for status in unit.iter(f"{_SDL}seg")}
    for source in sources:
        mid = source.get("mid")
        name = mid if len(sources) > 1 else None
        part = whole._replace(name=name, source=source, target=targets.get(mid))
        status = statuses.get((mid or "").replace("_x0020_", " "))  # a split segment is "1 a"
        if status is not None:
            confirmed = status.get("conf") in SDL_CONFIRMED
            part = part._replace(confirmed=confirmed, locked=status.get("locked") == "true")
        yield part


def _is_confirmed(unit: Element, target: Element | None) -> bool:
    """By the most telling status that the unit has. A file without any is taken as finished."""
    if memoq := unit.get(f"{_MEMOQ}status"):
        return "Confirmed" in memoq or memoq == "Proofread"
    if unit.get("approved") == "yes" or target is None:
        return True
    if state := target.get("state"):
        return state in _CONFIRMED_STATES
    return unit.get("approved") != "no" and target.get("state-qualifier") not in _SUGGESTIONS


def _entry(part: Part, place: Place, path: Path, options: ReadOptions) -> Entry:
    unit = part.unit
    unit_id = unit.get("id")
    stated = _inherited(unit, "target-language", "trgLang")
    if stated is None and (target := unit.find("{*}target")) is not None:
        stated = target.get(XML_LANG)
    segment = Segment(
        inline_text(part.source, path),
        inline_text(part.target, path),
        (f"{unit_id}:{part.name}" if part.name else unit_id) if unit_id else place.position + 1,
        options.pretokenized,
        language_tag(stated or options.target_language),
        _inherited(unit, "original"),
        origin=place,
        source_language=language_tag(
            _inherited(unit, "source-language", "srcLang") or options.source_language
        ),
    )
    unusable = why_unusable(segment, options)
    if _inherited(unit, "translate") == "no" or unit.get("restype") == "x-gettext-domain-header":
        unusable = "untranslatable"
    elif part.state in _NOT_STARTED and segment.translation == segment.source:
        unusable = "untranslated"  # extraction tools fill the target with a copy
    return Entry(
        segment,
        unit.sourceline,
        unusable or (None if part.confirmed else "unconfirmed"),
        unusable or ("locked" if part.locked else None),
    )


def _inherited(element: Element | None, *names: str) -> str | None:
    """One of these attributes, from the element or the nearest ancestor that has one."""
    while element is not None:
        for name in names:
            if value := element.get(name):
                return value
        element = element.getparent()
    return None
