"""A good pair split into words, and edits to its translation that keep the spacing natural."""

from functools import cached_property
from itertools import pairwise

from selfqe.encoding.words import word_spans
from selfqe.segments import Segment


def is_text(word: str) -> bool:
    """Whether it has a letter or a digit, as punctuation and symbols do not."""
    return word.isalnum() or any(character.isalnum() for character in word)


def lowered(words: list[str]) -> list[str]:
    return [word.lower() for word in words]


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


class GoodPair:
    """Positions count the words of the translation, and `keys` are words in lower case.

    An edit leaves the pair as it is, and returns the whole new translation.
    """

    def __init__(self, segment: Segment) -> None:
        self.segment = segment
        self.text = segment.translation
        self.spans = word_spans(self.text, segment.pretokenized)
        self.words = [self.text[start:end] for start, end in self.spans]
        self.keys = lowered(self.words)
        source_spans = word_spans(segment.source, segment.pretokenized)
        self.source_words = [segment.source[start:end] for start, end in source_spans]
        self.source_keys = lowered(self.source_words)

    @cached_property
    def space(self) -> str:
        """What separates words: nothing in a script where two can touch."""
        touching = (
            left[1] == right[0] and self.text[right[0] - 1 : right[0] + 1].isalpha()
            for left, right in pairwise(self.spans)
        )
        return "" if any(touching) else " "

    @property
    def body_end(self) -> int:
        """The position of the closing punctuation, or the number of words if there is none."""
        return self.text_end(len(self.words))

    def text_end(self, end: int) -> int:
        """`end`, moved back over any punctuation before it."""
        while end and not is_text(self.words[end - 1]):
            end -= 1
        return end

    def context(self, position: int) -> tuple[str, str]:
        """The words before and after one, which are empty at the edges."""
        after = self.keys[position + 1] if position + 1 < len(self.keys) else ""
        return self.keys[position - 1] if position else "", after

    def as_sentence(self, text: str) -> str:
        """With a capital, unless the pair is truecased, which its source gives away."""
        return text if self.segment.source[:1].islower() else capitalised(text)

    def passage(self, start: int, end: int) -> str:
        return self.text[self.spans[start][0] : self.spans[end - 1][1]]

    def touches_previous(self, position: int) -> bool:
        return position > 0 and self.spans[position - 1][1] == self.spans[position][0]

    def replace(self, start: int, end: int, text: str) -> str:
        return self.text[: self.spans[start][0]] + text + self.text[self.spans[end - 1][1] :]

    def reword(self, start: int, end: int, text: str) -> str:
        """Like `replace`, keeping a capital at the start."""
        return self.replace(start, end, self.cased_like(start, text))

    def cased_like(self, position: int, text: str) -> str:
        return capitalised(text) if self.words[position].istitle() else text

    def append(self, end: int, text: str) -> str:
        """Put text, with whatever space it needs before it, after word `end - 1`."""
        at = self.spans[end - 1][1]
        return self.text[:at] + text + self.text[at:]

    def drop(self, start: int, end: int, *, opens_sentence: bool = False) -> str:
        before, after = self.text[: self.spans[start][0]], self.text[self.spans[end - 1][1] :]
        if start == 0 or opens_sentence:
            after = after.lstrip()
            after = self.as_sentence(after) if self.words[start][0].isupper() else after
            return before + after if after else before.rstrip()
        if self.touches_previous(start) and is_text(self.words[start]):
            return before + after.lstrip()  # as after an opening bracket
        return before.rstrip() + after
