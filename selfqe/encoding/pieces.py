"""From words to the encoder's sub-word pieces.

An encoded text is one int32 array of piece ids in which the first piece of each word is stored
as `~id`, a negative number. Word boundaries thus survive slicing, joining and caching.
"""

import re
import unicodedata
from array import array
from functools import cached_property, partial
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers.pre_tokenizers import ByteLevel

from selfqe.encoding.memo import Memo
from selfqe.encoding.words import chunks, words_in_chunk
from selfqe.errors import ModelError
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
# These models count positions from the one after the padding piece's id.
_LIKE_ROBERTA = (
    "roberta",
    "camembert",
    "data2vec-text",
    "ibert",
    "longformer",
    "luke",
    "mpnet",
    "xmod",
)
_BYTES = ByteLevel(add_prefix_space=False)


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


def as_word(ids: list[int]) -> bytes:
    return array("i", [~ids[0], *ids[1:]]).tobytes()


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
        self._backend = tokenizer.backend_tokenizer
        self._backend.no_padding()
        self._backend.no_truncation()
        self.layout = _layout_of(tokenizer, config)
        self._marks_spaces = "Metaspace" in repr(self._backend.pre_tokenizer)
        self._byte_level = "ByteLevel" in repr(self._backend.pre_tokenizer)
        # Byte-level BPE has other pieces for a word after a space, and must be shown the space.
        self._space = " " if self._pieces_of(" a") != self._pieces_of("a") else ""
        self.unknown_id = tokenizer.unk_token_id  # None where every byte has a piece
        self._reserved = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}
        self._special = re.compile("|".join(map(re.escape, tokenizer.all_special_tokens)))
        self._longest_word = self.layout.max_tokens // 8  # so that any word fits in a window
        self._start_memos()

    def _start_memos(self) -> None:
        self.encoded_ahead: dict[int, Pair] = {}  # by id(segment): the work of other processes
        self._spaced, self._attached = (
            Memo(partial(self._encode_word, after_space=each)) for each in (True, False)
        )
        self._raw_chunks = Memo(self._encode_raw_chunk)

    def __getstate__(self) -> dict[str, Any]:
        """A copy can encode without importing transformers, but has no `tokenizer`."""
        left_out = ("tokenizer", "encoded_ahead", "_spaced", "_attached", "_raw_chunks")
        return {name: value for name, value in vars(self).items() if name not in left_out}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start_memos()

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint([self._backend.to_str(), self.layout.max_tokens])

    def encode(self, segment: Segment) -> Pair:
        return self.encoded_ahead.get(id(segment)) or Pair(
            self.encode_text(segment.translation, segment.pretokenized),
            self.encode_text(segment.source, segment.pretokenized),
        )

    def encode_text(self, text: str, pretokenized: bool) -> Pieces:
        known = self._spaced if pretokenized else self._raw_chunks
        encoded = map(known.__getitem__, chunks(text, pretokenized))
        return np.frombuffer(b"".join(encoded), np.int32)

    def group_sizes(self, text: str, pretokenized: bool) -> list[int] | None:
        """How many words each encoded word stands for. None where it is always one."""
        return None

    def whole_words(self) -> list[str]:
        """By id, the text of each piece that can start a word, and "" for the others."""
        ids = range(self._backend.get_vocab_size())
        pieces = [self._backend.id_to_token(each) or "" for each in ids]
        mark = "▁" if self._marks_spaces else "Ġ" if self._byte_level else ""
        starts = (piece if piece.startswith(mark) and piece[:2] != "##" else "" for piece in pieces)
        if self._byte_level:
            return [self._backend.decoder.decode([piece]).strip() for piece in starts]
        return [piece.removeprefix(mark) for piece in starts]

    def _encode_raw_chunk(self, chunk: str) -> bytes:
        return b"".join(starmap(self._encode_at, enumerate(words_in_chunk(chunk))))

    def _encode_at(self, place: int, word: str) -> bytes:
        return (self._attached if place else self._spaced)[word.translate(_PLAIN)]

    def _encode_word(self, word: str, after_space: bool) -> bytes:
        # Replacing makes a lone surrogate harmless to the tokenizer.
        word = unicodedata.normalize("NFC", word).encode(errors="replace").decode()
        ids = self._tokenize(word, after_space)
        # A literal [MASK] or </s> is only text, whatever other users of the tokenizer have set.
        if not self._reserved.isdisjoint(ids) or self._special.search(word):
            ids = [piece for character in word for piece in self._tokenize(character, False)]
        return as_word(ids[: self._longest_word] or [self.unknown_id or 0])

    def _tokenize(self, word: str, after_space: bool) -> list[int]:
        if after_space or not (self._marks_spaces or self._byte_level):
            return self._pieces_of(self._space * after_space + word)
        # The tokenizer may start the word with a space that the text does not have.
        if self._backend.normalizer is not None:
            word = self._backend.normalizer.normalize_str(word)
        parts = [part for part, _ in _BYTES.pre_tokenize_str(word)] if self._byte_level else [word]
        return [token.id for part in parts for token in self._backend.model.tokenize(part)]

    def _pieces_of(self, text: str) -> list[int]:
        return self._backend.encode(text, add_special_tokens=False).ids


def _layout_of(tokenizer: Any, config: Any) -> Layout:
    opening, middle, closing = _special_pieces(tokenizer)
    if config.model_type == "bert":  # also with XLM-R's tokenizer, as saved models were trained
        middle = middle[:1]
    offset = any(family in config.model_type for family in _LIKE_ROBERTA)
    first_position = config.pad_token_id + 1 if offset else 0
    return Layout(
        opening=np.array(opening, np.int32),
        middle=np.array(middle, np.int32),
        closing=np.array(closing, np.int32),
        mask_id=tokenizer.mask_token_id,
        source_type=int(getattr(config, "type_vocab_size", 0) > 1),
        first_position=first_position,
        max_tokens=getattr(config, "max_position_embeddings", 512) - first_position,
    )


def _special_pieces(tokenizer: Any) -> tuple[list[int], list[int], list[int]]:
    """What the tokenizer puts before, between and after two texts."""
    pair = tokenizer.backend_tokenizer.encode("a", "a")
    parts: tuple[list[int], list[int], list[int]] = [], [], []
    part = 0
    for piece, text in zip(pair.ids, pair.sequence_ids, strict=True):
        if text is None:
            parts[part].append(piece)
        else:
            part = text + 1
    if parts[0] and parts[1]:
        return parts
    if None in (tokenizer.cls_token_id, tokenizer.sep_token_id):
        raise ModelError("the encoder's tokenizer has no special pieces to open and part two texts")
    return [tokenizer.cls_token_id], [tokenizer.sep_token_id], [tokenizer.sep_token_id]
