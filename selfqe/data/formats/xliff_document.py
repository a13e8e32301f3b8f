"""An XLIFF file that is being changed, and the results that an earlier run left in it.

An XML library would write the user's file again in its own spelling, so the changes are spliced
into the original bytes instead.
"""

import re
from collections.abc import Iterable
from pathlib import Path
from xml.sax.saxutils import escape

from lxml import etree

from selfqe.data.formats.inline import Element, local_name
from selfqe.data.formats.splicing import Splicer
from selfqe.data.formats.xliff import UnitPart, Xliff, is_our_note

ITS = "http://www.w3.org/2005/11/its"
ANNOTATOR = "localization-quality-rating|urn:selfqe"
NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
_ADDED = ("annotatorsRef", "locQualityRatingScore", "locQualityIssuesRef")
_ATTRIBUTE = re.compile(r"""\s([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""")


class XliffDocument(Splicer):
    def __init__(self, raw: bytes, path: Path) -> None:
        xliff = Xliff(raw, path)
        super().__init__(raw, xliff.encoding, path)
        self.root, self.parts = xliff.root, list(xliff.parts())
        self.extents = xliff.extents(self.text)

    def set(self, element: Element, name: str, value: str | None) -> None:
        """Give an attribute, such as `state` or `{namespace}status`, a value, or remove it."""
        if element.get(name) == value:
            return
        start, inside, *_ = self.extents[element]
        wanted = etree.QName(name)
        prefixes = [f"{x}:" for x, uri in element.nsmap.items() if x and uri == wanted.namespace]
        spellings = [prefix + wanted.localname for prefix in prefixes or [""]]
        for found in _ATTRIBUTE.finditer(self.text, start, inside):
            if found[1] in spellings:
                within = found.start(2) + 1, found.end() - 1
                self.edits.append((*found.span(), "") if value is None else (*within, value))
                return
        end = inside - (2 if self.text.endswith("/>", start, inside) else 1)
        self.insert(end, f' {spellings[0]}="{value}"')

    def remove(self, element: Element) -> None:
        extent = self.extents[element]
        self.edits.append((extent.start, extent.end, ""))

    def remove_rating(self, element: Element) -> None:
        """Remove our ITS attributes, or the whole `mrk` if we added it to hold them."""
        start, inside, closing, end = self.extents[element]
        if is_our_mark(element):
            self.edits += (start, inside, ""), (closing, end, "")
        else:
            for name in _ADDED:
                self.set(element, f"{{{ITS}}}{name}", None)

    def remove_notes(self, notes: Iterable[Element]) -> None:
        """Remove the notes, and any `<notes>` that they leave empty, which XLIFF 2 forbids."""
        going = dict.fromkeys(notes)
        for holder in dict.fromkeys(note.getparent() for note in going):
            children = list(holder.iterchildren(etree.Element))
            is_emptied = local_name(holder) == "notes" and all(x in going for x in children)
            for each in [holder] if is_emptied else filter(going.__contains__, children):
                self.remove(each)


def is_rated_by_us(element: Element) -> bool:
    return element.get(f"{{{ITS}}}annotatorsRef") == ANNOTATOR


def is_our_mark(element: Element) -> bool:
    return (
        local_name(element) == "mrk" and element.get("mtype") != "seg" and is_rated_by_us(element)
    )


def our_notes(element: Element) -> list[Element]:
    return list(filter(is_our_note, element.iter("{*}note")))


def note_prefix(part: UnitPart) -> str:
    """How our note on a segment begins. A note belongs to a unit, which may have several."""
    return f"Segment {part.name}: " if part.name else ""


def tag_name(name: str, neighbour: Element) -> str:
    """The name with the namespace prefix that the file gives to XLIFF's own elements."""
    return f"{neighbour.prefix}:{name}" if neighbour.prefix else name


def escaped(text: str) -> str:
    return escape(NOT_XML.sub("\ufffd", text), {"\r": "&#13;"})
