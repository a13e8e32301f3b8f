"""The segments that a command's input flags name."""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from more_itertools import chunked

from selfqe.cli.options import read_options
from selfqe.data.custom import with_log_probs
from selfqe.data.documents import read_documents
from selfqe.data.formats.entries import language_tag
from selfqe.data.formats.reading import read_segments
from selfqe.data.labels import zip_with_file
from selfqe.data.lines import STANDARD_INPUT, can_be_read_again, read_lines, read_pairs
from selfqe.errors import ConfigError, InputError
from selfqe.segments import Segment

_TEXT_FILES = ("sources", "translations", "input", "documents", "log_probs")
_IN_LOG_PROBS = ("tp", "sent_std")


class Input:
    def __init__(self, flags: argparse.Namespace, *others: Path | None) -> None:
        """`others` are the further files that the command reads."""
        self.flags = flags
        self.skipped: Counter[str] = Counter()
        self.total_words: dict[str, int] = {}  # of WMT's documents
        self._own = [path for name in _TEXT_FILES if (path := getattr(flags, name, None))]
        self.paths: list[Path] = [*self._own, *filter(None, others)]
        self.options = read_options(flags)
        self._check_flags()
        is_wmt = flags.input and any(flags.input.glob("*/mt.segments"))
        # The file or folder that results can be written back into, if there is one.
        self.original: Path | None = None if is_wmt else flags.input

    def check(self) -> int | None:
        """Read the whole input, so that a fault shows before any output, and count its segments.

        A pipe can be read only once, so it is left alone, and the count is None.
        """
        if all(can_be_read_again(path) or path.is_dir() for path in self._own):
            return sum(1 for _ in self._read())
        return None

    def segments(self, features: Sequence[str]) -> Iterable[Segment]:
        """The segments, each with the named glass-box features.

        These are numbers from the MT system. They come from the input's columns, from --log-probs
        or from --translator.
        """
        if not features:
            return self._read()
        from selfqe.labelling.glass_box import FEATURES

        flags = self.flags
        at_hand = FEATURES if flags.translator else _IN_LOG_PROBS if flags.log_probs else ()
        columns = tuple(name for name in features if name not in at_hand)
        need = (
            f"this model needs the glass-box features {', '.join(columns)}: give them as columns "
            "of -i FILE, or by --log-probs or --translator"
        )
        if columns and not self.original:
            raise InputError(need)
        if columns:
            self.options = replace(self.options, feature_columns=columns)
            try:
                self.check()
            except InputError as error:
                raise InputError(f"{error}; {need}") from None
        return self._with_computed(features) if flags.translator else self._read()

    def _check_flags(self) -> None:
        flags = self.flags
        given = (flags.sources is not None, flags.translations is not None, flags.input is not None)
        if given not in ((True, True, False), (False, False, True)):
            raise ConfigError("name the input: -s SOURCES -t TRANSLATIONS, or -i FILE")
        for name, value in vars(flags).items():
            if value and not flags.input and (name == "format" or name.endswith("_column")):
                raise ConfigError(f"--{name.replace('_', '-')} is for -i FILE, not for -s and -t")
        if self.paths.count(STANDARD_INPUT) > 1:
            raise ConfigError("only one input can come from standard input")
        if flags.input == STANDARD_INPUT and not flags.format:
            raise ConfigError("-i - needs --format, such as tsv or jsonl")
        for path in self.paths:
            if path != STANDARD_INPUT and not path.exists():
                raise InputError(f"{path}: no such file")
        if flags.input and flags.input.is_dir() and (flags.documents or flags.document_column):
            raise ConfigError("in a folder each file is a document, so no others can be named")

    def _read(self) -> Iterable[Segment]:
        flags = self.flags
        self.skipped.clear()
        segments = self._texts()
        if flags.documents:
            segments = _with_documents(segments, flags.documents)
        log_probs = getattr(flags, "log_probs", None)  # only commands with a model have the flag
        return with_log_probs(segments, log_probs) if log_probs else segments

    def _texts(self) -> Iterable[Segment]:
        flags = self.flags
        if self.original:
            return read_segments(self.original, self.options, training=False, skipped=self.skipped)
        if flags.input is None:
            return read_pairs(flags.sources, flags.translations, self.options)
        language = language_tag(flags.source_language)
        documents = read_documents(flags.input)
        self.total_words |= {document.id: document.total_words for document in documents}
        return [replace(s, source_language=language) for each in documents for s in each.segments]

    def _with_computed(self, features: Sequence[str]) -> Iterator[Segment]:
        from selfqe.labelling.features import TranslatorOnDevice
        from selfqe.labelling.shards import SHARD

        flags = self.flags
        languages = flags.source_language, flags.target_language
        translator = TranslatorOnDevice(
            flags.translator, flags.translator_prefix, *languages, device=flags.device
        )
        for shard in chunked(self._read(), SHARD):
            yield from translator.add_features(shard, features)


def _with_documents(segments: Iterable[Segment], path: Path) -> Iterator[Segment]:
    for line, (segment, name) in enumerate(zip_with_file(segments, path, read_lines(path)), 1):
        if not name.strip():
            raise InputError.at(path, line, "the document id is missing")
        yield replace(segment, document=name.strip())
