"""The numbers of a text, and which of them another text lacks, however each writes them."""

import re
import unicodedata
from decimal import Decimal
from functools import cache
from typing import NamedTuple

_GROUPING = " '’\u00a0\u2009\u202f٬"
_NUMBER = re.compile(
    rf"""
    (?: (?<![^\s(\[=:;,]) [-−–] )?  # a minus sign, and not the dash of a range or a name
    (?: \d{{1,3}} (?:[{_GROUPING}]\d{{3}}(?!\d))+ | \d+ )  (?:[.,．٫]\d+)*
    (?: (?<!\d{{3}}) [:h]00(?!\d) )?  # the minutes of a full hour may be left out
    """,
    re.VERBOSE,
)
# Chinese, Japanese and Korean put units between the digits: 1万2000 and 1만 2천 are 12,000.
_UNITS = {
    **dict.fromkeys("十십", 10), **dict.fromkeys("百백", 100), **dict.fromkeys("千천", 1000),
    **dict.fromkeys("万萬만", 10**4), **dict.fromkeys("亿億억", 10**8),
    **dict.fromkeys("兆조", 10**12),
}  # fmt: skip
_UNIT = f"[{''.join(_UNITS)}]"
_GROUP = r"(?:\d,\d{3}|\d{1,4})(?!\d)"
_WITH_UNITS = rf"(?:{_GROUP}{_UNIT}{{1,2}}(?:(?<=[만억])[ ](?=\d))?){{1,12}}{_GROUP}{_UNIT}{{0,2}}"
_ANY_NUMBER = re.compile(rf"(?P<with_units>{_WITH_UNITS}) | {_NUMBER.pattern}", re.VERBOSE)
_DIGITS = re.compile(r"\d+")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:(\D)\d{2,3}(?=\1))*\D\d{3}")  # 1,000,000 or 10,00,000
_DATE = re.compile(r"\d\d?\.\d\d?\.(?:\d\d){1,2}|\d{4}\.\d\d?\.\d\d?")
_DECADE = re.compile(r"(?<=\b\d{3}0)(?:['’]?s|er)\b")
_IN_NAME = re.compile(r"(?<=[A-Za-z]{3})\d(?!\d)")
_BEFORE_NOUN = re.compile(r"[ \xa0-][^\W\d_]|[^\W\x00-\u052f]")
_AFTERNOON = re.compile(r"(?::\d\d){0,2}\s?p\.?\s?m\b", re.IGNORECASE)
_POWERS_OF_TEN = {
    12: "trillion|万亿|兆|조",
    9: "billion|mill?iard|mrd|млрд|миллиард|bn",
    8: "亿|億|억",
    7: "千万|千萬|천만",
    6: "mill?ion|millon|millón|mio|млн|миллион|百万|百萬|백만",
    4: "万|萬|만",
    3: r"thousand|tausend|тыс|k\b|千|천",
}
_SCALE = re.compile(
    r"\s?(?:" + "|".join(f"(?P<e{power}>{words})" for power, words in _POWERS_OF_TEN.items()) + ")",
    re.IGNORECASE,
)
# How number words and ordinals begin in English and, up to 12, in German, French, Spanish,
# Italian, Portuguese, Dutch and Russian. A match only ever silences an alarm.
_NUMBER_WORDS = {
    0: "z[eé]ro|nul|cero|н[оу]л|零",
    1: r"one|once|first|single|an?\b|ein(?:e.?|s|mal)?\b|erst|u[nm][aeo]?\b|pr[ei]m|[eé]{2}n\b"
    "|од[ин]|перв",
    2: "two|twice|second|double|both|zwei|doppel|beide|deux|dos|segund|due|dois|duas|twee"
    "|дв[аеуо]|втор",
    3: r"three|third|tripl|drei|dritt|trois|tr[eê]s?\b|ter[cz]|drie|derde|тр[иеё]",
    4: "four|vier|[cq]ua(?:t|rt)|чет[ыв]",
    5: "five|fifth|fünf|cin[cq]|quint|vijf|пят",
    6: r"six|sechs|seis?\b|se[xs]t|zes|шест",
    7: r"seven|sieb|s[eé]pt|siete|sett?e\b|zeven|сем[ьи]|седьм",
    8: "eight|acht|huit|ocho|o[it]t[oa]|octav|вос[еь]м",
    9: "nin[et]|neu[nfv]|nuev|nove|negen|девят",
    10: r"ten(?:th)?\b|zehn|dix|die[zc]|dez\b|tien|десят",
    11: "eleven|elf|on[zc]e|undici|одиннадцат",
    12: "twel|dozen|zwölf|dutzend|douz|do[cz]e|dodici|twaalf|двенадцат",
    13: "thirteen", 14: "fourteen", 15: "fifteen", 16: "sixteen", 17: "seventeen",
    18: "eighteen", 19: "nineteen", 20: "twent", 30: "thirt[yi]", 40: "fort[yi]",
    50: "fift[yi]", 60: "sixt[yi]", 70: "sevent[yi]", 80: "eight[yi]", 90: "ninet[yi]",
    100: "hundred", 1000: "thousand",
}  # fmt: skip
# From 2 to 10 in Hindi, Arabic, Persian, Hebrew and Greek, where a prefix may come before them.
_IN_OTHER_SCRIPTS = {
    2: r"(?<!\S)दो|दूसर|اثن|ثاني|\bدوم?\b|שני|שתי|δύο|δεύτερ",
    3: r"तीन|तीसर|ثلاث|ثالث|\bسه|سوم|שלו?י?ש|τρ[εί]ι?[ςατ]",
    4: "चार|चौथ|أربع|رابع|چهار|ארבע|רביע|τ[έε]σσ[εά]ρ|τέταρτ",
    5: "पा[ंँ]च|خمس|خامس|پنج|חמי?ש|πέντε|πέμπτ",
    6: r"छह|छठ|\bستة?\b|سادس|شش|שש|שיש|έξι|έκτ[οη]",
    7: r"सात|سبع|سابع|هفت\b|שבי?ע|ε[πφ]τά|έβδομ",
    8: "आठ|ثمان|ثامن|هشت|שמונ|שמינ|ο[κχ]τώ|όγδο",
    9: r"नौ|تسع|تاسع|\bنه\b|תשי?ע|εννέα|ένατ",
    10: r"दस(?!्)|عشر|عاشر|\bده\b|עשי?ר|δέκα",
}
_MONTHS = (
    "jan|enero|genn|янв", "f[eé][bv]|фев", r"mar(?:ch|s|[zç]o)?\b|märz|maart|март", "a[pbv]r|апр",
    r"ma[iy]o?\b|maggio|mei\b|ма[йяе]\b", "jui?n|giugno|июн", "jul|juil|luglio|июл",
    "aug|août|agosto|авг", r"sep\b|sept|sett?em|сент", "o[cktu]t|окт", "nov|ноя",
    r"dec\b|d[eéi][cz]i?em|дек",
)  # fmt: skip
_HAN_DIGITS = ("", "一", "[二两兩]", *"三四五六七八九")


class Number(NamedTuple):
    text: str
    start: int
    end: int
    values: frozenset[str]  # all that it may mean: "1,500" is 1500 or one and a half
    parts: tuple[str, ...]  # its runs of digits, should it be a date or a list


def differing_numbers(source: str, translation: str) -> tuple[list[Number], list[Number]]:
    """The numbers that only the source has, and those that only the translation has.

    How often one occurs does not count, since translators merge and repeat phrases.
    """
    if _NUMBER.findall(source) == _NUMBER.findall(translation):
        return [], []
    source_numbers, target_numbers = _numbers(source), _numbers(translation)
    missing, added = (
        _lacking(source_numbers, target_numbers, translation),
        _lacking(target_numbers, source_numbers, source),
    )
    if missing and added:
        return missing, added
    # IPv4 must not become IPv6, but a translated name may lose a digit, as DEC2HEX does.
    # And any language can say "1 file" with an article or the bare singular.
    return _essential(missing, source), _essential(added, translation)


def _essential(numbers: list[Number], text: str) -> list[Number]:
    """Leave out what a translation may drop: a digit in a name, and a 1 before a noun."""
    return [
        number
        for number in numbers
        if not _IN_NAME.match(text, number.start)
        and not (number.text == "1" and _BEFORE_NOUN.match(text, number.end))
    ]


def _lacking(numbers: list[Number], others: list[Number], other_text: str) -> list[Number]:
    """Those of `numbers` that the other text has neither whole, nor in parts, nor in words."""
    whole = {value for other in others for value in other.values}
    own = {value for number in numbers for value in number.values}
    spare = [other for other in others if other.values.isdisjoint(own)]
    apart = {part for other in spare if _may_be_reordered(other) for part in other.parts}
    parts = {part for other in spare for part in other.parts}
    is_spelled = cache(lambda value: _is_spelled(value, other_text))

    def present(number: Number) -> bool:
        if not number.values.isdisjoint(whole):
            return True
        if not _may_be_reordered(number):  # but it may be taken apart: 10.30 is 10:30
            return not apart.isdisjoint(number.parts) and all(
                part in whole or part in apart for part in number.parts
            )
        return all(part in whole or part in parts or is_spelled(part) for part in number.parts)

    return [number for number in numbers if not present(number)]


def _may_be_reordered(number: Number) -> bool:
    """Whether its runs of digits may come in any order. A date's may, but 3.5 is not 5.3."""
    return len(number.parts) == 1 or _DATE.fullmatch(number.text) is not None


def _is_spelled(value: str, text: str) -> bool:
    spellings = _spellings(int(value)) if len(value) <= 4 else None
    return spellings is not None and spellings.search(text) is not None


@cache
def _spellings(value: int) -> re.Pattern[str] | None:
    """The number as a word, as the name of a month, or in Chinese characters."""
    patterns = [rf"\b(?:{_NUMBER_WORDS[value]})"] if value in _NUMBER_WORDS else []
    if value in _IN_OTHER_SCRIPTS:
        patterns.append(_IN_OTHER_SCRIPTS[value])
    if 1 <= value <= len(_MONTHS):
        patterns.append(rf"\b(?:{_MONTHS[value - 1]})")
    if 1 <= value < 100:
        tens, units = divmod(value, 10)
        patterns.append(_HAN_DIGITS[tens] * (tens > 1) + "十" * (tens > 0) + _HAN_DIGITS[units])
    return re.compile("|".join(patterns), re.IGNORECASE) if patterns else None


def _numbers(text: str) -> list[Number]:
    """Each different number of a text, where it first occurs."""
    numbers: dict[frozenset[str], Number] = {}
    for match in _ANY_NUMBER.finditer(text):
        written = _in_ascii_digits(match[0]).removesuffix(":00").removesuffix("h00")
        if match["with_units"]:
            written = str(_sum_of_units(written))
        unsigned = written.lstrip("-−–")
        sign = "" if unsigned == written else "-"
        values = _values(unsigned)
        values |= _values_in_context(values, text, match.end())
        parts = tuple(sign + (part.lstrip("0") or "0") for part in _DIGITS.findall(written))
        signed = frozenset(sign + value for value in values)
        number = Number(match[0], *match.span(), signed, parts)
        numbers.setdefault(number.values, number)
    return list(numbers.values())


def _sum_of_units(written: str) -> int:
    """A unit from 10,000 up multiplies all since the last such unit: 3千5百万 is 3,500 × 10,000."""
    total = section = digits = 0
    for part in re.findall(rf"\d+|{_UNIT}", written.replace(",", "")):
        if part not in _UNITS:
            digits = int(part)
        elif _UNITS[part] < 10**4:
            section, digits = section + digits * _UNITS[part], 0
        elif section + digits:
            total, section, digits = total + (section + digits) * _UNITS[part], 0, 0
        else:  # 万亿
            total *= _UNITS[part]
    return total + section + digits


def _in_ascii_digits(text: str) -> str:
    if text.isascii():
        return text
    return "".join(str(unicodedata.decimal(character, character)) for character in text)


def _values(written: str) -> set[str]:
    """What digits and separators may mean, with either a point or a comma as the decimal mark."""
    *head, last = _DIGITS.findall(written)
    if not head:
        return {last.lstrip("0") or "0"}
    values = {"".join([*head, last])} if _GROUPED.fullmatch(written) else set()
    integer, mark = written[: -len(last) - 1], written[-len(last) - 1]
    is_integer = len(head) == 1 or _GROUPED.fullmatch(integer)
    if is_integer and mark not in integer and mark not in _GROUPING:
        # Where they may be thousands the zeros stay, or 1,000 would pass for 1.
        fraction = last if values else last.rstrip("0")
        values.add(f"{''.join(head).lstrip('0') or '0'}.{fraction}".rstrip("."))
    return values or {"-".join([*head, last])}  # a version, an address or a date


def _values_in_context(values: set[str], text: str, end: int) -> set[str]:
    """The further values that the next word gives a number: 3 pm is 15, and 5 million is 500万."""
    short = [Decimal(value) for value in values if len(value) < 20 and "-" not in value]
    if _AFTERNOON.match(text, end):
        return {str(value + 12) for value in short}
    if _DECADE.match(text, end):  # the 1980s are the 80s of the 20th century
        return {str(part) for value in short for part in (value % 100, value // 100 + 1)}
    if scale := _SCALE.match(text, end):
        factor = Decimal(f"1{scale.lastgroup}")
        return {f"{(value * factor).normalize():f}" for value in short}
    return set()
