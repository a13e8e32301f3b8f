"""The check `punctuation`: a translation keeps the mark that ends its source.

A mark that was added is not reported, since many languages make a sentence of an English label.
"""

import regex

from selfqe.encoding.accelerators import APPENDED
from selfqe.segments import Issue

_QUESTION, _STOP, _COLON = "question mark", "full stop", "colon"
_MARKS = {
    "ellipsis": regex.compile(r"[…⋯᠁]|\.\.\.|。。。|．．．|・・・"),
    _QUESTION: regex.compile(r"[?？؟፧՞\u037e]|(?<=\p{Greek}[^;]{0,60});|か(?:。|$)"),
    "exclamation mark": regex.compile("[!！՜]"),
    _COLON: regex.compile("[:：៖፦՝]"),
    _STOP: regex.compile(r"[\p{Sentence_Terminal}།|]"),  # a bar is often typed for a danda
}
# With (?r), a pattern matches backwards from the end.
_ENDINGS = regex.compile("(?r)" + "|".join(f"({mark.pattern})" for mark in _MARKS.values()))
_CLOSING = regex.compile(
    rf"(?r)(?:{APPENDED.pattern}|[\s\p{{Cf}}\p{{Pe}}\p{{Pf}}\p{{Pi}}\"'*]|<[^<>]*/>|</[^<>]*>)*"
)
_INNER_STOP = regex.compile(r"\.(?=\s|$)|(?![.!?！？])\p{Sentence_Terminal}")
_ABBREVIATION = regex.compile(r"(?r)\b(?:\w\.\w|etc|Inc|Ltd|Corp|min|max|sec|usw|[A-Z])\.")
# Thai, Lao, Khmer, Burmese and Tibetan end a sentence with a space, a particle or one sign for all.
_OTHER_WAYS = regex.compile(r"[\p{Line_Break=SA}\p{Tibetan}]")
_KOREAN_ENDING = regex.compile("(?r)[다요오]")  # which closes a sentence
_CYRILLIC = regex.compile(r"\p{Cyrillic}")
_LONGEST_MESSAGE = 100
_FEWEST_WORDS = 3  # of a sentence; after less, a full stop is a matter of taste


def punctuation_issues(source: str, translation: str) -> list[Issue]:
    last = source[-1:]
    if last.isalnum() or (last == translation[-1:] and last in ".?!:…" and ".." not in source):
        return []
    source_mark, start, end = _ending(source)
    if source_mark is None or source[start] == "|" or not any(map(str.isalnum, source[:start])):
        return []
    target_mark, at, stop = _ending(translation)
    if source_mark == target_mark or _may_differ(
        source_mark, target_mark, source[:end], translation
    ):
        return []
    if target_mark is None:
        return [Issue("punctuation", f"the {source_mark} at the end is missing")]
    article = "an" if target_mark[0] == "e" else "a"
    reason = f"the {source_mark} at the end was changed to {article} {target_mark}"
    return [Issue("punctuation", reason, at, stop)]


def _ending(text: str) -> tuple[str | None, int, int]:
    """The name and place of the last mark, which quotes, brackets and tags may follow."""
    found = _ENDINGS.match(text, 0, _CLOSING.match(text).start())
    return ([*_MARKS][found.lastindex - 1], *found.span()) if found else (None, 0, 0)


def _may_differ(source_mark: str, target_mark: str | None, source: str, translation: str) -> bool:
    if source_mark not in (_COLON, "ellipsis") and _OTHER_WAYS.search(translation):
        return True
    if (
        source_mark == _COLON and target_mark == _STOP
    ):  # a language with the verb last ends its sentence first
        return True
    if source_mark == _STOP and target_mark in (_COLON, "ellipsis"):
        return True
    if source_mark == _STOP and target_mark is None and _stop_is_optional(source, translation):
        return True
    # The mark may have moved with its clause. Armenian always sets it on the stressed word.
    mark = _INNER_STOP if source_mark == _STOP else _MARKS[source_mark]
    return len(mark.findall(translation)) >= max(len(mark.findall(source)), 1)


def _stop_is_optional(source: str, translation: str) -> bool:
    if source.isascii() and len(source.split()) < _FEWEST_WORDS:
        return True
    if _ABBREVIATION.match(source) or _KOREAN_ENDING.match(translation.rstrip()):
        return True
    # Russian style sets a message of one sentence like a caption, without a full stop.
    is_one_message = len(source) <= _LONGEST_MESSAGE and ". " not in source
    return is_one_message and _CYRILLIC.search(translation) is not None
