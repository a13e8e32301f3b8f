"""A model as users hold it: a scorer, with the thresholds that turn scores into tags."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from more_itertools import chunked

from selfqe.errors import InputError, ModelError
from selfqe.files import whole_folder
from selfqe.models.pretrained import MEMBERS, copy_model
from selfqe.scoring.assessing import assess, settle_wordless
from selfqe.scoring.card import write_description
from selfqe.scoring.documents import DocumentTally
from selfqe.scoring.manifest import Manifest, Thresholds
from selfqe.scoring.overlap import one_ahead
from selfqe.scoring.scorer import Prediction, Scorer
from selfqe.segments import MAX_CHARACTERS, Assessment, Segment

_CHUNK = 128  # segments scored together; a GPU takes many times as many


@dataclass
class Model:
    scorer: Scorer
    manifest: Manifest
    folders: Sequence[Path] = ()  # its own, or those of the members of a new ensemble

    @property
    def thresholds(self) -> Thresholds:
        """Those that belong to the scoring settings in use."""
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
        thresholds = self.thresholds
        for segment, prediction in self.predict(segments):
            yield assess(segment, prediction, thresholds)

    def predict(self, segments: Iterable[Segment]) -> Iterator[tuple[Segment, Prediction]]:
        on_gpu = self.scorer.device.type == "cuda"
        chunks = self._chunks(segments, 32 * _CHUNK if on_gpu else _CHUNK)
        # On a CPU the model leaves no core idle, and all else is too small to matter.
        for chunk, predictions in (one_ahead if on_gpu else map)(self._predicted, chunks):
            for segment, prediction in zip(chunk, predictions, strict=True):
                if math.isnan(prediction.score):
                    raise ModelError(f"the model is broken: it scores segment {segment.id} as NaN")
                yield segment, settle_wordless(segment, prediction)

    def _chunks(self, segments: Iterable[Segment], size: int) -> Iterator[list[Segment]]:
        for number, chunk in enumerate(chunked(map(_checked, segments), size)):
            for encoder in self.scorer.encoders if number == 0 else ():
                encoder.check_readable(chunk[:_CHUNK])
            yield chunk

    def _predicted(self, chunk: list[Segment]) -> tuple[list[Segment], list[Prediction]]:
        return chunk, self.scorer.predict(chunk)

    def document_scores(
        self, assessments: Iterable[Assessment], tally: DocumentTally | None = None
    ) -> dict[str, float]:
        """The MQM score, 0..100, of each document among the assessments and in the tally."""
        tally = tally or DocumentTally()
        for assessment in assessments:
            tally.add(assessment)
        method, linear = self.manifest.document_score, self.manifest.linear
        if method == "linear" and linear:
            return {name: linear.predict(each) for name, each in tally.features().items()}
        if not all(method in each for each in tally.features().values()):
            raise ModelError(
                "document scores need word tags, and this model has none under these scoring "
                "settings; `selfqe calibrate` adds a threshold"
            )
        return {name: each[method] for name, each in tally.features().items()}

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write a self-contained model folder, with today's thresholds."""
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
