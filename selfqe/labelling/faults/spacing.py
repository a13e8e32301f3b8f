"""Temporary spaces in a script that has none, so that a fault hits a whole word.

SentencePiece finds the words: stretches of characters that the corpus often has together.
"""

import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby

import regex
import sentencepiece

from selfqe.encoding.groups import to_words
from selfqe.encoding.words import UNSPACED, split_words
from selfqe.segments import Labels, Segment

_FEWEST_RUNS, _MOST_RUNS = 1000, 50_000  # to learn from
_VOCABULARY = 3000  # beside the single characters
_ADDED_SPACE = regex.compile(f"(?<={UNSPACED.pattern}) (?={UNSPACED.pattern})", regex.VERSION1)


class Spacer:
    """It changes nothing unless the corpus has enough raw text without spaces."""

    def __init__(self, corpus: Sequence[Segment]) -> None:
        texts = (x for s in corpus if not s.pretokenized for x in (s.source, s.translation))
        with_runs = filter(UNSPACED.search, texts)
        runs = ["".join(run) for x in with_runs for unspaced, run in _runs(x) if unspaced]
        self._model = _learn(runs[:_MOST_RUNS]) if len(runs) >= _FEWEST_RUNS else None

    def spaced(self, segment: Segment) -> Segment:
        if self._model is None:
            return segment
        source, translation = (
            text if segment.pretokenized else " ".join(self._words(text))
            for text in (segment.source, segment.translation)
        )
        return replace(segment, source=source, translation=translation, pretokenized=True)

    def unspaced(self, segment: Segment) -> Segment | None:
        """With its labels spread over the characters. None if a fault broke a character apart."""
        if self._model is None:
            return segment
        texts, sizes = [], []
        for text in (segment.source, segment.translation):
            texts.append(_ADDED_SPACE.sub("", text))
            sizes.append([len(split_words(word)) for word in text.split()])
            if sum(sizes[-1]) != len(split_words(texts[-1])) or 0 in sizes[-1]:
                return None
        labels = segment.labels or Labels()
        words, gaps, source = (
            to_words(head, getattr(labels, head), sizes[head != "source"], 0.0).tolist()
            for head in ("words", "gaps", "source")
        )
        labels = Labels(labels.sentence, words, gaps, source)
        return replace(
            segment, source=texts[0], translation=texts[1], pretokenized=False, labels=labels
        )

    def _words(self, text: str) -> Iterator[str]:
        assert self._model is not None
        for unspaced, run in _runs(text):
            if not unspaced:
                yield from run
                continue
            ends = set(accumulate(map(len, self._model.encode("".join(run), out_type=str))))
            marks = (" " * (end in ends) for end in accumulate(map(len, run)))
            yield from "".join(map(str.__add__, run, marks)).split()


def _runs(text: str) -> Iterator[tuple[bool, list[str]]]:
    for unspaced, words in groupby(split_words(text), lambda word: bool(UNSPACED.match(word))):
        yield unspaced, list(words)


def _learn(runs: list[str]) -> sentencepiece.SentencePieceProcessor:
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(runs),
        model_writer=model,
        vocab_size=len(set("".join(runs))) + _VOCABULARY,
        hard_vocab_limit=False,
        character_coverage=1.0,
        max_sentencepiece_length=10,
        normalization_rule_name="identity",  # so that the pieces spell the text
        add_dummy_prefix=False,
        num_threads=1,  # so that the result is always the same
        minloglevel=2,
    )
    return sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
