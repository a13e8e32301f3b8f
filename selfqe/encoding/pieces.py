"""From words to the encoder's sub-word pieces.

An encoded text is one int32 array of piece ids in which the first piece of each word is stored
as `~id`, a negative number. Word boundaries thus survive slicing, joining and caching.
"""

import unicodedata
from array import array
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from selfqe.encoding.memo import Memo
from selfqe.encoding.words import chunks, split_words, words_in_chunk
from selfqe.errors import InputError
from selfqe.files import fingerprint
from selfqe.segments import Segment

Pieces = NDArray[np.int32]

# mBERT has no piece for typographic punctuation.
_PLAIN = str.maketrans(
    dict.fromkeys("“”„‟", '"')
    | dict.fromkeys("‘’‚‛`", "'")
    | dict.fromkeys("‐‑‒–—―−", "-")
    | {"…": "..."}
)
_SAMPLED, _FEWEST_WORDS = 500, 20  # characters of each text, and words in all, to judge a script by


class Pair(NamedTuple):
    translation: Pieces
    source: Pieces


class Layout(NamedTuple):
    """How an encoder wants a pair: `opening translation middle source closing`."""

    opening: Pieces
    middle: Pieces
    closing: Pieces
    mask_id: int
    source_type: int  # the token type of the source; the translation's is 0
    first_position: int
    max_tokens: int

    @property
    def overhead(self) -> int:
        return len(self.opening) + len(self.middle) + len(self.closing)

    def length(self, pair: Pair) -> int:
        return len(pair.translation) + len(pair.source) + self.overhead


def piece_ids(pieces: Pieces) -> Pieces:
    return np.where(pieces < 0, ~pieces, pieces)


def word_indices(pieces: Pieces) -> NDArray[np.int64]:
    """For each piece, the index of its word."""
    return np.cumsum(pieces < 0) - 1


def count_words(pieces: Pieces) -> int:
    return int(np.count_nonzero(pieces < 0))


class PairEncoder:
    """Encodes segments with a Hugging Face tokenizer, one word at a time.

    A corpus repeats its words, so remembering them is several times faster than tokenising
    sentences, and no piece can straddle two words.
    """

    def __init__(self, tokenizer: Any, config: Any) -> None:
        self.tokenizer = tokenizer
        self.layout = _layout_of(tokenizer, config)
        self._backend = tokenizer.backend_tokenizer
        self._backend.no_padding()
        self._backend.no_truncation()
        self._marks_spaces = "Metaspace" in repr(self._backend.pre_tokenizer)
        self._reserved = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}
        self._longest_word = self.layout.max_tokens // 8  # so that any word fits in a window
        self._spaced, self._attached = (
            Memo(partial(self._encode_word, after_space=each)) for each in (True, False)
        )
        self._raw_chunks = Memo(self._encode_raw_chunk)

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint([self._backend.to_str(), self.layout.max_tokens])

    def encode(self, segment: Segment) -> Pair:
        return Pair(
            self.encode_text(segment.translation, segment.pretokenized),
            self.encode_text(segment.source, segment.pretokenized),
        )

    def encode_text(self, text: str, pretokenized: bool) -> Pieces:
        known = self._spaced if pretokenized else self._raw_chunks
        encoded = map(known.__getitem__, chunks(text, pretokenized))
        return np.frombuffer(b"".join(encoded), np.int32)

    def check_readable(self, segments: Sequence[Segment]) -> None:
        """Refuse text that is mostly [UNK], whose scores would look real and mean nothing."""
        for side in Pair._fields:
            texts = (getattr(segment, side)[:_SAMPLED] for segment in segments)
            words = [word for text in texts for word in split_words(text) if word[0].isalpha()]
            pieces = self.encode_text(" ".join(words), pretokenized=True)
            unknown = np.count_nonzero(pieces == ~self.tokenizer.unk_token_id)
            if len(words) >= _FEWEST_WORDS and unknown > len(words) / 2:
                raise InputError(
                    f"the encoder cannot read {unknown / len(words):.0%} of the words of the "
                    f"{side}s ([UNK]); FacebookAI/xlm-roberta-base knows more scripts"
                )

    def _encode_raw_chunk(self, chunk: str) -> bytes:
        return b"".join(
            (self._attached if place else self._spaced)[word.translate(_PLAIN)]
            for place, word in enumerate(words_in_chunk(chunk))
        )

    def _encode_word(self, word: str, after_space: bool) -> bytes:
        # Replacing makes a lone surrogate harmless to the tokenizer.
        word = unicodedata.normalize("NFC", word).encode(errors="replace").decode()
        ids = self._tokenize(word, after_space)
        if not self._reserved.isdisjoint(ids):  # a literal [MASK] or </s> is only text
            ids = [piece for character in word for piece in self._tokenize(character, False)]
        first, *rest = ids[: self._longest_word] or [self.tokenizer.unk_token_id]
        return array("i", [~first, *rest]).tobytes()

    def _tokenize(self, word: str, after_space: bool) -> list[int]:
        if after_space or not self._marks_spaces:
            return self._backend.encode(word, add_special_tokens=False).ids
        # SentencePiece would start the word with a space that the text does not have.
        if self._backend.normalizer is not None:
            word = self._backend.normalizer.normalize_str(word)
        return [token.id for token in self._backend.model.tokenize(word)]


def _layout_of(tokenizer: Any, config: Any) -> Layout:
    is_bert = config.model_type == "bert"
    first_position = 0 if is_bert else config.pad_token_id + 1
    return Layout(
        opening=np.array([tokenizer.cls_token_id], np.int32),
        middle=np.array([tokenizer.sep_token_id] * (1 if is_bert else 2), np.int32),
        closing=np.array([tokenizer.sep_token_id], np.int32),
        mask_id=tokenizer.mask_token_id,
        source_type=min(1, config.type_vocab_size - 1),
        first_position=first_position,
        max_tokens=config.max_position_embeddings - first_position,
    )
