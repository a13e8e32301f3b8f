"""Running all checks on a job, with those that look at other segments or at a memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from selfqe.data.formats.entries import ReadOptions, language_tag
from selfqe.errors import InputError
from selfqe.review.checks.consistency import Consistency
from selfqe.review.checks.differences import quoted
from selfqe.review.checks.segment import SegmentChecks
from selfqe.review.glossary_file import GlossaryFile
from selfqe.review.memory import Memory, comparable
from selfqe.review.memory_file import MemoryFile
from selfqe.segments import MAX_CHARACTERS, Assessment, Issue, Segment


class JobChecks:
    """All the checks of one job, in three steps.

    Pass the segments through `watching`, call `per_segment` on every result, and pass the results
    through `across_segments`. Only `per_segment` may run in other processes.
    """

    def __init__(
        self,
        options: ReadOptions,
        glossary: Path | None = None,
        memory: Path | None = None,
        skip: Iterable[str] = (),
    ) -> None:
        self.per_segment = SegmentChecks(skip=frozenset(skip))
        if glossary and "glossary" not in self.per_segment.skip:
            self.per_segment = replace(
                self.per_segment, glossary_file=GlossaryFile(glossary, options)
            )
        self._memory_file = MemoryFile(memory, options) if memory else None
        self._files: list[GlossaryFile | MemoryFile] = [
            each for each in (self.per_segment.glossary_file, self._memory_file) if each
        ]

    def watching(self, segments: Iterable[Segment]) -> Iterable[Segment]:
        for each in self._files:
            segments = each.watching(segments)
        return segments

    def across_segments(
        self, results: Iterable[Assessment], cut_off: float | None = None
    ) -> Iterator[Assessment]:
        """Add the checks `memory` and `inconsistent`, and the memory's closest match.

        A segment gets its match if it has an issue or scores at most the cut-off. Without a
        cut-off, every segment with a score gets it.
        """
        consistency, skip = Consistency(), self.per_segment.skip
        for result in consistency.watching(results):
            segment = result.segment
            memory = self._memory_file.for_segment(segment) if self._memory_file else None
            if memory and "memory" not in skip:
                result.issues += _memory_issues(segment, memory)
            if "inconsistent" not in skip:
                result.issues += consistency.issues(result)
            is_low = result.score is not None and (cut_off is None or result.score <= cut_off)
            if memory and (result.issues or is_low):
                result.match = memory.closest(segment.source)
            yield result

    def run(self, segments: Iterable[Segment]) -> Iterator[Assessment]:
        """The checks alone, without a model's scores."""
        return self.across_segments(
            self.per_segment(Assessment(each, None)) for each in self.watching(segments)
        )

    def report(self) -> None:
        """After the last segment, say what was left unchecked."""
        for each in self._files:
            each.report()


def _memory_issues(segment: Segment, memory: Memory) -> list[Issue]:
    # A memory does not say which plural form it holds.
    known = [] if segment.details.plural else memory.exact(segment.source)
    if not known or not segment.translation.strip():
        return []
    if comparable(segment.translation) in map(comparable, known):
        return []
    return [Issue("memory", f"the memory translates this source as {quoted(known[-1])}")]


def check(
    sources: Sequence[str],
    translations: Sequence[str],
    *,
    language: str | None = None,
    source_language: str | None = None,
    glossary: str | PathLike[str] | None = None,
    memory: str | PathLike[str] | None = None,
    skip: Iterable[str] = (),
) -> list[list[Issue]]:
    """The issues of each translation. `skip` names the checks to turn off."""
    if isinstance(sources, str) or isinstance(translations, str):
        raise InputError("give a list of sources and a list of translations, not a single text")
    if len(sources) != len(translations):
        raise InputError(f"there are {len(sources)} sources and {len(translations)} translations")
    language, source_language = language_tag(language), language_tag(source_language)
    segments = []
    for number, (source, translation) in enumerate(zip(sources, translations, strict=True), 1):
        if not all(isinstance(x, str) and len(x) <= MAX_CHARACTERS for x in (source, translation)):
            raise InputError(f"segment {number} is not text of up to {MAX_CHARACTERS:,} characters")
        segments.append(
            Segment(source, translation, number, language=language, source_language=source_language)
        )
    checks = JobChecks(
        ReadOptions(source_language=source_language, target_language=language),
        Path(glossary) if glossary else None,
        Path(memory) if memory else None,
        [skip] if isinstance(skip, str) else skip,
    )
    issues = [result.issues for result in checks.run(segments)]
    checks.report()
    return issues
