"""What TMX and XLIFF share: safe parsing, and the text of an element with inline codes."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from lxml import etree

from selfqe.errors import InputError

Element = Any  # lxml ships no type hints
Role = Literal["text", "whole", "start", "end"]  # "whole" is an element without text of its own
_Piece = tuple[str, Role, Element | None]
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
SAFE_PARSING = {"resolve_entities": False, "load_dtd": False, "no_network": True}
# Trados's names, in its TMX and its XLIFF, for the statuses of a translation that someone accepted.
SDL_CONFIRMED = ("Translated", "ApprovedTranslation", "ApprovedSignOff")

_PAIRED = {"g", "pc", "hi"}
_STANDALONE = {"x", "bx", "ex", "ph", "bpt", "ept", "it", "ut", "sc", "ec"}
_NOT_IN_AN_ID = re.compile(r'["<>\s]')
_CODE_POINT = re.compile(r"(?![dD][89a-fA-F])[0-9a-fA-F]{1,4}")


@contextmanager
def xml_errors(path: Path) -> Iterator[None]:
    etree.clear_error_log()
    try:
        yield
    except etree.XMLSyntaxError as error:
        # For an undefined entity, a streaming parse raises a vague error and logs the true one.
        first = next(iter(error.error_log.filter_from_fatals()), None)
        line, cause = (first.line, first.message) if first else (1, error.msg)
        problem = f"not well-formed XML ({' '.join(str(cause).split())})"
        raise InputError.at(path, line, problem) from None
    except RecursionError:
        raise InputError(f"{path}: inline elements are nested too deeply") from None


def local_name(element: Element) -> str:
    """The tag's name without its namespace. It is empty for a comment or the like."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def inline_text(element: Element | None, path: Path) -> str:
    """The text, with a short tag that `encoding.markup.MARKUP` matches for each inline code.

    The native code inside such an element is left out, with any sub-flow that it holds.
    """
    if element is not None and not len(element):
        return element.text or ""
    return "".join([shown for shown, _, _ in inline_pieces(element, path)])


def inline_pieces(element: Element | None, path: Path) -> Iterator[_Piece]:
    """The parts of `inline_text`, each with its role and the element that it stands for."""
    return iter(()) if element is None else _pieces(element, path, {})


def _pieces(element: Element, path: Path, opened: dict[str, str]) -> Iterator[_Piece]:
    yield element.text or "", "text", None
    for child in element:
        name = local_name(child)
        if child.tag is etree.Entity:
            problem = f"the entity {child.text} is not expanded; write its text in its place"
            raise InputError.at(path, element.sourceline, problem)
        if name in _STANDALONE:
            yield f"<{name}{_id_attribute(child, opened)}/>", "whole", child
        elif name == "cp":  # stands for a character that XML cannot hold
            code = child.get("hex", "").lstrip("0") or "0"
            yield chr(int(code, 16)) if _CODE_POINT.fullmatch(code) else "\ufffd", "text", None
        elif name not in _PAIRED and (is_not_text(child) or not (child.text or len(child))):
            yield "", "whole", child
        else:  # a paired code, or an annotation around ordinary text
            is_code = name in _PAIRED
            yield f"<g{_id_attribute(child, opened)}>" if is_code else "", "start", child
            yield from _pieces(child, path, opened)
            yield "</g>" if is_code else "", "end", child
        yield child.tail or "", "text", None


def _id_attribute(code: Element, opened: dict[str, str]) -> str:
    """The ` id="..."` of a code's tag, chosen to be the same in source and translation.

    In TMX, `x` matches codes across languages, while `i` only ties an end to its beginning.
    `opened` remembers the name that each `i` was given.
    """
    pair = code.get("i")
    name = code.get("id") or code.get("startRef") or code.get("x") or opened.get(pair, pair)
    if pair:
        opened[pair] = name
    return f' id="{_NOT_IN_AN_ID.sub("_", name)}"' if name else ""


def is_not_text(element: Element) -> bool:
    """Native code, a comment or a tracked deletion."""
    if local_name(element) in ("", *_STANDALONE):
        return True
    return element.get("mtype") == "x-sdl-deleted" or element.get("{MQXliff}tctype") == "del"
