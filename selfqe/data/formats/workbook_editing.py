"""Corrections, written into an XLSX workbook.

openpyxl drops what it does not know of when it saves, such as shapes and the results of formulas.
So only the XML of the changed cells is touched, and every other part of the file is copied.
"""

import io
from collections.abc import Iterator
from pathlib import Path
from posixpath import join, normpath, split
from typing import cast
from zipfile import ZipFile

from lxml import etree

from selfqe.data.formats.entries import Entry, ReadOptions
from selfqe.data.formats.inline import SAFE_PARSING, Element
from selfqe.data.formats.splicing import Refused
from selfqe.data.formats.tables import Row
from selfqe.data.formats.workbook import MAX_CELL, cell_text
from selfqe.data.lines import read_bytes

_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


class WorkbookEditor:
    def __init__(self, path: Path, options: ReadOptions) -> None:
        self._raw = read_bytes(path)
        self._archive = ZipFile(io.BytesIO(self._raw))
        self._sheets = dict(self._sheet_parts())
        self._rows: dict[str, dict[int, Element]] = {}  # of the parts that were opened, by number
        self._changed: dict[str, Element] = {}

    def decide(self, entry: Entry, translation: str) -> None:
        if translation == entry.segment.translation:
            return
        origin, text = cast(Row, entry.segment.origin), cell_text(translation)
        if len(text) > MAX_CELL:
            raise Refused(f"an XLSX cell holds {MAX_CELL:,} characters")
        part = self._sheets[origin.title]
        if part not in self._rows:
            self._rows[part] = dict(_numbered(self._parsed(part).iterfind("{*}sheetData/{*}row")))
        cell = _cell(self._rows[part][entry.line], entry.line, origin.texts[1] + 1)
        if cell.find("{*}f") is not None:
            raise Refused("its cell holds a formula")
        own = cell.tag.removesuffix("c")
        cell[:] = []
        cell.set("t", "inlineStr")  # the old text may be shared with other cells
        inline = etree.SubElement(cell, f"{own}is")
        etree.SubElement(inline, f"{own}t", {_XML_SPACE: "preserve"}).text = text
        self._changed[part] = cell.getroottree()

    def content(self) -> bytes:
        if not self._changed:
            return self._raw
        with ZipFile(buffer := io.BytesIO(), "w") as copy:
            for member in self._archive.infolist():
                content = self._archive.read(member)
                if tree := self._changed.get(member.filename):
                    content = etree.tostring(tree, encoding="UTF-8", standalone=True)
                copy.writestr(member, content)
        return buffer.getvalue()

    def _sheet_parts(self) -> Iterator[tuple[str, str]]:
        """Each sheet's title, and the name of its XML in the archive."""
        links = self._links("")
        book = next(part for link, part in links if link.get("Type").endswith("/officeDocument"))
        parts = {link.get("Id"): part for link, part in self._links(book)}
        for sheet in self._parsed(book).iterfind("{*}sheets/{*}sheet"):
            for name, value in sheet.items():
                if name.endswith("}id") and value in parts:
                    yield sheet.get("name"), parts[value]

    def _links(self, part: str) -> Iterator[tuple[Element, str]]:
        folder, name = split(part)
        for link in self._parsed(join(folder, "_rels", f"{name}.rels")).iterfind("{*}Relationship"):
            yield link, normpath(join("/", folder, link.get("Target"))).lstrip("/")

    def _parsed(self, part: str) -> Element:
        return etree.fromstring(self._archive.read(part), etree.XMLParser(**SAFE_PARSING))


def _numbered(elements: Iterator[Element]) -> Iterator[tuple[int, Element]]:
    """Number rows, or a row's cells, from 1. One that states no place follows the one before."""
    from openpyxl.utils import coordinate_to_tuple

    number = 0
    for element in elements:
        place = element.get("r") or str(number + 1)
        number = int(float(place)) if place[0].isdigit() else coordinate_to_tuple(place)[1]
        yield number, element


def _cell(row: Element, line: int, column: int) -> Element:
    """The row's cell in this column. It is added if it is missing, as for an empty translation."""
    from openpyxl.utils import get_column_letter

    cells = dict(_numbered(row.iterchildren("{*}c")))
    if column not in cells:
        place = f"{get_column_letter(column)}{line}"
        cells[column] = row.makeelement(row.tag.removesuffix("row") + "c", r=place)
        row.insert(sum(other < column for other in cells), cells[column])
    return cells[column]
