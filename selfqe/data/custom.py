"""A corpus from the user's own files."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from selfqe.data.corpus import Corpus, of_documents
from selfqe.data.formats.entries import ReadOptions
from selfqe.data.formats.reading import files_in, read_segments
from selfqe.data.labels import in_range, with_labels, zip_with_file
from selfqe.data.lines import read_lines, read_pairs
from selfqe.data.log_probs import read_log_prob_features
from selfqe.data.pairing import with_reviewed
from selfqe.errors import ConfigError, InputError
from selfqe.scales import SCALES
from selfqe.segments import Segment

Paths = str | list[str] | None

_LABEL_FILES = ("scores", "tags", "source_tags")
_ALIGNED = ("source", "target", "path", "post_edit", *_LABEL_FILES, "log_probs")
_ALWAYS_FINGERPRINTED = (
    *("source_column", "translation_column", "id_column", "document_column", "post_edit_column"),
    *("label_column", "feature_columns", "source_language", "target_language", "format"),
    "pretokenized",
)


@dataclass(frozen=True)
class Files:
    """Each kind of file is one path, or a list with one for each part of the corpus."""

    source: Paths = None
    target: Paths = None
    path: Paths = None  # a table, TMX, XLIFF or PO file, or a folder of them
    post_edit: Paths = None  # makes `target` a machine translation
    scores: Paths = None
    tags: Paths = None
    source_tags: Paths = None
    log_probs: Paths = None
    documents: str | None = None  # WMT's document folders
    scale: str = "hter"
    pretokenized: bool | list[bool] = False
    read: ReadOptions = field(default_factory=ReadOptions)

    def corpora(self, *, training: bool) -> list[Corpus]:
        """A corpus for each part. For `training`, unconfirmed entries are left out."""
        if self.scale not in SCALES:
            raise ConfigError(f"unknown scale {self.scale!r}: use {', '.join(SCALES)}")
        corpora = [self._corpus(*part, training) for part in self._parts()]
        if self.documents:
            corpora.append(of_documents(Path(self.documents).expanduser()))
        return corpora

    def _parts(self) -> Iterator[tuple[dict[str, Path], bool]]:
        given = {
            name: [paths] if isinstance(paths, str) else paths
            for name in _ALIGNED
            if (paths := getattr(self, name))
        }
        texts = given.keys() & {"source", "target", "path"}
        if given and texts not in ({"source", "target"}, {"path"}):
            raise ConfigError("name either both source and target, or a path")
        parts = max(map(len, given.values()), default=0)
        flags = (
            self.pretokenized
            if isinstance(self.pretokenized, list)
            else [self.pretokenized] * parts
        )
        for name, items in (*given.items(), ("pretokenized", flags)):
            if len(items) != parts:
                raise ConfigError(f"{name} lists {len(items)} entries, for {parts} parts")
        for part, pretokenized in enumerate(flags):
            yield {name: Path(given[name][part]).expanduser() for name in given}, pretokenized

    def _corpus(self, paths: dict[str, Path], pretokenized: bool, training: bool) -> Corpus:
        options = replace(self.read, pretokenized=pretokenized)
        labels = {name: paths[name] for name in _LABEL_FILES if name in paths}
        skipped: Counter[str] = Counter()

        def read() -> Iterable[Segment]:
            skipped.clear()
            if "path" in paths:
                segments = read_segments(paths["path"], options, training=training, skipped=skipped)
                segments = in_range(segments, paths["path"], SCALES[self.scale])
            else:
                segments = read_pairs(paths["source"], paths["target"], options)
            if "post_edit" in paths and paths["post_edit"].suffix == ".jsonl":  # decisions
                plain = ReadOptions(target_language=options.target_language)
                segments = with_reviewed(segments, paths["post_edit"], plain, skipped)
            elif "post_edit" in paths:
                segments = with_post_edits(segments, paths["post_edit"], options.encoding)
            if "log_probs" in paths:
                segments = with_log_probs(segments, paths["log_probs"])
            return with_labels(segments, labels, SCALES[self.scale]) if labels else segments

        scale = self.scale if "scores" in paths or options.label_column else None
        main = paths.get("path") or paths["target"]
        recipe = [list(paths), _fingerprinted_options(options)]
        corpus = Corpus(main.name, read, list(paths.values()), recipe, scale, skipped=skipped)
        if "path" not in paths or not main.is_dir():
            return replace(corpus, reading="path" in paths and [training, main.suffixes])
        # The folder comes first among the paths. Only the files that are read of it count.
        used, others = sorted(files_in(main, options)), corpus.files[1:]
        everything = sorted(filter(Path.is_file, main.rglob("*")))
        return replace(
            corpus,
            files=[*used, *others],
            reading=[training, [path.relative_to(main).as_posix() for path in used]],
            with_unread_files=replace(corpus, files=[*everything, *others]),
        )


def _fingerprinted_options(options: ReadOptions) -> dict[str, object]:
    """Newer options count only when they are set, so that old fingerprints stay the same."""
    defaults = asdict(ReadOptions())
    return {
        name: value
        for name, value in asdict(options).items()
        if name in _ALWAYS_FINGERPRINTED or value != defaults[name]
    }


def with_post_edits(
    segments: Iterable[Segment], path: Path, encoding: str | None
) -> Iterator[Segment]:
    for segment, line in zip_with_file(segments, path, read_lines(path, encoding=encoding)):
        yield replace(segment, post_edit=line)


def with_log_probs(segments: Iterable[Segment], path: Path) -> Iterator[Segment]:
    for segment, features in zip_with_file(segments, path, read_log_prob_features(path)):
        if not features:
            raise InputError(f"{path}: no log-probabilities for segment {segment.id}")
        yield replace(segment, features={**(segment.features or {}), **features})
