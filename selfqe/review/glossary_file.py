"""A glossary file, which may hold many languages, and the `Glossary` for each segment's pair."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from more_itertools import spy

from selfqe.data.formats.entries import ReadOptions, same_language
from selfqe.data.formats.terms import read_terms
from selfqe.errors import InputError
from selfqe.review.glossary import Glossary
from selfqe.segments import Segment

log = logging.getLogger(__name__)

_SAMPLE = 2000  # segments, by which to find the source language

_Columns = tuple[str | None, frozenset[str | None]]  # the glossary's source and target languages


class GlossaryFile:
    def __init__(self, path: Path, options: ReadOptions) -> None:
        self._path = path
        self._concepts = read_terms(path, options.source_language, options.encoding)
        wordings = (wording for concept in self._concepts for wording in concept)
        self._languages = list(dict.fromkeys(wording.language for wording in wordings))
        self._usual_source = self._languages[0]
        self._built: dict[_Columns, Glossary] = {}
        self._has_terms: dict[tuple[str | None, str | None], bool] = {}  # by the input's languages
        self._was_used = False

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_built": {}}  # a long term's tree is too deep to pickle

    def for_segment(self, segment: Segment) -> Glossary:
        source = self._source_for(segment.source_language)
        targets = frozenset(
            language
            for language in self._languages
            if not (language and segment.language) or same_language(language, segment.language)
        )
        return self._between(source, targets)

    def watching(self, segments: Iterable[Segment]) -> Iterator[Segment]:
        """Pass the segments on, noting for `report` whether the glossary applies to them.

        The first ones are read at once, to find the source language.
        """
        sample, segments = spy(segments, _SAMPLE)
        self._find_source([each for each in sample if not each.source_language])
        return map(self._noted, segments)

    def report(self) -> None:
        """After the last segment, say what was left unchecked."""
        lacking = [pair for pair, has_terms in self._has_terms.items() if not has_terms]
        names = ", ".join(
            f"in {target or 'any language'}" + (f" for sources in {source}" if source else "")
            for source, target in lacking[:10]
        )
        if lacking and len(lacking) == len(self._has_terms):
            raise InputError(f"{self._path} has no terms {names}, so it checked nothing")
        if lacking:
            log.warning("%s has no terms %s.", self._path, names)
        if not self._was_used:
            log.warning("No term of %s occurs in a source, so it checked nothing.", self._path)

    def _noted(self, segment: Segment) -> Segment:
        pair = segment.source_language, segment.language
        if not self._was_used or pair not in self._has_terms:
            glossary = self.for_segment(segment)
            self._has_terms[pair] = bool(glossary)
            self._was_used = self._was_used or bool(glossary.terms_in(segment.source))
        return segment

    def _find_source(self, sample: Sequence[Segment]) -> None:
        """Guess the source language: the one whose terms occur most often in the sample."""
        if not sample or not self._usual_source:
            return
        targets = {each.language for each in sample if each.language}

        def evidence(language: str | None) -> tuple[bool, int]:
            glossary = self._between(language, frozenset(self._languages))
            is_target = any(same_language(language or "", target) for target in targets)
            return not is_target, sum(bool(glossary.terms_in(each.source)) for each in sample)

        best = max(filter(None, self._languages), key=evidence)  # of equals, the first
        if best != self._usual_source:
            log.info("%s: the terms in %s are taken for those of the source.", self._path, best)
        self._usual_source = best

    def _source_for(self, language: str | None) -> str | None:
        """The glossary's language that serves this source. Terms in en-US serve en-GB too."""
        if not language or not self._usual_source:
            return self._usual_source
        base = language.partition("-")[0]
        related = [x for x in self._languages if x and x.partition("-")[0] == base]
        return min(related, key=lambda x: not same_language(x, language), default=language)

    def _between(self, source: str | None, targets: frozenset[str | None]) -> Glossary:
        if (source, targets) not in self._built:
            pairs: dict[bool, list[tuple[str, str]]] = {False: [], True: []}
            for concept in self._concepts:
                term = next((each for each in concept if each.language == source), None)
                for each in concept:
                    is_target = each.language in targets and (not source or each.language != source)
                    if term and each is not term and is_target:
                        pairs[each.forbidden].append((term.text, each.text))
            self._built[source, targets] = Glossary(pairs[False], forbidden=pairs[True])
        return self._built[source, targets]
