"""Results in XLIFF: ITS 2.0 quality markup for programs, and notes, which editors show."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import cast
from xml.sax.saxutils import quoteattr

from lxml import etree

from selfqe.data.formats.entries import OUR_NAME
from selfqe.data.formats.inline import Element, local_name
from selfqe.data.formats.remarks import remarks
from selfqe.data.formats.xliff import UnitPart, XliffOrigin, is_our_note
from selfqe.data.formats.xliff_document import (
    ANNOTATOR,
    ITS,
    NOT_XML,
    XML_ID,
    XliffDocument,
    escaped,
    is_rated_by_us,
    note_prefix,
    our_notes,
    tag_name,
)
from selfqe.encoding.markup import MARKUP
from selfqe.segments import Assessment

# If another tool has put attributes that begin like these on a target, ours cannot go there.
_CLASHING_ATTRIBUTES = f"{{{ITS}}}annotatorsRef", f"{{{ITS}}}locQuality"
_ISSUE_TYPES = {
    "tag": "markup",
    "placeholder": "markup",
    "number": "numbers",
    "untranslated": "untranslated",
    "glossary": "terminology",
    "plural": "omission",
    "accelerator": "markup",
    "punctuation": "typographical",
    "spaces": "whitespace",
    "url": "pattern-problem",
    "length": "length",
    "inconsistent": "inconsistency",
    "memory": "inconsistency",
}


def annotate_xliff(raw: bytes, assessments: Iterable[Assessment], path: Path) -> bytes:
    """The file with each assessment on its target, in place of what an earlier run added."""
    document = _Annotated(raw, path)
    for assessment in assessments:
        document.add(
            assessment, document.parts[cast(XliffOrigin, assessment.segment.origin).position]
        )
    return document.finished()


def new_xliff(assessments: Iterable[Assessment]) -> Iterator[str]:
    """An XLIFF 1.2 file, in pieces, with a <file> element for each pair of languages."""
    units: dict[tuple[str, str | None], list[str]] = defaultdict(list)
    for number, assessment in enumerate(assessments, 1):
        segment = assessment.segment
        attributes, issues = _quality(assessment, "its", f"selfqe-{number}", "#")
        note = _note(assessment, f'note from="{OUR_NAME}"')
        codes: dict[tuple[str, int], int] = {}
        units[segment.source_language or "und", segment.language].append(
            f'<trans-unit id="{number}" resname={_quoted(str(segment.id))} xml:space="preserve">'
            f"<source>{_with_codes(segment.source, codes)}</source>"
            f"<target{attributes}>{_with_codes(segment.translation, codes)}</target>"
            f"{note}{issues}</trans-unit>\n"
        )
    yield (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2"'
        f' xmlns:its="{ITS}" its:version="2.0">\n'
    )
    for (source, target), body in units.items() or [(("und", None), [])]:
        yield f'<file original="segments" datatype="plaintext" source-language={_quoted(source)}'
        yield f" target-language={_quoted(target)}><body>\n" if target else "><body>\n"
        yield from (*body, "</body></file>\n")
    yield "</xliff>\n"


class _Annotated(XliffDocument):
    def __init__(self, raw: bytes, path: Path) -> None:
        super().__init__(raw, path)
        self._remove_earlier_results()
        self._numbers = count(1)
        self._beside: dict[Element, list[tuple[str, str]]] = defaultdict(list)  # notes and issues
        its_is_taken = re.search(rf"""xmlns:its\s*=\s*+(?!["']{ITS}["'])""", self.text)
        self._prefix = "w3its" if its_is_taken else "its"

    def add(self, assessment: Assessment, part: UnitPart) -> None:
        """Put the rating on a segment's target, and keep its note and issues for `finished`.

        XLIFF 2 allows no foreign attributes on a target, so there they go on a `mrk` around its
        text.
        """
        number = next(self._numbers)
        if number == 1:
            self._declare_its()
        is_version_2, target = local_name(part.unit) == "unit", self.extents[part.target]
        fragment = "#its=" if is_version_2 else "#"
        attributes, issues = _quality(assessment, self._prefix, f"selfqe-{number}", fragment)
        is_rated = any(
            name.startswith(_CLASHING_ATTRIBUTES) for name in cast(Element, part.target).attrib
        )
        if is_version_2 or (is_rated and not is_rated_by_us(part.target)):
            mark = tag_name("mrk", part.unit)
            kind = f'id="selfqe-m{number}" type="its:generic"' if is_version_2 else 'mtype="x-its"'
            self.insert(target.inside, f"<{mark} {kind}{attributes}>")
            self.insert(target.closing, f"</{mark}>")
        else:
            self.insert(target.inside - 1, attributes)
        author, subject = ("category", "appliesTo") if is_version_2 else ("from", "annotates")
        opening = f'{tag_name("note", part.unit)} {author}="{OUR_NAME}" {subject}="target"'
        self._beside[part.unit].append((_note(assessment, opening, note_prefix(part)), issues))

    def finished(self) -> bytes:
        """Add the notes and issues where this version's schema allows them, and give the file."""
        for unit, additions in self._beside.items():
            notes, issues = map("".join, zip(*additions, strict=True))
            namespace = etree.QName(unit).namespace or ""
            own = [x for x in unit.iterchildren(f"{{{namespace}}}*") if not _only_our_notes(x)]
            if local_name(unit) != "unit":
                self.insert(self.extents[own[-1]].end, notes)
                self.insert(self.extents[unit].closing, issues)
                continue
            self.insert(self.extents[unit].inside, issues)
            if local_name(own[0]) == "notes":
                self.insert(self.extents[own[0]].closing, notes)
            elif notes:
                holder = tag_name("notes", unit)
                self.insert(self.extents[own[0]].start, f"<{holder}>{notes}</{holder}>")
        return self.content("xmlcharrefreplace")

    def _declare_its(self) -> None:
        at = self.extents[self.root].inside - 1
        if self._prefix not in self.root.nsmap:
            self.insert(at, f' xmlns:{self._prefix}="{ITS}"')
        if self.root.get(f"{{{ITS}}}version") is None:
            self.insert(at, f' {self._prefix}:version="2.0"')

    def _remove_earlier_results(self) -> None:
        self.remove_notes(our_notes(self.root))
        for issues in self.root.iter(f"{{{ITS}}}locQualityIssues"):
            if issues.get(XML_ID, "").startswith("selfqe-"):
                self.remove(issues)
        for element in filter(is_rated_by_us, self.extents):
            self.remove_rating(element)


def _only_our_notes(element: Element) -> bool:
    notes = element.findall("*") if local_name(element) == "notes" else [element]
    return bool(notes) and all(map(is_our_note, notes))


def _note(assessment: Assessment, opening: str, prefix: str = "") -> str:
    """The XML of a note, or "" if there is nothing to say. `opening` is its name and attributes."""
    text = "\n".join(remarks(assessment))
    return text and f"<{opening}>{escaped(prefix + text)}</{opening.split()[0]}>"


def _quality(assessment: Assessment, its: str, name: str, fragment: str) -> tuple[str, str]:
    """The attributes for a target, and the list of issues that they refer to by `name`."""
    issues = "".join(
        f'<{its}:locQualityIssue locQualityIssueType="{kind}"'
        f" locQualityIssueComment={_quoted(comment)}/>"
        for kind, comment in _issues(assessment)
    )
    attributes = f' {its}:annotatorsRef="{ANNOTATOR}"'
    if assessment.score is not None:
        attributes += f' {its}:locQualityRatingScore="{100 * assessment.score:.2f}"'
    if not issues:
        return attributes, ""
    return (
        f'{attributes} {its}:locQualityIssuesRef="{fragment}{name}"',
        f'<{its}:locQualityIssues xml:id="{name}">{issues}</{its}:locQualityIssues>',
    )


def _issues(assessment: Assessment) -> Iterator[tuple[str, str]]:
    """An ITS type and a comment. A model does not say what kind of error a word is."""
    for issue in assessment.issues:
        yield _ISSUE_TYPES.get(issue.check, "other"), issue.reason
    for word in assessment.words:
        if word.tag == "BAD" and assessment.score is not None:
            yield "uncategorized", f"Probably wrong: {word.text}"


def _with_codes(text: str, codes: dict[tuple[str, int], int]) -> str:
    """Escaped text, its markup in `ph` elements. `codes` gives the same markup the same id."""
    start, *between = map(escaped, MARKUP.split(text))
    pieces, seen = [start], Counter[str]()
    for code, after in zip(MARKUP.findall(text), between, strict=True):
        seen[code] += 1
        number = codes.setdefault((code, seen[code]), len(codes) + 1)
        pieces.append(f'<ph id="{number}">{escaped(code)}</ph>{after}')
    return "".join(pieces)


def _quoted(text: str) -> str:
    return quoteattr(NOT_XML.sub("\ufffd", text))
