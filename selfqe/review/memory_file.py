"""A memory file, which may hold many languages, and the `Memory` for each segment's pair."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from more_itertools import spy

from selfqe.data.formats.columns import MissingColumn
from selfqe.data.formats.entries import ReadOptions, language_tag, same_language
from selfqe.data.formats.reading import read_segments
from selfqe.errors import InputError, first_few
from selfqe.review.memory import Memory
from selfqe.segments import Segment

log = logging.getLogger(__name__)

_Languages = tuple[str | None, str | None]  # of a source and of its translation
_Units = dict[_Languages, list[tuple[str, str]]]


class MemoryFile:
    """The confirmed units of a TMX file, or of any other input that selfqe reads."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self._path, self._options = path, options
        self._units: dict[_Languages, _Units] = {}  # by the languages that the file was read in
        self._has_language_columns = False  # as a table headed `en,de,fr` has
        self._built: dict[object, Memory] = {}  # by the units' languages
        self._for_languages: dict[_Languages, Memory] = {}  # by the input's languages

    def for_segment(self, segment: Segment) -> Memory:
        languages = segment.source_language, segment.language
        if languages not in self._for_languages:
            self._for_languages[languages] = self._between(*languages)
        return self._for_languages[languages]

    def watching(self, segments: Iterable[Segment]) -> Iterator[Segment]:
        """Read the memory at once, so that a fault in it shows before any work."""
        first, segments = spy(segments)
        for segment in first:
            self.for_segment(segment)
        return iter(segments)

    def report(self) -> None:
        """After the last segment, say what the memory could not serve."""
        lacking = [pair for pair, memory in self._for_languages.items() if not memory]
        names = first_few(
            [" into ".join(x or "any language" for x in pair) for pair in lacking], 10
        )
        if lacking and len(lacking) == len(self._for_languages):
            raise InputError(
                f"{self._path} has no confirmed units from {names}, so it was not used"
            )
        if lacking:
            log.warning("%s has no confirmed units from %s.", self._path, names)

    def _between(self, source: str | None, target: str | None) -> Memory:
        # Units in en-US serve a source in en-GB too, but pt-PT is no translation into pt-BR.
        base = (source or language_tag(self._options.source_language) or "").partition("-")[0]
        units = self._read(base or None, target)
        pairs = [
            (unit_source, unit_target)
            for unit_source, unit_target in units
            if not (base and unit_source) or same_language(unit_source, base)
            if not (target and unit_target) or same_language(unit_target, target)
        ]
        targets = sorted({unit_target for _, unit_target in pairs if unit_target})
        if not target and len(targets) > 1:
            raise InputError(
                f"{self._path} has translations into {first_few(targets, 10)}, and the input does "
                "not say which it is in; name it with --target-language"
            )
        own = [pair for pair in pairs if pair[1] == target]
        used = tuple(own if target and own else pairs)
        if (base, used) not in self._built:
            self._built[base, used] = Memory(unit for pair in used for unit in units[pair])
        return self._built[base, used]

    def _read(self, source: str | None, target: str | None) -> _Units:
        """Read the file once for each source language, since a TMX file has no direction.

        A table whose columns are headed with languages is read once for each pair of them.
        """
        key = source, target if self._has_language_columns else None
        if key not in self._units:
            try:
                self._units[key] = _confirmed_units(self._path, *key)
            except InputError as error:
                if isinstance(error, MissingColumn) and target and not self._has_language_columns:
                    self._has_language_columns = True
                    return self._read(source, target)
                if not self._units:
                    raise
                self._units[key] = {}  # it was read before, so it only lacks these languages
        return self._units[key]


def _confirmed_units(path: Path, source: str | None, target: str | None) -> _Units:
    units: _Units = defaultdict(list)
    options = ReadOptions(source_language=source, target_language=target)
    for each in read_segments(path, options, training=True, skipped=Counter()):
        translation = each.post_edit or each.translation
        if translation.strip() and not each.details.plural:
            units[each.source_language, each.language].append((each.source, translation))
    return units
