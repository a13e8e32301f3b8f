"""A whole text as its tokenizer cuts it, and the pieces of each word, for the alignment scorer.

`PairEncoder` cuts word by word. An encoder that is not trained further needs the pieces that it was
trained on, and in Japanese or Thai one of those may span several words.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from selfqe.encoding.accelerators import marks_in, without_marks
from selfqe.encoding.markup import blank_markup
from selfqe.encoding.words import locate_words

# One character for one, so that offsets stay true. BERT's vocabularies lack these.
_PLAIN = str.maketrans("“”„‟‘’‚‛`‐‑‒–—―−…", "\"\"\"\"'''''-------.")


class TokenizedText(NamedTuple):
    ids: NDArray  # [pieces]
    starts: NDArray  # [words], the first piece of each
    ends: NDArray  # [words], one past its last piece

    def by_word(self, values: NDArray) -> NDArray:
        """The mean over each word's pieces: [pieces] -> [words]."""
        sums = np.append(0, np.cumsum(values, dtype=np.float64))
        return (sums[self.ends] - sums[self.starts]) / (self.ends - self.starts)


def tokenize(tokenizer: Any, text: str, pretokenized: bool) -> TokenizedText:
    """Every word gets at least one piece, even if the tokenizer passes over it."""
    words = locate_words(text, pretokenized)
    plain = text if pretokenized else blank_markup(text)
    marks = [] if pretokenized else marks_in(plain)
    plain = (without_marks(plain) if marks else plain).translate(_PLAIN)
    word_starts, word_ends = (x - np.searchsorted(marks, x) for x in (words.starts, words.ends))
    encoded = tokenizer(
        plain.encode(errors="replace").decode(),  # a lone surrogate becomes harmless
        add_special_tokens=False,
        split_special_tokens=True,  # a literal [MASK] is only text
        return_offsets_mapping=True,
        verbose=False,
    )
    ids = np.array(encoded["input_ids"] or [tokenizer.unk_token_id], np.int32)
    offsets = np.array(encoded["offset_mapping"] or [(0, 0)])  # [pieces, 2]
    starts = np.searchsorted(offsets[:, 1], word_starts, "right").clip(max=len(ids) - 1)
    ends = np.searchsorted(offsets[:, 0], word_ends, "left")
    return TokenizedText(ids, starts, np.maximum(ends, starts + 1))
