"""The published data sets, by name."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from selfqe.data.corpus import Corpus, of_documents
from selfqe.data.custom import Files
from selfqe.data.documents import read_documents
from selfqe.data.downloads import Archive
from selfqe.data.formats.entries import ReadOptions
from selfqe.errors import ConfigError, DownloadError
from selfqe.files import read_json

SAMPLE = Path(__file__).parent / "sample"
DA_PAIRS = ("en-de", "en-zh", "ro-en", "et-en", "ne-en", "si-en", "ru-en")

_CHECKSUMS = read_json(Path(__file__).parent / "checksums.json")
_ADDRESSES = {
    "wmt19": "https://deep-spin.github.io/docs/data/wmt2019_qe",
    "wmt20": "https://github.com/deep-spin/deep-spin.github.io/raw/master/docs/data/wmt2020_qe",
    "mlqe-pe": "https://github.com/sheffieldnlp/mlqe-pe/raw/"
    "2a670a1140416cf80507b5a829659383c878feb8/data",
}


def load_named(name: str, split: str) -> Corpus | None:
    """The train, dev or test split, downloaded if need be. None if the set has no such split."""
    if name not in NAMED_SETS:
        raise ConfigError(f"unknown data set {name!r}: use one of {', '.join(NAMED_SETS)}")
    corpus = NAMED_SETS[name](split)
    return corpus and replace(corpus, name=name)


def _published(path: str) -> Path:
    site, _, rest = path.partition("/")
    return Archive(path, f"{_ADDRESSES[site]}/{rest}", _CHECKSUMS[path]).unpacked()


def _find(folder: Path, pattern: str) -> str:
    for path in sorted(folder.rglob(pattern)):
        if not path.name.startswith("._"):  # macOS leaves these in archives
            return str(path)
    raise DownloadError(f"the archive unpacked in {folder} has no {pattern}")


def _only(files: Files) -> Corpus:
    return files.corpora(training=False)[0]


def _post_edited(folder: Path, split: str, pretokenized: bool = True) -> Corpus:
    stem = _find(folder, f"{split}*.src").removesuffix(".src")
    source_tags = f"{stem}.source_tags"
    return _only(
        Files(
            source=f"{stem}.src",
            target=f"{stem}.mt",
            post_edit=f"{stem}.pe",
            scores=f"{stem}.hter",
            tags=f"{stem}.tags",
            source_tags=source_tags if Path(source_tags).exists() else None,
            pretokenized=pretokenized,
        )
    )


def _sample(split: str) -> Corpus:
    if split == "train":
        return _only(Files(str(SAMPLE / "train.src"), str(SAMPLE / "train.pe")))
    return _post_edited(SAMPLE, split, pretokenized=False)


def _wmt19(pair: str, split: str) -> Corpus:
    part = "test" if split == "test" else "traindev"
    return _post_edited(_published(f"wmt19/task1_{pair}_{part}.tar.gz"), split)


def _wmt20_post_editing(pair: str, split: str) -> Corpus:
    return _post_edited(_published(f"mlqe-pe/post-editing/{split}/{pair}-{split}.tar.gz"), split)


def _wmt20_da(pair: str, split: str) -> Corpus:
    folder = _published(f"mlqe-pe/direct-assessments/{split}/{pair}-{split}.tar.gz")
    return _only(
        Files(
            path=_find(folder, "*.df.short.tsv"),
            log_probs=_find(folder, "word_probas.*"),
            scale="da",
            read=ReadOptions(label_column="z_mean"),
        )
    )


def _documents(folder: Path) -> Corpus:
    return of_documents(folder.name, folder, read_documents(folder, labelled=True))


def _wmt19_documents(split: str) -> Corpus:
    part = "test_gold" if split == "test" else "traindev"
    folder = _published(f"wmt19/task2_en-fr_{part}.tar.gz")
    return _documents(Path(_find(folder, f"task2_en-fr_{split}")))


def _wmt20_documents(split: str) -> Corpus | None:
    if split == "test":
        return None
    return _documents(_published("wmt20/qe-task3-enfr-traindev.tar.gz") / "task3" / split)


def _opus(name: str, version: str, english: str, split: str) -> Corpus | None:
    """OPUS rebuilds its archives, so they have no fixed checksum."""
    if split != "train":
        return None
    url = f"https://object.pouta.csc.fi/OPUS-{name}/{version}/moses/de-{english}.txt.zip"
    folder = Archive(f"opus/{name}-{version}-de-{english}.txt.zip", url).unpacked()
    return _only(
        Files(_find(folder, f"*.de-{english}.{english}"), _find(folder, f"*.de-{english}.de"))
    )


def _named(prefix: str, load: Callable[[str, str], Corpus], pairs: tuple[str, ...]) -> dict:
    return {f"{prefix}_{pair.replace('-', '_')}": partial(load, pair) for pair in pairs}


NAMED_SETS: dict[str, Callable[[str], Corpus | None]] = {
    "sample": _sample,
    **_named("wmt19", _wmt19, ("en-de", "en-ru")),
    **_named("wmt20", _wmt20_post_editing, ("en-de", "en-zh")),
    **_named("wmt20_da", _wmt20_da, DA_PAIRS),
    "wmt19_documents": _wmt19_documents,
    "wmt20_documents": _wmt20_documents,
    "opus_kde4": partial(_opus, "KDE4", "v2", "en"),
    "opus_kdedoc": partial(_opus, "KDEdoc", "v1", "en_GB"),
    "opus_openoffice_v2": partial(_opus, "OpenOffice", "v2", "en"),
    "opus_openoffice_v3": partial(_opus, "OpenOffice", "v3", "en_GB"),
}
