"""Decisions, spliced into an XLIFF file: the corrected target, and the status of its segment."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, cast

from lxml import etree
from rapidfuzz.distance import Levenshtein

from selfqe.data.formats.entries import Entry, ReadOptions
from selfqe.data.formats.inline import SDL_CONFIRMED, Element, Role, inline_pieces, local_name
from selfqe.data.formats.splicing import Refused
from selfqe.data.formats.xliff import (
    CONFIRMED_STATES,
    MEMOQ,
    PHRASE,
    PHRASE_END,
    PHRASE_START,
    UnitPart,
    XliffOrigin,
    is_phrase,
    sdl_name,
    sdl_statuses,
)
from selfqe.data.formats.xliff_document import (
    ITS,
    NOT_XML,
    XML_ID,
    XliffDocument,
    escaped,
    is_our_mark,
    is_rated_by_us,
    note_prefix,
    our_notes,
    tag_name,
)
from selfqe.data.lines import read_bytes

_WORD_OR_SIGN = r"\w+|(?s:.)"
_PHRASE_CODE = re.compile(f"{PHRASE_START.pattern}|{PHRASE_END.pattern}|{_WORD_OR_SIGN}")


class _Token(NamedTuple):
    """A word, a sign or a tag of a source or target."""

    shown: str  # in the segment's text; empty for an annotation or a tracked deletion
    role: Role
    xml: str = ""  # of a tag, as the file spells it
    end: str = ""  # the XML that ends a start tag


class XliffEditor:
    def __init__(self, path: Path, options: ReadOptions) -> None:
        self._path, self._document = path, XliffDocument(read_bytes(path), path)
        self._is_phrase = is_phrase(self._document.root)
        self._decided: dict[Element, list[UnitPart]] = defaultdict(list)  # by unit

    def decide(self, entry: Entry, translation: str) -> None:
        document = self._document
        part = document.parts[cast(XliffOrigin, entry.segment.origin).position]
        is_corrected = translation != entry.segment.translation
        if is_corrected:
            _, inside, closing, _ = document.extents[part.target]
            document.edits.append((inside, closing, self._corrected(part, translation)))
        self._remove_rating(part, is_corrected)
        status = sdl_statuses(part.unit).get(_sdl_id(part))
        if status is not None and is_corrected:
            document.set(status, "origin", "interactive")  # it is no longer a memory's match
            for name in "percent", "text-match", "origin-system":
                document.set(status, name, None)
        self._decided[part.unit].append(part)

    def content(self) -> bytes:
        sizes = Counter(part.unit for part in self._document.parts)
        for unit, parts in self._decided.items():
            prefixes = tuple(map(note_prefix, parts))
            notes = (note for note in our_notes(unit) if (note.text or "").startswith(prefixes))
            self._document.remove_notes(notes)
            if local_name(unit) == "unit":
                self._confirm_in_version_2(parts)
            elif statuses := sdl_statuses(unit):
                self._confirm_for_trados(statuses, parts)
            elif len(parts) == sizes[unit]:  # its segments share one status
                self._confirm_in_version_1(parts[0])
        return self._document.content("xmlcharrefreplace")

    def _remove_rating(self, part: UnitPart, is_corrected: bool) -> None:
        """Remove our score and issues from a segment, now that a person has judged it."""
        for element in filter(is_rated_by_us, cast(Element, part.target).iter(etree.Element)):
            if element is part.target or not is_corrected:
                self._document.remove_rating(element)
            name = element.get(f"{{{ITS}}}locQualityIssuesRef", "").rpartition("selfqe-")[2]
            for issues in part.unit.iterchildren(f"{{{ITS}}}locQualityIssues"):
                if issues.get(XML_ID) == f"selfqe-{name}":
                    self._document.remove(issues)

    def _confirm_in_version_2(self, parts: list[UnitPart]) -> None:
        for part in parts:
            segment = cast(Element, part.target).getparent()
            if local_name(segment) == "segment" and part.state not in CONFIRMED_STATES:
                self._document.set(segment, "state", "translated")
                self._document.set(segment, "subState", None)  # which refined the old state

    def _confirm_for_trados(self, statuses: dict[str, Element], parts: list[UnitPart]) -> None:
        names = {_sdl_id(part) for part in parts}
        for name, status in statuses.items():
            is_decided = name in names or "" in names  # where the unit was read as one segment
            if is_decided and status.get("conf") not in SDL_CONFIRMED:
                self._document.set(status, "conf", "Translated")

    def _confirm_in_version_1(self, part: UnitPart) -> None:
        document, unit = self._document, part.unit
        target = unit.find("{*}target")
        statuses = {f"{MEMOQ}status": "ManuallyConfirmed", f"{PHRASE}confirmed": "1"}
        own = {name: value for name, value in statuses.items() if unit.get(name)}
        for name, value in own.items() if not part.confirmed else ():
            document.set(unit, name, value)
        state = target.get("state")
        if state not in CONFIRMED_STATES and (state or not own):
            document.set(target, "state", "translated")
        if unit.get("approved") == "no":
            document.set(unit, "approved", "yes")

    def _corrected(self, part: UnitPart, correction: str) -> str:
        """The XML for the corrected target. Its codes come from the old target or the source."""
        old = list(self._tokens(part.target))
        new = _with_annotations(_tokenised(correction, old, list(self._tokens(part.source))), old)
        pieces, ends = [], []
        for token in new:
            if token.role == "start":
                ends.append(token.end)
            if token.role == "end" and not (ends and token.xml in ("", ends[-1])):
                raise Refused("its tags cross each other, or a comment or tracked change")
            is_text = token.role == "text"
            xml = ends.pop() if token.role == "end" else token.xml
            pieces.append(self._as_xml(token.shown, part.unit) if is_text else xml)
        if ends:
            raise Refused("the correction leaves a tag open")
        return "".join(pieces)

    def _as_xml(self, text: str, unit: Element) -> str:
        if not NOT_XML.fullmatch(text):
            return escaped(text).replace("\n", self._document.line_end)
        if local_name(unit) != "unit":
            raise Refused(f"XLIFF 1.2 cannot hold the character {text!r}")
        return f'<{tag_name("cp", unit)} hex="{ord(text):04X}"/>'

    def _tokens(self, holder: Element | None) -> Iterator[_Token]:
        document = self._document
        for shown, role, element in inline_pieces(holder, self._path):
            if role == "text":
                yield from self._text_tokens(shown)
            elif element not in document.extents:  # a comment or an instruction
                yield _Token("", role, etree.tostring(element, encoding=str, with_tail=False))
            elif not is_our_mark(element):
                start, inside, closing, end = document.extents[element]
                opening, ending = document.text[start:inside], document.text[closing:end]
                if role == "whole":
                    yield _Token(shown, role, document.text[start:end])
                    continue
                if not ending:  # <g id="1"/>, which a correction may fill
                    opening = f"{opening[:-2]}>"
                    ending = f"</{tag_name(local_name(element), element)}>"
                yield _Token(shown, role, opening if role == "start" else ending, ending)

    def _text_tokens(self, text: str) -> Iterator[_Token]:
        for found in re.finditer(_PHRASE_CODE if self._is_phrase else _WORD_OR_SIGN, text):
            if PHRASE_START.fullmatch(found[0]):
                end = escaped(f"<{found[1]}}}")
                yield _Token(f'<g id="{found[1]}">', "start", escaped(found[0]), end)
            elif PHRASE_END.fullmatch(found[0]):
                yield _Token("</g>", "end")
            else:
                yield _Token(found[0], "text")


def _sdl_id(part: UnitPart) -> str:
    return sdl_name(cast(Element, part.target).get("mid"))


def _codes_of(tokens: list[_Token]) -> Counter[str]:
    return Counter(token.shown for token in tokens if token.shown and token.role != "text")


def _tokenised(correction: str, old: list[_Token], source: list[_Token]) -> list[_Token]:
    """Split the correction into words, signs and inline codes.

    It may use each code as often as the old target or the source does, and must keep the codes that
    both of them have.
    """
    codes: dict[str, deque[_Token]] = defaultdict(deque)
    for tokens in old, source:
        seen = Counter[str]()
        for token in (each for each in tokens if each.shown and each.role != "text"):
            seen[token.shown] += 1
            if seen[token.shown] > len(codes[token.shown]):
                codes[token.shown].append(token)
    tokens = []
    for shown in re.findall("|".join([*map(re.escape, codes), _WORD_OR_SIGN]), correction):
        if shown not in codes:
            tokens.append(_Token(shown, "text"))
        elif shown == "</g>":  # it ends whichever code is open
            tokens.append(_Token(shown, "end"))
        elif codes[shown]:
            tokens.append(codes[shown].popleft())
        else:
            raise Refused(f"the correction repeats {shown}")
    kept = Counter(token.shown for token in tokens)
    # A code that was retyped in another spelling counts as lost, since it would become text.
    if lost := (_codes_of(old) & _codes_of(source)) - kept:
        raise Refused(f"the correction loses {next(iter(lost))}")
    return tokens


def _with_annotations(new: list[_Token], old: list[_Token]) -> Iterator[_Token]:
    """Put the old target's comments and tracked changes back, beside the same words.

    The review page does not show them, so the correction lacks them.
    """
    before = [token.shown for token in old if token.shown]
    places = {0: 0}  # from a gap between the old tokens to one between the new
    for edit in Levenshtein.opcodes(before, [x.shown for x in new]).as_list():
        _, start, end, new_start, new_end = edit
        places |= {at: min(new_start + at - start, new_end) for at in range(start + 1, end)}
        places[end] = new_end if end else 0
    passed = done = 0
    for token in old:
        if token.shown:
            passed += 1
        else:
            yield from new[done : (done := places[passed])]
            yield token
    yield from new[done:]
