"""XLIFF 1.2 and 2.x, with the statuses that Trados, memoQ and Phrase add."""

import codecs
import re
from collections import Counter
from collections.abc import Container, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from selfqe.data.formats.entries import (
    OUR_NAME,
    Entry,
    ReadOptions,
    as_notes,
    language_tag,
    length_limit,
    unit_entry,
)
from selfqe.data.formats.inline import (
    SAFE_PARSING,
    SDL_CONFIRMED,
    XML_LANG,
    Element,
    inline_text,
    is_not_text,
    local_name,
    xml_errors,
)
from selfqe.data.lines import read_bytes
from selfqe.errors import InputError
from selfqe.segments import Details, Segment

_SDL = "{http://sdl.com/FileTypes/SdlXliff/1.0}"
MEMOQ = "{MQXliff}"
PHRASE = "{http://www.memsource.com/mxlf/2.0}"
_SIZES = "{urn:oasis:names:tc:xliff:sizerestriction:2.0}"
_UNITS_AND_GROUPS = ("trans-unit", "unit", "group")
CONFIRMED_STATES = ("translated", "reviewed", "final", "signed-off")
_SUGGESTIONS = ("fuzzy-match", "leveraged-mt", "mt-suggestion", "tm-suggestion")
_NOT_STARTED = ("new", "needs-translation", "initial")
_NO = ("false", "0", "no", "")
_LETTER = re.compile(r"[^\W\d_]")
# Phrase spells paired inline codes in the text: `{1>bold<1}`.
PHRASE_START, PHRASE_END = re.compile(r"\{([\w^]{1,8})>"), re.compile(r"<[\w^]{1,8}\}")
# Comments, CDATA, instructions and declarations; then a tag, with a group for an end tag's slash.
_MARKUP = re.compile(
    r"""<!--.*?-->|<!\[CDATA\[.*?]]>|<\?.*?\?>|<!(?:[^>"'\[]|"[^"]*+"|'[^']*+')*+"""
    r"""|<(/?)(?:[^>"']|"[^"]*+"|'[^']*+')*+>""",
    re.DOTALL,
)


class UnitPart(NamedTuple):
    """The elements of one segment. Where a unit is segmented they are smaller than the unit."""

    unit: Element
    name: str | None  # within its unit, where that has several
    source: Element | None
    target: Element | None
    state: str | None
    confirmed: bool
    language: str | None  # as its <target> states it
    locked: bool = False


class XliffOrigin(NamedTuple):
    """A segment's origin in an XLIFF file."""

    raw: bytes  # the whole file, which is smaller than its tree, and may have come from a pipe
    position: int  # among `parts`


class Extent(NamedTuple):
    """Where an element lies: its start tag is `start:inside`, its end tag `closing:end`."""

    start: int
    inside: int
    closing: int
    end: int


class _Scope(NamedTuple):
    """What holds for an element, because it or one of the elements around it says so."""

    file: Element | None = None
    attributes: Mapping[str, str] = {}
    contexts: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    counts_code_points: bool = False  # in XLIFF 2's size restrictions


class Xliff:
    """A parsed file, for reading its segments and for writing results into it."""

    def __init__(self, raw: bytes, path: Path) -> None:
        self._raw = raw
        # Trados embeds the original document, as one text that is past the parser's usual limit.
        with xml_errors(path):
            self.root = etree.fromstring(raw, etree.XMLParser(huge_tree=True, **SAFE_PARSING))
        if local_name(self.root) != "xliff":
            raise InputError(f"{path}: not XLIFF; its root element is <{local_name(self.root)}>")

    @property
    def encoding(self) -> str:
        """The file's encoding, named so that decoding keeps a byte-order mark as a character."""
        if self._raw.startswith((codecs.BOM_UTF16_LE, b"<\0")):
            return "utf-16-le"
        if self._raw.startswith((codecs.BOM_UTF16_BE, b"\0<")):
            return "utf-16-be"
        stated = self.root.getroottree().docinfo.encoding
        return "utf-8" if self._raw.startswith(codecs.BOM_UTF8) else stated

    def parts(self) -> Iterator[UnitPart]:
        """Every segment of the file in order, whatever its status."""
        own = self.root.tag.removesuffix("xliff")  # the namespace, which extensions do not share
        for unit in self.root.iter(f"{own}trans-unit", f"{own}unit"):
            yield from (_parts_in_version_2 if local_name(unit) == "unit" else _parts_in_version_1)(
                unit, own
            )

    def extents(self, text: str) -> dict[Element, Extent]:
        """Where each element lies in the file's text, which lxml does not tell."""
        elements, unclosed = self.root.iter(etree.Element), []
        extents = {}
        for tag in _MARKUP.finditer(text):
            if tag[1] == "":
                unclosed.append((next(elements), tag.span()))
            if tag[1] == "/" or (tag[1] == "" and tag[0].endswith("/>")):
                element, opening = unclosed.pop()
                extents[element] = Extent(*opening, tag.start() if tag[1] else tag.end(), tag.end())
        return extents


def read_xliff(path: Path, options: ReadOptions, skipped: Counter[str]) -> Iterator[Entry]:
    raw = read_bytes(path)
    xliff = Xliff(raw, path)
    spells_codes = is_phrase(xliff.root)
    scopes: dict[Element, _Scope] = {}
    unit, scope = None, _Scope()
    with xml_errors(path):
        for position, part in enumerate(xliff.parts()):
            if part.unit is not unit:
                unit, scope = part.unit, _scope(part.unit, _parent_scope(part.unit, scopes))
            texts = [inline_text(each, path) for each in (part.source, part.target)]
            if spells_codes:
                texts = [PHRASE_START.sub(r'<g id="\1">', text) for text in texts]
                texts = [PHRASE_END.sub("</g>", text) for text in texts]
            yield _entry(part, scope, texts, XliffOrigin(raw, position), options)


def is_phrase(root: Element) -> bool:
    return PHRASE[1:-1] in root.nsmap.values()


def sdl_statuses(unit: Element) -> dict[str, Element]:
    """The elements in which Trados keeps each segment's status, by `sdl_name`."""
    return {sdl_name(each.get("id")): each for each in unit.iter(f"{_SDL}seg")}


def sdl_name(name: str | None) -> str:
    """One spelling for the name of a Trados segment.

    Half of a split segment is "1 a" in its status, and "1_x0020_a" in its `mrk`.
    """
    return (name or "").replace(" ", "_x0020_")


def _parts_in_version_2(unit: Element, own: str) -> Iterator[UnitPart]:
    several, numbers = len(unit.findall(f"{own}segment")) > 1, Counter[str]()
    for each in unit.iterchildren(f"{own}segment", f"{own}ignorable"):
        numbers[kind := local_name(each)] += 1
        source, target = each.find(f"{own}source"), each.find(f"{own}target")
        state = each.get("state")
        confirmed = state in (None, *CONFIRMED_STATES)
        part = UnitPart(unit, None, source, target, state, confirmed, None)
        if kind == "segment":
            yield part._replace(name=each.get("id", str(numbers[kind])) if several else None)
        elif _LETTER.search(text := _text_outside(target)) and text != _text_outside(source):
            yield part._replace(name=each.get("id", f"ignorable-{numbers[kind]}"), confirmed=False)


def _parts_in_version_1(unit: Element, own: str) -> list[UnitPart]:
    source, segmented, target = (unit.find(own + n) for n in ("source", "seg-source", "target"))
    state, language = (None if target is None else target.get(n) for n in ("state", XML_LANG))
    if unit.get(f"{MEMOQ}status") == "NotStarted":
        state = "new"
    locked = any(unit.get(f"{tool}locked", "").lower() not in _NO for tool in (MEMOQ, PHRASE))
    confirmed = _is_confirmed(unit, target)
    whole = UnitPart(unit, None, source, target, state, confirmed, language, locked)
    sources = unit.findall(f"{own}seg-source//{own}mrk[@mtype='seg']")
    if not sources:
        return [whole]
    marks = unit.iterfind(f"{own}target//{own}mrk[@mtype='seg']")
    targets = {mark.get("mid"): mark for mark in marks}
    statuses = sdl_statuses(unit)
    parts = []
    for mark in sources:
        mid = mark.get("mid")
        name = mid if len(sources) > 1 else None
        part = whole._replace(name=name, source=mark, target=targets.get(mid))
        status = statuses.get(sdl_name(mid))
        if status is not None:
            confirmed = status.get("conf") in SDL_CONFIRMED
            part = part._replace(confirmed=confirmed, locked=status.get("locked") == "true")
        parts.append(part)
    # Text that lies outside the segments belongs to none of them, so then the unit is one segment.
    outside = _text_outside(target, {part.target for part in parts})
    source_outside = _text_outside(segmented, set(sources))
    loses_text = _LETTER.search(outside + source_outside) or outside not in ("", source_outside)
    if not loses_text or not _text_outside(target):
        return parts
    confirmed, locked = all(x.confirmed for x in parts), all(x.locked for x in parts)
    return [whole._replace(confirmed=confirmed, locked=locked)]


def _text_outside(element: Element | None, marks: Container[Element] = ()) -> str:
    """The element's text outside these `marks`, without spaces and native code."""
    if element is None or element in marks or is_not_text(element):
        return ""
    inner = (_text_outside(child, marks) + (child.tail or "") for child in element)
    return "".join("".join([element.text or "", *inner]).split())


def _is_confirmed(unit: Element, target: Element | None) -> bool:
    """Whether a 1.2 unit is confirmed. A tool's own status counts first, and none means yes."""
    if memoq := unit.get(f"{MEMOQ}status"):
        return "Confirmed" in memoq or memoq == "Proofread"
    if phrase := unit.get(f"{PHRASE}confirmed"):  # the step of the workflow that confirmed it
        return phrase not in _NO
    if unit.get("approved") == "yes" or target is None:
        return True
    if state := target.get("state"):
        return state in CONFIRMED_STATES
    return unit.get("approved") != "no" and target.get("state-qualifier") not in _SUGGESTIONS


def _entry(
    part: UnitPart, scope: _Scope, texts: list[str], place: XliffOrigin, options: ReadOptions
) -> Entry:
    unit, (source, target), stated = part.unit, texts, scope.attributes.get
    key = ":".join(filter(None, (unit.get("id"), part.name))) if unit.get("id") else ""
    file = unit if scope.file is None else scope.file
    language = stated("target-language") or stated("trgLang") or part.language
    source_language = language_tag(stated("source-language") or stated("srcLang"))
    details = Details(
        ", ".join(as_notes([unit.get("resname") or unit.get("name", ""), *scope.contexts])),
        scope.notes,
        None if part.name else _max_length(unit, scope),  # it is for all its segments together
        confirmed=part.confirmed,
    )
    segment = Segment(
        source,
        target,
        key or place.position + 1,
        options.pretokenized,
        language_tag(language) or language_tag(options.target_language),
        file.get("original") or None,
        origin=place,
        source_language=source_language or language_tag(options.source_language),
        section=file.get("original") or file.get("id", ""),
        key=key,
        context=key,
        details=details,
    )
    if stated("translate") == "no" or unit.get("restype") == "x-gettext-domain-header":
        return Entry(segment, unit.sourceline, "untranslatable", "untranslatable")
    if part.state in _NOT_STARTED and source == target:  # extraction tools fill in a copy
        segment = replace(segment, translation="")
    return unit_entry(segment, unit.sourceline, options, part.locked)


def is_our_note(element: Element) -> bool:
    return local_name(element) == "note" and OUR_NAME in map(element.get, ("from", "category"))


def _parent_scope(element: Element, known: dict[Element, _Scope]) -> _Scope:
    """The scope of the element's parent, which `known` caches for its many other children."""
    if (parent := element.getparent()) is None:
        return _Scope()
    if parent not in known:
        known[parent] = _scope(parent, _parent_scope(parent, known))
    return known[parent]


def _scope(element: Element, outer: _Scope) -> _Scope:
    """The `outer` scope with what this element adds: its attributes, contexts and notes."""
    kind, counts_code_points = local_name(element), outer.counts_code_points
    contexts, notes = list[str](), list[str]()
    for child in element if kind in ("file", *_UNITS_AND_GROUPS) else ():
        if (name := local_name(child)) in _UNITS_AND_GROUPS:  # which come after all that counts
            break
        if kind == "file":
            counts_code_points |= child.get("generalProfile") == "xliff:codepoints"
        elif name == "context-group":
            contexts += (each.text or "" for each in child.iter("{*}context"))
        elif name in ("note", "notes"):
            own = [child] if name == "note" else child.iter("{*}note")
            notes += [_note_text(each) for each in own if not is_our_note(each)]
    return _Scope(
        element if kind == "file" else outer.file,
        {**outer.attributes, **{name: value for name, value in element.items() if value}},
        (*contexts, *outer.contexts),
        as_notes([*notes, *outer.notes]),
        counts_code_points,
    )


def _note_text(note: Element) -> str:
    return "".join(note.itertext()) if len(note) else note.text or ""


def _max_length(unit: Element, scope: _Scope) -> int | None:
    """The unit's limit, if it is in characters. By default, XLIFF 1.2 counts pixels."""
    if restriction := unit.get(f"{_SIZES}sizeRestriction"):  # "80", or a range such as "1,80"
        return length_limit(restriction.split(",")[-1]) if scope.counts_code_points else None
    stated = scope.attributes.get
    return length_limit(stated("maxwidth")) if stated("size-unit") == "char" else None
