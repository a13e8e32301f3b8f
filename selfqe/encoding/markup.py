"""Inline tags and placeholders: parts of a raw text that are not words."""

import re

from selfqe.encoding.accelerators import APPENDED, may_have_mark

# The inline elements of HTML, XLIFF and TMX, and those blocks that turn up inside segments.
_ELEMENTS = (
    "a|b|big|br|code|div|em|font|h[1-6]|hr|i|img|kbd|li|ol|p|pre|s|small|span|strong|sub|sup|td|th"
    "|tr|tt|u|ul|wbr|bpt|bx|ec|ept|ex|g|it|mrk|pc|ph|sc|ut|x"
)
_KNOWN = f"(?i:{_ELEMENTS})"
_NAME = r"(?:[A-Za-z][\w:.-]*+|\d++)"
_ATTRIBUTE = r"""\s++[\w:.-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[\w\#.%-]++)"""

# No repeat gives characters back or runs past the start of another candidate, and the look for an
# end tag is bounded, so matching takes linear time. There are no groups, so `findall` gives text.
TAG = rf"""
      </{_NAME}\s*+> | <{_NAME}\s*+/>                          # </b>, <br/>
    | <{_NAME}(?:{_ATTRIBUTE})++\s*+/?>                        # <g id="1">, <x id="2"/>
    | <{_KNOWN}>                                               # <b>, <br>
    | <{_NAME}>(?=(?:[^<]*+<){{1,8}}?/(?!{_KNOWN}>))           # <emph> with an end tag; not <None>
"""
BRACES = r"""
      \{\{\s*+[\w.]++\s*+\}\} | \{\s*+\$[\w.-]++\s*+\}         # {{a}}, { $a }
    | [$%]?\{[\w.]*+(?:![rsa])?(?::[^{}\s]*+)?\}               # {0}, ${a}, {a:.2f}
"""
MARKUP = re.compile(
    rf"""{TAG} | {BRACES}
    | (?:(?<![\d%])|(?<=%\d))%(?:                              # not 50% or %%
        (?:\d++\$|\(\w++\))?[-+\#I]?\d*+(?:\.(?:\d++|\*))?(?:ll?|z)?[sdiufxXc@](?![a-z])  # %1$s
        | \d\b                                                 # %1
      )
    """,
    re.VERBOSE,
)
_TAG = re.compile(TAG, re.VERBOSE)
_ARGUMENT_POSITION = re.compile(r"%\d+\$")
_TRANSLATED_ATTRIBUTE = re.compile(
    r"""\b(alt|title|label|placeholder|content)=(?:"[^"]*"|'[^']*')""", re.IGNORECASE
)


def blank_markup(text: str) -> str:
    """The text with spaces in place of its markup, so that offsets stay true."""
    if may_have_mark(text):
        text = APPENDED.sub("    ", text)
    if "<" not in text and "{" not in text and "%" not in text:
        return text
    return MARKUP.sub(lambda match: " " * len(match[0]), text)


def same_for_all_spellings(code: str) -> str:
    """A key that two tags or placeholders share if they work alike."""
    key = _ARGUMENT_POSITION.sub("%", code)
    key = "".join(_TRANSLATED_ATTRIBUTE.sub(r"\1", key).split())
    return key.replace("'", '"').replace("/>", ">")


def without_tags(text: str) -> str:
    return _TAG.sub("", text) if "<" in text else text
