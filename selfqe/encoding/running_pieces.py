"""Pieces for scripts without spaces, as the encoder saw them when it was pretrained.

In Japanese or Thai each character counts as a word, and `PairEncoder` gives each its own pieces.
Here a run of such characters is cut as a whole, which is shorter, and means more to the encoder.
The words that share a piece form a group, which a model treats as one word.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, groupby, pairwise

from more_itertools import chunked

from selfqe.encoding.pieces import PairEncoder, as_word
from selfqe.encoding.words import UNSPACED, chunks, words_in_chunk
from selfqe.files import fingerprint

_LONGEST_RUN = 32  # words. BERT's tokenizer reads anything over 100 characters as [UNK].


class RunningEncoder(PairEncoder):
    @classmethod
    def of(cls, encoder: PairEncoder) -> "RunningEncoder":
        if isinstance(encoder, cls):
            return encoder
        running = cls.__new__(cls)
        running.__setstate__({x: y for x, y in vars(encoder).items() if x != "fingerprint"})
        return running

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint([self._backend.to_str(), self.layout.max_tokens, "running"])

    def group_sizes(self, text: str, pretokenized: bool) -> list[int] | None:
        if pretokenized or not UNSPACED.search(text):
            return None
        return [size for chunk in chunks(text, False) for _, size in self._groups(chunk)]

    def _encode_raw_chunk(self, chunk: str) -> bytes:
        return b"".join(pieces for pieces, _ in self._groups(chunk))

    def _groups(self, chunk: str) -> Iterator[tuple[bytes, int]]:
        """The pieces of each group, and its number of words."""
        place = 0
        for unspaced, run in groupby(words_in_chunk(chunk), lambda x: bool(UNSPACED.match(x))):
            for words in chunked(run, _LONGEST_RUN if unspaced else 1):
                yield from self._cut_together(words) or (
                    (self._encode_at(at, word), 1) for at, word in enumerate(words, place)
                )
                place += len(words)

    def _cut_together(self, words: Sequence[str]) -> list[tuple[bytes, int]]:
        """Empty if the words are better cut apart: one strange character makes a run [UNK]."""
        if len(words) == 1:
            return []
        words = [unicodedata.normalize("NFC", word) for word in words]
        cut = self._backend.encode("".join(words), add_special_tokens=False)
        ids = cut.ids
        if not ids or self.unknown_id in ids:
            return []
        word_at = {at: word for word, at in enumerate(accumulate(map(len, words[:-1]), initial=0))}
        first_piece = {0: 0}  # by the word that opens a group
        for piece, (start, _) in enumerate(cut.offsets):
            if piece and start in word_at:
                first_piece.setdefault(word_at[start], piece)
        first_piece[len(words)] = len(ids)
        return [
            (as_word(ids[piece:next_piece][: self._longest_word]), next_word - word)
            for (word, piece), (next_word, next_piece) in pairwise(first_piece.items())
        ]
