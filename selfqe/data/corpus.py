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
    """`read` gives the segments, as often as it is called.

    The fingerprint identifies the segments without reading them. It is a hash of the bytes of the
    `files`, of the `scale`, and of the `recipe`, which describes how the segments are made.
    """

    name: str
    read: Reader
    files: Sequence[Path]
    recipe: Any = None  # JSON-like
    scale: str | None = None  # of its sentence labels
    documents: Sequence[Document] = ()
    skipped: Counter[str] = field(default_factory=Counter)  # what `read` left out, by reason
    # Other facts that affect reading, such as the files' names. They are part of the cache key
    # but not of the fingerprint, since files may be renamed before a job resumes.
    reading: Any = None
    # For a folder: the same corpus with the unread files among its `files`, as selfqe 0.1 had it.
    with_unread_files: "Corpus | None" = None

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
    def version_1_fingerprint(self) -> str:
        """As the job folders of selfqe 0.1 record it."""
        return (self.with_unread_files or self).fingerprint

    def derive(self, step: Any, read: Reader, **changes: Any) -> "Corpus":
        """A corpus that `read` makes from this one. `step` must fully describe how, as JSON."""
        whole = self.with_unread_files and self.with_unread_files.derive(step, read, **changes)
        recipe = [self.fingerprint, step]
        return replace(self, read=read, recipe=recipe, files=(), with_unread_files=whole, **changes)

    def share(self, low: float, high: float) -> "Corpus":
        """The pairs whose source lies between `low` and `high` (0..1) in a fixed shuffle."""
        if (low, high) == (0, 1):
            return self
        return self.derive(
            ["share", low, high],
            lambda: (s for s in self.read() if low <= shuffle_position(s.source) < high),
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

    has_folders = any(corpus.with_unread_files for corpus in corpora)
    return Corpus(
        name=" + ".join(corpus.name for corpus in corpora),
        read=read,
        files=(),
        recipe=[corpus.fingerprint for corpus in corpora],
        scale=min(scales, default=None),
        documents=[document for corpus in corpora for document in corpus.documents],
        skipped=skipped,
        reading=[corpus.reading for corpus in corpora],
        with_unread_files=join([each.with_unread_files or each for each in corpora])
        if has_folders
        else None,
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
    """A 64-bit hash for finding leaks. It ignores case, spacing and punctuation."""
    letters = _LETTERS.findall(unicodedata.normalize("NFC", source.casefold()))
    return hash_bytes("".join(letters).encode())


def shuffle_position(source: str) -> float:
    """A source's place in the fixed shuffle, in 0..1. Changing it would change jobs' shares."""
    return hash_bytes(_NOT_A_LETTER.sub("", source.casefold()).encode()) % 1000 / 1000


def hash_bytes(content: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest())


def good_pair(segment: Segment) -> Segment | None:
    """The segment with a translation that is known to be good, if it has one."""
    if segment.post_edit is not None:
        return replace(segment, translation=segment.post_edit, post_edit=None, labels=None)
    return None if segment.labels else segment
