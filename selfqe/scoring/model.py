"""A model as users hold it: a scorer, with the thresholds that turn scores into tags."""

import logging
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from more_itertools import constrained_batches

from selfqe.encoding.readable import Readability
from selfqe.errors import InputError, ModelError
from selfqe.files import whole_folder
from selfqe.models.folders import MEMBERS, copy_model
from selfqe.scoring.assessing import Assessor, at_its_worst, settle_wordless
from selfqe.scoring.card import write_description
from selfqe.scoring.documents import NO_MQM, DocumentTally, mqm_method
from selfqe.scoring.languages import LanguageWatch
from selfqe.scoring.manifest import DocumentScore, Manifest, Thresholds, manifests_in
from selfqe.scoring.overlap import in_order
from selfqe.scoring.repeats import RepeatCache
from selfqe.scoring.scorer import Prediction, Scorer
from selfqe.segments import MAX_CHARACTERS, Assessment, Segment

log = logging.getLogger(__name__)

_CHUNK = 128  # segments scored together; a GPU takes many times as many
_CHUNK_CHARACTERS = 2_000_000  # so that a chunk of very long segments stays small in memory


@dataclass
class Model:
    scorer: Scorer
    manifest: Manifest
    folders: Sequence[Path] = ()  # its own, or those of the members of a new ensemble

    @property
    def thresholds(self) -> Thresholds:
        """The thresholds for the scoring settings in use."""
        return self.manifest.thresholds.get(self.scorer.key, {})

    @thresholds.setter
    def thresholds(self, thresholds: Thresholds) -> None:
        self.manifest.thresholds[self.scorer.key] = thresholds

    def score(
        self,
        sources: Sequence[str],
        translations: Sequence[str],
        *,
        pretokenized: bool = False,
        language: str | None = None,
        documents: Sequence[str] | None = None,
        features: Sequence[Mapping[str, float]] | None = None,
    ) -> list[Assessment]:
        """Assess each translation. `documents` and `features` have an entry for each."""
        lists = {"translations": translations, "documents": documents, "features": features}
        for name, items in {"sources": sources, **lists}.items():
            if isinstance(items, str):
                raise InputError(f"{name} must be a list, not one string")
            if items is not None and len(items) != len(sources):
                raise InputError(f"{len(sources)} sources, but {len(items)} {name}")
        nothing = [None] * len(sources)
        rows = zip(
            sources,
            translations,
            nothing if documents is None else documents,
            nothing if features is None else features,
            strict=True,
        )
        segments = [
            _checked(Segment(source, translation, number, pretokenized, language, document, values))
            for number, (source, translation, document, values) in enumerate(rows, 1)
        ]
        return list(self.assess(segments))

    def assess(self, segments: Iterable[Segment]) -> Iterator[Assessment]:
        """Assess a stream of any length, in order and in constant memory."""
        assessor = Assessor(self.thresholds, self._readability)
        for segment, prediction in self._raw_predictions(self.languages.watching(segments)):
            yield assessor(segment, prediction)

    def predict(self, segments: Iterable[Segment]) -> Iterator[tuple[Segment, Prediction]]:
        """Numbers for every segment, to measure or tune on. An unreadable one gets the worst."""
        unreadable = 0
        for segment, prediction in self._raw_predictions(segments):
            if self.why_unreadable(segment):
                unreadable += 1
                yield segment, at_its_worst(prediction)
            else:
                yield segment, settle_wordless(segment, prediction)
        if unreadable:
            log.warning("The encoder cannot read %d segments ([UNK]); they score 0.", unreadable)

    def why_unreadable(self, segment: Segment) -> str | None:
        """Why `assess` would leave this segment unscored, if it would."""
        unreadable = self._readability.unreadable(segment)
        return unreadable.reason if unreadable else None

    @cached_property
    def languages(self) -> LanguageWatch:
        """An ensemble knows the languages of its members."""
        origins = [each.origin for each in (self.manifest, *self._member_manifests)]
        return LanguageWatch([pair for each in origins for pair in each.get("languages") or ()])

    @property
    def _member_manifests(self) -> list[Manifest]:
        return manifests_in(self.folders) if self.manifest.members else []

    @cached_property
    def _readability(self) -> Readability:
        return Readability(self.scorer.encoders)

    def chunks(self, segments: Iterable[Segment]) -> Iterator[Sequence[Segment]]:
        """The segments that are scored together."""
        return constrained_batches(
            map(_checked, segments),
            _CHUNK_CHARACTERS,
            32 * _CHUNK if self._on_gpu else _CHUNK,
            get_len=lambda segment: len(segment.source) + len(segment.translation),
        )

    def predict_chunks(
        self, chunks: Iterable[Sequence[Segment]]
    ) -> Iterator[tuple[Sequence[Segment], list[Prediction]]]:
        """The scorer's own numbers. A thread keeps a GPU at work while the caller uses them."""
        # Glass-box features can tell identical texts apart.
        predict = self._predicted if self.scorer.features else RepeatCache(self._predicted)
        if not self._on_gpu:  # no core is idle, and a thread would only delay Ctrl-C
            yield from ((chunk, predict(chunk)) for chunk in chunks)
            return
        with ThreadPoolExecutor(1) as thread:
            yield from in_order(thread, predict, ((each, each) for each in chunks), 1)

    @property
    def _on_gpu(self) -> bool:
        return self.scorer.device.type == "cuda"

    def _raw_predictions(self, segments: Iterable[Segment]) -> Iterator[tuple[Segment, Prediction]]:
        for chunk, predictions in self.predict_chunks(self.chunks(segments)):
            yield from zip(chunk, predictions, strict=True)

    def _predicted(self, chunk: Sequence[Segment]) -> list[Prediction]:
        predictions = self.scorer.predict(chunk)
        for segment, prediction in zip(chunk, predictions, strict=True):
            if math.isnan(prediction.score):
                raise ModelError(f"the model is broken: it scores segment {segment.id} as NaN")
        return predictions

    @property
    def predicts_mqm(self) -> bool:
        return self._mqm_method is not None

    @property
    def _mqm_method(self) -> DocumentScore | None:
        return mqm_method(self.manifest, self._member_manifests)

    def document_scores(
        self, assessments: Iterable[Assessment], tally: DocumentTally | None = None
    ) -> dict[str, float]:
        """The MQM score, 0..100, of each document among the assessments and in the tally."""
        method, linear = self._mqm_method, self.manifest.linear
        if method is None:
            raise ModelError(NO_MQM)
        tally = tally or DocumentTally()
        for assessment in assessments:
            tally.add(assessment)
        scores = {}
        for name, features in tally.features().items():
            if not (share := tally.judged_share(name)):
                scores[name] = 0.0
            elif method == "linear" and linear:
                scores[name] = share * linear.predict(features)
            elif method in features:
                scores[name] = share * features[method]
            else:
                raise ModelError(
                    "document scores need word tags, and this model has none under these scoring "
                    "settings; `selfqe calibrate` adds a threshold"
                )
        return scores

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write a self-contained model folder, with the current thresholds."""
        path = Path(folder).expanduser()
        if path.exists():
            raise ModelError(f"{folder} exists already, and a model is never overwritten")
        with whole_folder(path) as draft:
            for index, original in enumerate(self.folders):
                target = draft / MEMBERS / str(index) if len(self.folders) > 1 else draft
                copy_model(original, target)
            write_description(draft, self.manifest)


def _checked(segment: Segment) -> Segment:
    for text in (segment.source, segment.translation):
        if not isinstance(text, str):
            raise InputError(f"segment {segment.id}: expected text, not {text!r}")
        if len(text) > MAX_CHARACTERS:
            raise InputError(
                f"segment {segment.id}: over the limit of {MAX_CHARACTERS:,} characters"
            )
    return segment
