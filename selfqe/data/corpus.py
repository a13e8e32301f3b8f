"""A corpus: segments that can be read again, and a fingerprint of what they are."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import regex

from selfqe.data.documents import Document, read_documents
from selfqe.errors import ConfigError, InputError
from selfqe.files import fingerprint
from selfqe.segments import Segment

_NOT_A_LETTER = regex.compile(r"[^\p{L}\p{N}]+")
# Vowel signs and tone marks belong to their letter, unlike the selector after an emoji.
_LETTERS = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*")

Reader = Callable[[], Iterable[Segment]]


@dataclass(frozen=True)
class Corpus:
    name: str
    read: Reader
    files: Sequence[Path]
    recipe: Any = None  # whatever else decides its contents
    scale: str | None = None  # of its sentence labels
    documents: Sequence[Document] = ()
    skipped: Counter[str] = field(default_factory=Counter)  # by the reader, by reason
    # What also decides how it is read, such as its files' names. Files may be renamed or moved
    # between the runs of a job, so this counts for the caches but not for the fingerprint.
    reading: Any = None
    # The same corpus, but fingerprinted with every file of its folder, even those not read.
    whole_folder: "Corpus | None" = None

    @cached_property
    def fingerprint(self) -> str:
        for path in self.files:
            if not path.is_file():
                problem = "is read twice, so it must be a file" if path.exists() else "no such file"
                raise InputError(f"{path}: {problem}")
        return fingerprint([self.recipe, self.scale], self.files)

    @property
    def cache_key(self) -> str:
        return fingerprint([self.fingerprint, self.reading])

    @property
    def earlier_fingerprint(self) -> str:
        """As the job folders of selfqe 0.1 record it."""
        return (self.whole_folder or self).fingerprint

    def derive(self, step: Any, read: Reader, **changes: Any) -> "Corpus":
        """This corpus after a step, which is JSON-like content that describes it fully."""
        whole = self.whole_folder and self.whole_folder.derive(step, read, **changes)
        recipe = [self.fingerprint, step]
        return replace(self, read=read, recipe=recipe, files=(), whole_folder=whole, **changes)

    def share(self, low: float, high: float) -> "Corpus":
        """A slice, within 0..1, of a fixed shuffle of the sources."""
        if (low, high) == (0, 1):
            return self
        return self.derive(
            ["share", low, high],
            lambda: (s for s in self.read() if low <= place_of(s.source) < high),
        )

    def without_sources_of(self, others: Sequence["Corpus"]) -> "Corpus":
        """Without the pairs whose source is in one of `others`, which are dev and test sets."""

        def read() -> Iterator[Segment]:
            leaks = {source_hash(each.source) for other in others for each in other.read()}
            left_out = 0
            for each in self.read():
                if source_hash(each.source) in leaks:
                    left_out += 1
                else:
                    yield each
            self.skipped["source in dev or test"] = left_out

        return self.derive(["without", [x.fingerprint for x in others]], read) if others else self


def join(corpora: Sequence[Corpus]) -> Corpus:
    if len(corpora) == 1:
        return corpora[0]
    scales = {corpus.scale for corpus in corpora if corpus.scale}
    if len(scales) > 1:
        raise ConfigError(f"labels on different scales cannot be mixed: {sorted(scales)}")
    skipped: Counter[str] = Counter()

    def read() -> Iterator[Segment]:
        skipped.clear()
        for corpus in corpora:
            yield from corpus.read()
            skipped.update(corpus.skipped)

    has_folders = any(corpus.whole_folder for corpus in corpora)
    return Corpus(
        name=" + ".join(corpus.name for corpus in corpora),
        read=read,
        files=(),
        recipe=[corpus.fingerprint for corpus in corpora],
        scale=min(scales, default=None),
        documents=[document for corpus in corpora for document in corpus.documents],
        skipped=skipped,
        reading=[corpus.reading for corpus in corpora],
        whole_folder=join([each.whole_folder or each for each in corpora]) if has_folders else None,
    )


def of_documents(folder: Path) -> Corpus:
    documents = read_documents(folder, labelled=True)
    files = sorted(path for path in folder.glob("[!.]*/[!.]*") if path.is_file())
    segments = [segment for document in documents for segment in document.segments]
    names = [document.id for document in documents]
    return Corpus(folder.name, lambda: segments, files, names, "mqm", documents)


def by_reason(counts: Mapping[str, int]) -> str:
    """What was left out, as text: "2 locked, 1 untranslated"."""
    return ", ".join(f"{count:,} {reason}" for reason, count in counts.items() if count)


def source_hash(source: str) -> int:
    """64 bits that ignore case, spacing and punctuation, behind which leaks hide."""
    letters = _LETTERS.findall(unicodedata.normalize("NFC", source.casefold()))
    return hash_bytes("".join(letters).encode())


def place_of(source: str) -> float:
    """Within 0..1. It must never change, or a job that resumes would get another share."""
    return hash_bytes(_NOT_A_LETTER.sub("", source.casefold()).encode()) % 1000 / 1000


def hash_bytes(content: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest())


def good_pair(segment: Segment) -> Segment | None:
    """The segment with a translation that is known to be good, if it has one."""
    if segment.post_edit is not None:
        return replace(segment, translation=segment.post_edit, post_edit=None, labels=None)
    return None if segment.labels else segment
