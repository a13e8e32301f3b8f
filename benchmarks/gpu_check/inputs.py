"""Models of random weights, and made-up text with the lengths of WMT19's."""

from itertools import islice, product
from pathlib import Path

import numpy as np
from transformers import AutoModelForMaskedLM, BertConfig, BertTokenizer

from selfqe.files import write_lines
from selfqe.segments import Segment

MBERT = {"vocab_size": 119_547}  # the rest are BERT's defaults
SMALL = {
    "vocab_size": 2000,
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}
_SYLLABLES = [one + other for one in "bdfgklmnprst" for other in "aeiou"]
_WORDS = list(map("".join, islice(product(_SYLLABLES, repeat=3), MBERT["vocab_size"])))


def save_model(folder: Path, shape: dict[str, int]) -> None:
    """Each made-up word is one piece."""
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *_WORDS][: shape["vocab_size"]]
    vocabulary = {piece: index for index, piece in enumerate(pieces)}
    BertTokenizer(vocabulary, do_lower_case=False).save_pretrained(folder)
    AutoModelForMaskedLM.from_config(BertConfig(**shape)).save_pretrained(folder)


def segments(count: int) -> list[Segment]:
    """About 52 tokens a pair."""
    rng, words = np.random.default_rng(count), np.array(_WORDS[:1900])

    def text(size: int) -> str:
        return " ".join(words[rng.integers(len(words), size=size)])

    sizes = rng.gamma(5, 4.9, count).clip(3, 90).round().astype(int)
    return [Segment(text(size), text(size)) for size in sizes]


def write_pairs(folder: Path, count: int) -> tuple[Path, Path]:
    paths, pairs = (folder / f"{count}.src", folder / f"{count}.mt"), segments(count)
    write_lines(paths[0], (each.source for each in pairs))
    write_lines(paths[1], (each.translation for each in pairs))
    return paths
