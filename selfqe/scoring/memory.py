"""Scoring by counts: a word is as good as it is usual, in a corpus, for its source."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save_file
from safetensors.torch import load_file

from selfqe.data.formats.entries import language_tag
from selfqe.encoding.ngrams import Texts, count_hashed, hash_words
from selfqe.encoding.pieces import PairEncoder
from selfqe.errors import InputError
from selfqe.models.counts import Counts, count
from selfqe.models.folders import COUNTS
from selfqe.scoring.scorer import Prediction, split_by
from selfqe.segments import Segment

MAX_WORDS = 250  # on each side of a pair that is counted; the work grows with their product
UNNAMED = "und"
WHAT_COUNTS_REVEAL = (
    "The memory holds no sentences. It holds 32-bit hashes of the phrases of up to three words "
    "that are in two or more pairs, and how often they occur together. Hashing is not encryption: "
    "anyone with this folder can test whether a name or a phrase is in the corpus and how it is "
    "translated, and can piece together passages that the corpus repeats."
)


class MemoryScorer:
    """Has one table of counts for each language of the translations."""

    key = "memory"
    features: Sequence[str] = ()
    encoders: Sequence[PairEncoder] = ()
    device = torch.device("cpu")

    def __init__(self, tables: Mapping[str, Counts]) -> None:
        self.tables = tables

    @classmethod
    def count(cls, good: Iterable[Segment]) -> "MemoryScorer":
        """Count good pairs. A pair that is repeated counts once."""
        pairs: dict[str, dict[tuple[bytes, bytes], None]] = defaultdict(dict)
        for segment in good:
            pair = _hashed(segment)
            if all(0 < count_hashed(side) <= MAX_WORDS for side in pair):
                pairs[language_tag(segment.language) or UNNAMED][pair] = None
        if not pairs:
            raise InputError(f"there is no pair with 1 to {MAX_WORDS} words on each side to count")
        for tag, name in table_names(pairs).items():
            if tag != name:
                pairs[name] |= pairs.pop(tag)
        return cls({name: count(*zip(*pairs[name], strict=True)) for name in sorted(pairs)})

    @classmethod
    def load(cls, folder: Path) -> "MemoryScorer":
        """The tables stay on disk, mapped into memory: safetensors does that for torch."""
        arrays = defaultdict(dict)  # type: ignore[var-annotated]
        for key, tensor in load_file(folder / COUNTS).items():
            language, _, name = key.rpartition("/")
            arrays[language][name] = tensor.numpy()
        tables = {language: Counts(**arrays[language]) for language in sorted(arrays)}
        if not tables:
            raise ValueError("it has no counts")
        for table in tables.values():
            table.check()
        return cls(tables)

    def save(self, folder: Path) -> None:
        arrays = {
            f"{language}/{name}": array
            for language, table in self.tables.items()
            for name, array in table._asdict().items()
        }
        save_file(arrays, folder / COUNTS)

    def predict(self, segments: Sequence[Segment]) -> list[Prediction]:
        pairs = list(map(_hashed, segments))
        # These zeros stay for the segments of a language that has no table.
        words = [np.zeros(count_hashed(translation)) for _, translation in pairs]
        coverage = np.zeros(len(pairs))
        for name, rows in self._by_table(segments, pairs).items():
            sources, translations = (Texts.of(pairs[row][side] for row in rows) for side in (0, 1))
            usual, coverage[rows] = self.tables[name].judge(sources, translations)
            for row, own in zip(rows, split_by(usual, [len(words[r]) for r in rows]), strict=True):
                words[row] = own
        predictions = []
        for row, usual in enumerate(words):
            score = float(usual.sum()) / max(len(usual), 1)
            signals = {"words.usual": usual, "context.coverage": coverage[row : row + 1]}
            predictions.append(Prediction(score, {"words": usual}, signals=signals))
        return predictions

    def _by_table(
        self, segments: Sequence[Segment], pairs: Sequence[tuple[bytes, bytes]]
    ) -> dict[str, list[int]]:
        """Of several tables that might fit, a segment gets the one that knows most of its words."""
        by_tag, by_table = defaultdict(list), defaultdict(list)
        for row, segment in enumerate(segments):
            by_tag[language_tag(segment.language) or UNNAMED].append(row)
        for tag, rows in by_tag.items():
            names, choices = self._candidates(tag), [0] * len(rows)
            if len(names) > 1:
                translations = Texts.of(pairs[row][1] for row in rows)
                known = [self.tables[name].known_words(translations) for name in names]
                choices = np.argmax(known, axis=0).tolist()
            for row, choice in zip(rows, choices, strict=True) if names else ():
                by_table[names[choice]].append(row)
        return by_table

    def _candidates(self, tag: str) -> list[str]:
        if tag == UNNAMED:
            return list(self.tables)
        if tag in self.tables:
            return [tag]
        related = [name for name in self.tables if _primary(name) == _primary(tag)]
        return related or [name for name in self.tables if name == UNNAMED]


def table_names(tags: Iterable[str]) -> dict[str, str]:
    """The table for each language tag. `de` and `de-DE` share one, `pt-BR` and `pt-PT` do not."""
    tags, names = set(tags), {}
    for tag in tags:
        variants = {other for other in tags if _primary(other) == _primary(tag) and "-" in other}
        names[tag] = tag if len(variants) > 1 else _primary(tag)
    named = set(names.values()) - {UNNAMED}
    if UNNAMED in names and len(named) == 1:  # plain text files beside a memory of one language
        names[UNNAMED] = named.pop()
    return names


def _primary(tag: str) -> str:
    return tag.partition("-")[0]


def _hashed(segment: Segment) -> tuple[bytes, bytes]:
    pretokenized = segment.pretokenized
    return hash_words(segment.source, pretokenized), hash_words(segment.translation, pretokenized)
