"""Finding the codes of a source and its translation: their tags and placeholders.

`%` and `$` are ordinary signs too, so it takes both texts, and a PO message's flags, to tell.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from selfqe.encoding.markup import BRACES, TAG, same_for_all_spellings

# The PO flags of languages whose format strings are printf's, or close to it.
_PRINTF_FLAGS = {
    f"{name}-format"
    for name in ("c", "objc", "python", "php", "perl", "awk", "javascript", "java-printf", "lua")
}
_NOT_PRINTF_FLAGS = {"qt-format", "kde-format", *(f"no-{flag}" for flag in _PRINTF_FLAGS)}
_PRINTF = r"""
    %(?: (?P<position>\d{1,3})\$ | (?P<name>\(\w++\)) )?
    [-+\#'I,SPACE]{0,6}+ (?:0[-+\#I]*+)?                 # flags; I asks glibc for local digits
    (?:\*(?:\d++\$)?|\d*+) (?P<precision>\.(?:\*(?:\d++\$)?|\d*+))?
    (?P<type> (?:hh?|ll?|[LqjzZt])?[diouxXeEfFgGaAcCsSpnr@] | <PRI\w++> )
"""
_NAMED = r"%[A-Z][A-Z_\d]{2,}+%? | \$[A-Za-z_]\w*+\$ | \$\(\w++\)"  # %NAME%, $name$, $(NAME)
_VARIABLE = r"\$(?:[a-z_][A-Za-z_\d]++|[A-Z_]{3}[A-Z_\d]*+)"
_FORMATS = "number|date|time|spellout|ordinal"
_ARGUMENT = rf"\{{\s*+(?P<argument>\w++)\s*+(?:,\s*+(?:{_FORMATS})\b[^{{}}]*+)?\}}"  # {0,number}
_NUMBERED = r"(?:%L?|\$)[1-9](?![.,]?\d)"  # %1, $1
# In a date such as "%b %e, %Y", each language has its own codes in its own order.
_DATE = re.compile(r"(?<![\d%])%[-_0^]?[EO]?[aAbBDHIkMRTyY](?![A-Za-z\d_])|%m\W%d|%d\W%m")
_AMOUNT = re.compile(
    r"""(?<![\d$%.,])(\d)
    (?: (?P<percent>\s?(?:[%％٪](?!\w)|per\ ?cent|pro[czs]ent|pour\ ?cent|por\ ?ci?ent|процент))
      | \s\$(?!\d) | \s?(?:(?-i:US)|d[oó]l[aál]|дол|ドル|美元|달러|دولار) )""",
    re.VERBOSE | re.IGNORECASE,
)


class Code(NamedTuple):
    text: str
    start: int
    end: int
    kind: str  # "tag", "printf", "numbered" or "other"
    key: str  # the same for all spellings that work alike
    # False if it may be ordinary text, as in "5 %ige". Such a code is never reported.
    sure: bool = True
    position: int | None = None  # of the argument, where printf states it: %2$s


def codes_of(source: str, translation: str, flags: Sequence[str]) -> tuple[list[Code], list[Code]]:
    """The codes of the source and those of the translation. `flags` are a PO message's."""
    both = source + translation
    if "<" not in both and "{" not in both and "%" not in both and "$" not in both:
        return [], []
    declared = not _PRINTF_FLAGS.isdisjoint(flags)
    printf = "%" in both and (
        declared or (_NOT_PRINTF_FLAGS.isdisjoint(flags) and not _DATE.search(source))
    )
    source_codes = _scan(source, printf, declared, is_source=True)
    if printf and not declared:
        kinds = {code.kind for code in source_codes if code.text[0] == "%" and code.sure}
        printf = kinds != {"numbered"}  # then "%1s" is %1 with an ending
    target_codes = _scan(translation, printf, declared, is_source=False)
    # Placeholders are counted from one, and prices are not.
    dollars = any(code.text == "$1" for code in (*source_codes, *target_codes))
    return _not_amounts(source_codes, translation, dollars), _not_amounts(
        target_codes, source, dollars
    )


def surplus(codes: list[Code], others: list[Code]) -> list[Code]:
    """The codes that are left when each of the others has cancelled one like it."""
    unmatched = Counter((other.key, other.position) for other in others)
    left = []
    for code in codes:
        if code.sure:
            unmatched[code.key, code.position] -= 1
            if unmatched[code.key, code.position] < 0:
                left.append(code)
    return left


@cache
def _pattern(printf: bool, declared: bool) -> re.Pattern[str]:
    # A space is a flag too, but unless the file declares the format, "% d" is mostly "50 % der".
    directive = ("" if printf else "(?!)") + _PRINTF.replace("SPACE", " " * declared)
    named = "(?!)" if declared else _NAMED
    return re.compile(
        rf"""(?=[<{{%$]) (?:
          (?P<tag>{TAG}) | %% | (?P<braces>{_ARGUMENT} | {BRACES}) | (?P<named>{named})
        | (?P<printf>{directive}) | (?P<numbered>{_NUMBERED}) | (?P<variable>{_VARIABLE}) )""",
        re.VERBOSE,
    )


def _scan(text: str, printf: bool, declared: bool, is_source: bool) -> list[Code]:
    codes = []
    for match in _matches(_pattern(printf, declared), text):
        kind, code = match.lastgroup, match[0]
        if kind == "printf":
            sure = declared or _is_surely_printf(match, is_source)
            position = int(match["position"]) if match["position"] else None
            kind = "other" if match["name"] else kind  # which has no order
            codes.append(Code(code, *match.span(), kind, _printf_key(match), sure, position))
        elif kind == "numbered":
            codes.append(Code(code, *match.span(), kind, code.replace("L", "")))
        elif kind and code != "{...}":
            key = same_for_all_spellings(code)
            if match["argument"]:  # each language may format a number or a date in its own way
                key = f"{{{match['argument']}}}"
            elif kind == "variable":
                key = f"${{{code[1:]}}}"
            sure = is_source or kind != "variable"  # "5 $USD"
            codes.append(Code(code, *match.span(), kind if kind == "tag" else "other", key, sure))
    return codes


def _matches(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """The pattern's matches, and also any printf directive inside a tag, which printf fills too."""
    for match in pattern.finditer(text):
        yield match
        if match["tag"] and "%" in match[0]:
            inner = pattern.finditer(text, match.start() + 1, match.end())
            yield from (each for each in inner if each["printf"] and each[0][-1] in "sd")


def _printf_key(match: re.Match[str]) -> str:
    """A directive's key. It leaves out flags and widths, which a translator may change.

    A `*` stays, because it takes an argument of its own.
    """
    conversion = match["type"]
    if conversion[-1] == "i":
        conversion = conversion[:-1] + "d"
    decimals = match["precision"] if conversion[-1] in "feg" else None
    return f"%{match['name'] or ''}{'*' * match[0].count('*')}{decimals or ''}{conversion}"


def _is_surely_printf(match: re.Match[str], is_source: bool) -> bool:
    text, (start, end) = match.string, match.span()
    if match["position"] or match["name"]:
        return True
    if text[max(start - 1, 0) : start].isdigit():
        return False
    following = text[end : end + 1]
    in_word = following.isascii() and following.islower()
    return not in_word or (is_source and match["type"] in "sd")  # "%shint", "%dth"


def _not_amounts(codes: list[Code], other_text: str, dollars: bool) -> list[Code]:
    """Drop what only looks like a numbered placeholder.

    That is a $5 which the other text calls "5 dollars", or the Turkish %5 for its 5%. Without
    `dollars`, every $ with a digit is a price.
    """
    if all(code.kind != "numbered" for code in codes):
        return codes
    amounts = {("%" if each["percent"] else "$") + each[1] for each in _AMOUNT.finditer(other_text)}
    amounts = {each for each in amounts if each not in other_text}
    return [
        code
        for code in codes
        if code.kind != "numbered"
        or (code.text not in amounts and (dollars or code.text[0] != "$"))
    ]
