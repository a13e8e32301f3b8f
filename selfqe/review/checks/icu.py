"""ICU messages, which choose between texts: "{n, plural, one {# file} other {# files}}"."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

_HEAD = re.compile(
    r"\{\s*+(\w++)\s*+,\s*+(plural|selectordinal|select)\s*+,(?:\s*+offset\s*+:\s*+(\d{1,9}))?"
)
_SELECTOR = re.compile(r"\s*+(=[\d.]{1,20}|[^\s{}=]++)\s*+\{")
_END = re.compile(r"\s*+\}")
# An apostrophe quotes only if a character with a meaning follows it, and two stand for one.
_TOKEN = re.compile(r"''|'[{}](?:[^']++|'')*+'?|\{[^{}]*+\}|[{}]")
_TOKEN_IN_PLURAL = re.compile(r"''|'[{}#](?:[^']++|'')*+'?|\{[^{}]*+\}|[{}#]")
_DEEPEST = 20


class Text(NamedTuple):
    text: str
    start: int
    end: int


class Choice(NamedTuple):
    name: str
    kind: str  # "plural", "selectordinal" or "select"
    offset: int  # is taken from the number before its plural category is looked up
    branches: dict[str, "Message"]  # by selector, such as "=0", "few" or "female"
    start: int
    end: int  # of what precedes the branches


Message = list[Text | Choice]
Route = tuple[tuple[Choice, str], ...]  # the selector taken at each choice, from the outside in


class IcuError(ValueError):
    """Its text says what is wrong, for a reviewer."""


def has_choice(text: str) -> bool:
    return "{" in text and _HEAD.search(text) is not None


def parse(text: str) -> Message:
    message, end = _message(text, 0, None, 0)
    if end < len(text):
        raise IcuError("a closing brace has no opening one")
    return message


def _message(text: str, at: int, count: str | None, depth: int) -> tuple[Message, int]:
    """Parse a message up to its closing brace, and return it with the offset of that brace.

    `count` is the argument that `#` stands for.
    """
    parts: Message = []
    while token := (_TOKEN_IN_PLURAL if count else _TOKEN).search(text, at):
        start, end = token.span()
        parts.append(Text(text[at:start], at, start))
        if token[0] == "}":
            return parts, start
        if head := _HEAD.match(text, start):
            choice, end = _choice(head, count, depth)
            parts.append(choice)
        elif token[0] == "{":
            raise IcuError("a brace opens neither a placeholder nor a plural or select")
        elif token[0].startswith("'"):  # quoted braces must not pass for a placeholder
            parts.append(Text(re.sub("[{}]", "|", token[0]), start, end))
        else:
            parts.append(Text(f"{{{count}}}" if token[0] == "#" else token[0], start, end))
        at = end
    return [*parts, Text(text[at:], at, len(text))], len(text)


def _choice(head: re.Match[str], count: str | None, depth: int) -> tuple[Choice, int]:
    text, at, (name, kind, offset) = head.string, head.end(), head.groups("0")
    if depth >= _DEEPEST:
        raise IcuError("its choices are nested too deeply")
    branches: dict[str, Message] = {}
    while selector := _SELECTOR.match(text, at):
        inner = count if kind == "select" else name
        branch, at = _message(text, selector.end(), inner, depth + 1)
        branches.setdefault(selector[1], branch)
        at += 1
    if at > len(text) or not (end := _END.match(text, at)):
        raise IcuError(f"the braces of the {kind} for {name} do not pair up")
    return Choice(name, kind, int(offset), branches, *head.span()), end.end()


def routes(message: Message, above: Route = ()) -> Iterator[Route]:
    """The route to each branch, however deep it lies."""
    for part in message:
        if isinstance(part, Choice):
            for selector, branch in part.branches.items():
                route = (*above, (part, selector))
                yield route
                yield from routes(branch, route)


def chosen(message: Message, selectors: Mapping[str, tuple[str, ...]]) -> Iterator[Text]:
    """The text that the message gives for one choice of branches.

    Each argument takes the first of its `selectors` that has a branch, or else `other`.
    """
    for part in message:
        if isinstance(part, Text):
            yield part
        else:
            wanted = (*selectors.get(part.name, ()), "other", *part.branches)
            selector = next((each for each in wanted if each in part.branches), None)
            yield from chosen(part.branches[selector], selectors) if selector else ()
