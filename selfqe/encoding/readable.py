"""Finding text that an encoder reads as [UNK], its piece for whatever it has no piece for.

A masked LM easily guesses one [UNK] from the next, so such text would get the highest scores.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from selfqe.encoding.memo import Memo
from selfqe.encoding.pieces import PairEncoder, piece_ids
from selfqe.encoding.words import chunks, split_words
from selfqe.errors import InputError
from selfqe.segments import Segment

_CURE = "FacebookAI/xlm-roberta-base knows more scripts"


class Unreadable(NamedTuple):
    """What cannot be read in one segment."""

    words: list[int]  # indices among the words of the translation
    source_words: list[int]
    reason: str | None  # set where so much is unreadable that the segment cannot be judged


class Readability:
    """Judges each segment by itself. A word is readable if every one of the encoders reads it."""

    def __init__(self, encoders: Sequence[PairEncoder]) -> None:
        self._is_unknown = Memo(partial(_has_unknown_piece, encoders)).__getitem__

    def unreadable(self, segment: Segment) -> Unreadable | None:
        if not segment.translation.strip():  # which is wrong whatever the source says
            return None
        words, share = self._side(segment.translation, segment.source, segment.pretokenized)
        source, source_share = self._side(segment.source, segment.translation, segment.pretokenized)
        if not words and not source:
            return None
        side, share = ("translation", share) if share >= source_share else ("source", source_share)
        reason = f"the encoder cannot read {share:.0%} of the words of the {side}"
        return Unreadable(words, source, reason if share >= 0.5 else None)

    def _side(self, text: str, other: str, pretokenized: bool) -> tuple[list[int], float]:
        """The unreadable words, and their share. Readable numbers and punctuation do not count."""
        if not any(map(self._is_unknown, chunks(text, pretokenized))):
            return [], 0.0
        words, carried_over = split_words(text, pretokenized), set(split_words(other, pretokenized))
        unknown, readable = [], 0
        for index, word in enumerate(words):
            has_letter = any(map(str.isalpha, word))
            if not self._is_unknown(word):
                readable += has_letter
            elif has_letter or word not in carried_over:  # a copied emoji needs no reading
                unknown.append(index)
        return unknown, len(unknown) / max(len(unknown) + readable, 1)


def refuse_unreadable(segments: Sequence[Segment], encoder: PairEncoder) -> None:
    """Refuse a corpus if most of this sample of it could not be scored."""
    found = filter(None, map(Readability([encoder]).unreadable, segments))
    count = sum(each.reason is not None for each in found)
    if count > len(segments) / 2:
        raise InputError(
            f"the encoder cannot read {count / len(segments):.0%} of the segments ([UNK]); {_CURE}"
        )


def _has_unknown_piece(encoders: Sequence[PairEncoder], text: str) -> bool:
    # Always as raw text, in which typographic quotes and dashes count as their plain forms.
    return any(
        encoder.unknown_id in piece_ids(encoder.encode_text(text, pretokenized=False))
        for encoder in encoders
        if encoder.unknown_id is not None  # byte-level BPE has a piece for everything
    )
