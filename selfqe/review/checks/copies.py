"""The check `untranslated`: running text that was left in the source's language."""

import regex

from selfqe.encoding.words import split_words

_PLAIN_WORD = regex.compile(
    r"[\"“„«'‘(¿¡]*\p{L}[\p{Ll}\p{Lo}\p{Lm}\p{M}'’，、]*[\"”»'’).,:;!?…。！？]*"
)


def is_copy(source: str, translation: str) -> bool:
    """Whether running text stayed the same. Names, code and short labels rightly do."""
    first = source.lstrip()[:1].casefold()
    if first != translation.lstrip()[:1].casefold():
        return False
    chunks = source.split()
    if "".join(chunks).casefold() != "".join(translation.split()).casefold():
        return False
    chunks = [chunk for chunk in chunks if len(chunk) > 1 or chunk not in ".,:!?"]
    plain = [chunk for chunk in chunks if _PLAIN_WORD.fullmatch(chunk)]
    words = [word for word in split_words(" ".join(plain)) if word[0].isalpha()]
    uncapitalised = [word for word in words if not word[0].isupper()]
    # A script without spaces has a word for each character, and five of them may be one name.
    enough = len(words) >= (3 if len(plain) > 1 else 6)
    return enough and len(plain) >= 0.7 * len(chunks) and len(uncapitalised) >= 0.4 * len(words)
