"""Adding each document's MQM score to the stream of assessments."""

import logging
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING

from more_itertools import side_effect

from selfqe.errors import InputError, ModelError
from selfqe.review.spool import spooled
from selfqe.scoring.documents import DocumentTally
from selfqe.segments import Assessment

if TYPE_CHECKING:
    from selfqe.scoring.model import Model

log = logging.getLogger(__name__)


class DocumentScores:
    def __init__(self, model: "Model", total_words: dict[str, int], required: bool) -> None:
        """`required` says that an output cannot be written without these scores."""
        self._model, self._total_words, self._required = model, total_words, required
        self.by_document: dict[str, float] = {}  # filled once all segments have gone by

    def added_to(self, assessments: Iterable[Assessment]) -> Iterator[Assessment]:
        """Set `document_mqm` on each assessment whose segment names a document.

        A document's segments may lie anywhere in the input. So from the first of them on, all
        assessments wait on disk until the last one is in.
        """
        remaining = iter(assessments)
        for each in remaining:
            if each.segment.document is not None:
                can_score = self._model.predicts_mqm and self._scores_of([each], DocumentTally())
                rest = chain([each], remaining)
                yield from self._held_back(rest) if can_score else rest
            elif self._required:
                raise InputError(
                    f"segment {each.id} names no document: use --documents or --document-column"
                )
            else:
                yield each

    def _held_back(self, assessments: Iterable[Assessment]) -> Iterator[Assessment]:
        tally = DocumentTally(self._total_words)
        with spooled(side_effect(tally.add, assessments)) as replay:
            self.by_document = self._scores_of([], tally)
            for each in replay():
                each.document_mqm = self.by_document.get(each.segment.document or "")
                yield each

    def _scores_of(
        self, assessments: Iterable[Assessment], tally: DocumentTally
    ) -> dict[str, float]:
        try:
            return self._model.document_scores(assessments, tally)
        except ModelError as error:
            if self._required:
                raise
            log.info("Note: %s.", error)
            return {}
