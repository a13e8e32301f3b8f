"""Results in XLIFF, as ITS 2.0 localization quality ratings and issues.

An XML library would write the user's file again in its own spelling, so the additions are spliced
into the original bytes instead.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from operator import itemgetter
from pathlib import Path
from typing import cast
from xml.sax.saxutils import escape, quoteattr

from selfqe.data.formats.inline import Element, local_name
from selfqe.data.formats.xliff import Place, UnitPart, Xliff
from selfqe.encoding.markup import MARKUP
from selfqe.errors import InputError
from selfqe.segments import Assessment

ITS = "http://www.w3.org/2005/11/its"
_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
_ANNOTATOR = "localization-quality-rating|urn:selfqe"
_ADDED = ("annotatorsRef", "locQualityRatingScore", "locQualityIssuesRef")
_ADDED_ATTRIBUTE = re.compile(rf"""\s[\w.-]+:(?:{"|".join(_ADDED)})=(?:"[^"]*"|'[^']*')""")
# How the attributes of other tools begin that ours would clash with.
_RIVALS = f"{{{ITS}}}annotatorsRef", f"{{{ITS}}}locQuality"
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
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

_Edit = tuple[int, int, str]  # the text that takes the place of `start:end`


def annotate(raw: bytes, assessments: Iterable[Assessment], path: Path) -> bytes:
    """The file with each assessment on its target, in place of what an earlier run added."""
    xliff = Xliff(raw, path)
    try:
        document = _Document(raw.decode(xliff.encoding), xliff)
    except (LookupError, UnicodeError):
        problem = f"cannot be written back in {xliff.encoding}; save it as UTF-8"
        raise InputError(f"{path}: {problem}") from None
    parts = list(xliff.parts())
    for assessment in assessments:
        document.add(assessment, parts[cast(Place, assessment.segment.origin).position])
    return document.edited().encode(xliff.encoding, "xmlcharrefreplace")


def new_xliff(assessments: Iterable[Assessment]) -> Iterator[str]:
    """An XLIFF 1.2 file, in pieces, with a <file> element for each pair of languages."""
    units: dict[tuple[str, str | None], list[str]] = defaultdict(list)
    for number, assessment in enumerate(assessments, 1):
        segment = assessment.segment
        attributes, issues = _quality(assessment, "its", f"selfqe-{number}", "#")
        # Few editors show ITS markup, and all show notes.
        comments = "\n".join(comment for _, comment, _ in _issues(assessment))
        note = f'<note from="selfqe">{_escaped(comments)}</note>' if comments else ""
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


class _Document:
    """The text of a file, and the edits to make to it."""

    def __init__(self, text: str, xliff: Xliff) -> None:
        self._text, self._root, self._extents = text, xliff.root, xliff.extents(text)
        self._edits = [edit for element in self._extents for edit in self._removal(element)]
        self._numbers = count(1)
        its_is_taken = re.search(rf"""xmlns:its\s*=\s*+(?!["']{ITS}["'])""", text)
        self._prefix = "w3its" if its_is_taken else "its"

    def add(self, assessment: Assessment, part: UnitPart) -> None:
        """XLIFF 2 allows no attributes of others on a target, so there a `mrk` holds its text."""
        number = next(self._numbers)
        if number == 1:
            self._declare_its()
        is_version_2 = local_name(part.unit) == "unit"
        unit, target = self._extents[part.unit], self._extents[part.target]
        fragment = "#its=" if is_version_2 else "#"
        attributes, issues = _quality(assessment, self._prefix, f"selfqe-{number}", fragment)
        is_rated = any(name.startswith(_RIVALS) for name in cast(Element, part.target).attrib)
        if is_version_2 or (is_rated and not _is_ours(part.target)):
            mark = f"{part.unit.prefix}:mrk" if part.unit.prefix else "mrk"
            kind = f'id="selfqe-m{number}" type="its:generic"' if is_version_2 else 'mtype="x-its"'
            self._insert(target.inside, f"<{mark} {kind}{attributes}>")
            self._insert(target.closing, f"</{mark}>")
        else:
            self._insert(target.inside - 1, attributes)
        # Each version's schema has its own place for elements of other namespaces.
        self._insert(unit.inside if is_version_2 else unit.closing, issues)

    def edited(self) -> str:
        pieces: list[str] = []
        done = 0
        for start, end, text in sorted(self._edits, key=itemgetter(0, 1)):
            pieces += self._text[done:start], text
            done = end
        return "".join([*pieces, self._text[done:]])

    def _insert(self, at: int, text: str) -> None:
        self._edits.append((at, at, text))

    def _declare_its(self) -> None:
        at = self._extents[self._root].inside - 1
        if self._prefix not in self._root.nsmap:
            self._insert(at, f' xmlns:{self._prefix}="{ITS}"')
        if self._root.get(f"{{{ITS}}}version") is None:
            self._insert(at, f' {self._prefix}:version="2.0"')

    def _removal(self, element: Element) -> Iterator[_Edit]:
        """The edits that take away what an earlier run added at this element."""
        start, inside, closing, end = self._extents[element]
        if element.tag == f"{{{ITS}}}locQualityIssues":
            if element.get(_XML_ID, "").startswith("selfqe-"):
                yield start, end, ""
        elif _is_ours(element):
            if local_name(element) == "mrk" and element.get("mtype") != "seg":
                yield from ((start, inside, ""), (closing, end, ""))
            else:
                for match in _ADDED_ATTRIBUTE.finditer(self._text, start, inside):
                    yield *match.span(), ""


def _is_ours(element: Element) -> bool:
    return element.get(f"{{{ITS}}}annotatorsRef") == _ANNOTATOR


def _quality(assessment: Assessment, its: str, name: str, fragment: str) -> tuple[str, str]:
    """The attributes for a target, and the list of issues that they refer to by `name`."""
    issues = "".join(
        f'<{its}:locQualityIssue locQualityIssueType="{kind}"'
        f' locQualityIssueComment={_quoted(comment)} locQualityIssueSeverity="{severity:.0f}"/>'
        for kind, comment, severity in _issues(assessment)
    )
    attributes = f' {its}:annotatorsRef="{_ANNOTATOR}"'
    if assessment.score is not None:
        attributes += f' {its}:locQualityRatingScore="{100 * assessment.score:.2f}"'
    if not issues:
        return attributes, ""
    return (
        f'{attributes} {its}:locQualityIssuesRef="{fragment}{name}"',
        f'<{its}:locQualityIssues xml:id="{name}">{issues}</{its}:locQualityIssues>',
    )


def _issues(assessment: Assessment) -> Iterator[tuple[str, str, float]]:
    """An ITS type, a comment and a severity in 0..100. A model does not say what kind of error."""
    for issue in assessment.issues:
        yield _ISSUE_TYPES.get(issue.check, "other"), issue.reason, 100
    for word in assessment.words:
        if word.tag == "BAD" and assessment.score is not None:
            yield "uncategorized", f"Probably wrong: {word.text}", 100 * (1 - word.score)


def _with_codes(text: str, codes: dict[tuple[str, int], int]) -> str:
    """Escaped text, its markup in `ph` elements. `codes` gives the same markup the same id."""
    start, *between = map(_escaped, MARKUP.split(text))
    pieces, seen = [start], Counter[str]()
    for code, after in zip(MARKUP.findall(text), between, strict=True):
        seen[code] += 1
        number = codes.setdefault((code, seen[code]), len(codes) + 1)
        pieces.append(f'<ph id="{number}">{_escaped(code)}</ph>{after}')
    return "".join(pieces)


def _escaped(text: str) -> str:
    return escape(_NOT_XML.sub("\ufffd", text), {"\r": "&#13;"})


def _quoted(text: str) -> str:
    return quoteattr(_NOT_XML.sub("\ufffd", text))
