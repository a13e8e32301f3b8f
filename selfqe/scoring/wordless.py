"""Segments of tags, placeholders and punctuation, in which a model has no language to judge."""

import re
from collections import Counter

from selfqe.encoding.markup import MARKUP, same_for_all_spellings
from selfqe.encoding.words import split_words
from selfqe.segments import Segment

# In running text these may be words, as in "5 %ige", so `MARKUP` leaves them out.
_DOUBTFUL_CODE = re.compile(
    r"""
      %[A-Z_][A-Z_\d]++%                                                   # %PATH%
    | %(?:\d++\$|\(\w++\))?[-+\#'_^]*+[\d*]*+(?:\.[\d*]++)?                # %g, %-5hu, %Y
        (?:(?:hh?|ll?|[LjztIEO])?[A-Za-z](?![A-Za-z])|<\w++>)
    | \$(?:\d++|[A-Za-z_]\w*+\$?|\(\w++\))                                 # $1, $name, $(NAME)
    | &\#?\w++; | \\[nrt]                                                  # &nbsp;, a spelt-out \n
    """,
    re.VERBOSE,
)
_CODE = re.compile(f"{MARKUP.pattern}|{_DOUBTFUL_CODE.pattern}", re.VERBOSE)
_DATE_FORMAT = re.compile(r"%[-_^EO]?[aAbBDFHIkmMRSTyY](?![A-Za-z])")
_LETTER, _DIGIT = re.compile(r"[^\W\d_]"), re.compile(r"\d")


def wordless_score(segment: Segment) -> float | None:
    """1 or 0 where a rule decides, and None where the model has words to judge."""
    source, translation = segment.source, segment.translation
    if translation[:1].isalpha():  # nearly always
        return None
    if not translation.strip():
        return 0.0
    (ours, source_rest), (theirs, rest) = _take_codes(source), _take_codes(translation)
    if _LETTER.search(rest):
        return None
    if not ours and not theirs and split_words(translation, segment.pretokenized):
        return 1.0 if source.split() == translation.split() else None  # numbers or symbols
    if _LETTER.search(source_rest):
        return None if _DIGIT.search(rest) else 0.0  # all of the source's words were dropped
    if sorted(map(int, _DIGIT.findall(source_rest))) != sorted(map(int, _DIGIT.findall(rest))):
        return None
    # Each language has its own way to write a date, so there the codes may differ.
    return float(ours == theirs or bool(theirs and _DATE_FORMAT.search(source)))


def _take_codes(text: str) -> tuple[Counter[str], str]:
    """The tags and placeholders of a text, and what is left without them."""
    codes = (code for code in _CODE.findall(text) if code[0] not in "&\\")  # those are spacing
    return Counter(map(same_for_all_spellings, codes)), _CODE.sub(" ", text)
