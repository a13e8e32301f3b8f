"""A corpus, cleaned and tokenised once, and memory-mapped by every job that trains on it."""

import heapq
from array import array
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selfqe.data.cache import made_once
from selfqe.data.corpus import Corpus, by_reason, hash_bytes, source_hash
from selfqe.data.stored import Ragged, RaggedWriter, store_segments, stored_segments
from selfqe.encoding.groups import to_groups
from selfqe.encoding.pieces import Pair, PairEncoder, piece_ids
from selfqe.errors import InputError
from selfqe.files import fingerprint, read_json, write_json
from selfqe.progress import progress
from selfqe.segments import Labels, Segment

_VERSION = 4  # raise it with any change to reading, cleaning, words, pieces or these files
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.05, 500
_ROWS_AT_ONCE = 20_000
_LABELS = ("sentence", "words", "gaps", "source", "iob")


@dataclass(frozen=True)
class Cleaning:
    """Which pairs to keep, and what to store with them. It is part of the cache key."""

    max_tokens: int
    leaks: Sequence[int]  # hashes of the sources to leave out, sorted
    hold_out: bool  # sets some pairs aside, for a job without a dev set
    labelled: bool  # stores the labels, and keeps duplicates, since their labels may differ
    features: Sequence[str] = ()


class TokenCache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.dropped: dict[str, int] = read_json(folder / "dropped.json")
        self.rows: NDArray = np.load(folder / "rows.npy", mmap_mode="r")
        self._sides = [Ragged(folder / f"{side}.pieces", np.int32) for side in Pair._fields]
        columns = {path.stem: Ragged(path, np.float32) for path in sorted(folder.glob("*.values"))}
        self.columns = {name[1:]: each for name, each in columns.items() if len(each.values)}

    @classmethod
    def of(cls, corpus: Corpus, encoder: PairEncoder, cleaning: Cleaning) -> "TokenCache":
        key = fingerprint([_VERSION, corpus.cache_key, encoder.fingerprint, asdict(cleaning)])
        return cls(
            made_once("tokens", key, lambda to: _Builder(encoder, cleaning).build(corpus, to))
        )

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return TokenCache, (self.folder,)  # a loader's worker maps the files; it gets no copy

    def __len__(self) -> int:
        return len(self.rows)

    def pair(self, row: int) -> Pair:
        return Pair(self._sides[0][row], self._sides[1][row])

    @property
    def mean_pieces(self) -> float:
        return sum(len(side.values) for side in self._sides) / (len(self._sides[0].bounds) - 1)

    def piece_counts(self, side: str) -> NDArray:
        """How often each piece id occurs in the "translation" or the "source" of the rows."""
        pieces = self._sides[Pair._fields.index(side)]
        counts = np.zeros(0, np.int64)
        for start in range(0, len(self), _ROWS_AT_ONCE):
            ids = np.concatenate([pieces[row] for row in self.rows[start : start + _ROWS_AT_ONCE]])
            more = np.bincount(piece_ids(ids), minlength=len(counts))
            more[: len(counts)] += counts
            counts = more
        return counts

    def held_out(self) -> list[Segment]:
        return list(stored_segments(self.folder / "held_out.jsonl"))


class _Builder:
    """Writes as it reads. Only two hashes for each pair stay in memory."""

    def __init__(self, encoder: PairEncoder, cleaning: Cleaning) -> None:
        self.encoder, self.cleaning = encoder, cleaning
        self.leaks = frozenset(cleaning.leaks)
        self.dropped: Counter[str] = Counter()
        self.sources, self.pairs = array("Q"), array("Q")
        self.candidates: list[tuple[int, int, Segment]] = []  # a heap of the lowest source hashes
        self.considered: set[int] = set()  # the pairs that have been in it

    def build(self, corpus: Corpus, folder: Path) -> None:
        with ExitStack() as stack:
            columns = (*_LABELS, "features") if self.cleaning.labelled else ()
            files: list[tuple[str, type]] = [(f"{side}.pieces", np.int32) for side in Pair._fields]
            files += [(f"_{column}.values", np.float32) for column in columns]
            writers = [
                stack.enter_context(closing(RaggedWriter(folder / name, dtype)))
                for name, dtype in files
            ]
            doing = "Labelling" if self.cleaning.labelled else "Tokenising"
            for segment in progress(corpus.read(), doing, unit="pair"):
                if pair := self._encode_if_usable(segment):
                    for writer, row in zip(writers, (*pair, *self._values(segment)), strict=True):
                        writer.append(row)
        rows, held_out = self._split(self._distinct_rows())
        dropped = dict(corpus.skipped + self.dropped)
        if not len(rows):
            reasons = by_reason(dropped) or "none"
            raise InputError(f"{corpus.name} has no pairs to train on; left out: {reasons}")
        np.save(folder / "rows.npy", rows)
        store_segments(folder / "held_out.jsonl", held_out)
        write_json(folder / "dropped.json", dropped)

    def _encode_if_usable(self, segment: Segment) -> Pair | None:
        pair, source = self.encoder.encode(segment), source_hash(segment.source)
        if not len(pair.translation) or not len(pair.source):
            self.dropped["empty"] += 1
        elif self.encoder.layout.length(pair) > self.cleaning.max_tokens:
            self.dropped["too long"] += 1
        elif source in self.leaks:
            self.dropped["source in dev or test"] += 1
        else:
            self.sources.append(source)
            self.pairs.append(hash_bytes(b"\0".join((pair.translation.data, pair.source.data))))
            if self.cleaning.hold_out:
                self._consider_for_holding_out(segment, source, self.pairs[-1])
            return pair
        return None

    def _consider_for_holding_out(self, segment: Segment, source: int, pair: int) -> None:
        """Keep the pairs with the lowest source hashes. Copies of one must not crowd out others."""
        is_full = len(self.candidates) == _MOST_HELD_OUT
        if pair not in self.considered and not (is_full and -source <= self.candidates[0][0]):
            self.considered.add(pair)
            push = heapq.heapreplace if is_full else heapq.heappush
            push(self.candidates, (-source, -len(self.pairs), segment))

    def _values(self, segment: Segment) -> list:
        if not self.cleaning.labelled:
            return []
        labels = [self._labels(segment, head) for head in _LABELS]
        features = segment.features or {}
        if missing := [name for name in self.cleaning.features if name not in features]:
            raise InputError(f"segment {segment.id} lacks the features {', '.join(missing)}")
        values = [features[name] for name in self.cleaning.features]
        return [() if each is None else each for each in (*labels, values)]

    def _labels(self, segment: Segment, head: str) -> Any:
        labels = getattr(segment.labels or Labels(), head)
        text = segment.source if head == "source" else segment.translation
        is_tags = labels is not None and head != "sentence"
        if is_tags and (sizes := self.encoder.group_sizes(text, segment.pretokenized)):
            return to_groups(head, labels, sizes)
        return labels

    def _distinct_rows(self) -> NDArray:
        if self.cleaning.labelled:
            return np.arange(len(self.pairs))
        rows = np.sort(np.unique(np.asarray(self.pairs), return_index=True)[1])
        self.dropped["duplicate"] = len(self.pairs) - len(rows)
        return rows

    def _split(self, rows: NDArray) -> tuple[NDArray, list[Segment]]:
        """Hold out whole sources, so that no other translation of one is trained on."""
        if not self.candidates:
            return rows, []
        chosen = heapq.nlargest(max(round(_HELD_OUT_SHARE * len(rows)), 2), self.candidates)
        kept = rows[np.asarray(self.sources)[rows] > -chosen[-1][0]]
        self.dropped["held out"] = len(rows) - len(kept)
        return kept, [segment for _, _, segment in chosen]
