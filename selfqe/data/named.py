"""The published data sets, by name."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from selfqe.data.corpus import Corpus, of_documents
from selfqe.data.custom import Files, with_log_probs
from selfqe.data.downloads import Archive, find_file, published
from selfqe.data.formats.entries import ReadOptions
from selfqe.data.interface import LANGUAGES, interface_strings
from selfqe.data.recent_sets import wmt22, wmt23
from selfqe.errors import ConfigError
from selfqe.segments import Segment

SAMPLE = Path(__file__).parent / "sample"
DA_PAIRS = ("en-de", "en-zh", "ro-en", "et-en", "ne-en", "si-en", "ru-en")


class NamedSet(NamedTuple):
    load: Callable[[str], Corpus | None]  # a split, by its name
    pair: str  # its languages, such as "en-de"


def load_named(name: str, split: str) -> Corpus | None:
    """The train, dev or test split, downloaded if need be. None if the set has no such split."""
    if name not in NAMED_SETS:
        raise ConfigError(f"unknown data set {name!r}: use one of {', '.join(NAMED_SETS)}")
    if not (corpus := NAMED_SETS[name].load(split)):
        return None
    source, target = NAMED_SETS[name].pair.split("-", 1)

    def read() -> Iterator[Segment]:
        return (replace(each, language=target, source_language=source) for each in corpus.read())

    return replace(corpus, name=name, read=read, reading=name)


def _published(path: str) -> Path:
    return published(path).unpacked()


def _only(files: Files) -> Corpus:
    return files.corpora(training=False)[0]


def _post_edited(folder: Path, split: str, pretokenized: bool = True) -> Corpus:
    stem = find_file(folder, f"{split}*.src").removesuffix(".src")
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


def _mlqe(task: str, pair: str, split: str) -> Path:
    return _published(f"mlqe-pe/{task}/{split}/{pair}-{split}.tar.gz")


def _wmt20_post_editing(pair: str, split: str) -> Corpus:
    """The direct assessments are of the same translations, and bring their log-probabilities."""
    corpus = _post_edited(_mlqe("post-editing", pair, split), split)
    log_probs = Path(find_file(_mlqe("direct-assessments", pair, split), "word_probas.*"))
    return replace(corpus, read=lambda: with_log_probs(corpus.read(), log_probs))


def _wmt20_da(pair: str, split: str) -> Corpus:
    folder = _mlqe("direct-assessments", pair, split)
    return _only(
        Files(
            path=find_file(folder, "*.df.short.tsv"),
            log_probs=find_file(folder, "word_probas.*"),
            scale="da",
            read=ReadOptions(label_column="z_mean"),
        )
    )


def _wmt19_documents(split: str) -> Corpus:
    part = "test_gold" if split == "test" else "traindev"
    folder = _published(f"wmt19/task2_en-fr_{part}.tar.gz")
    return of_documents(Path(find_file(folder, f"task2_en-fr_{split}")))


def _wmt20_documents(split: str) -> Corpus | None:
    if split == "test":
        return None
    return of_documents(_published("wmt20/qe-task3-enfr-traindev.tar.gz") / "task3" / split)


def _opus(name: str, version: str, english: str, split: str) -> Corpus | None:
    """OPUS rebuilds its archives, so they have no fixed checksum."""
    if split != "train":
        return None
    url = f"https://object.pouta.csc.fi/OPUS-{name}/{version}/moses/de-{english}.txt.zip"
    folder = Archive(f"opus/{name}-{version}-de-{english}.txt.zip", url).unpacked()
    return _only(
        Files(
            find_file(folder, f"*.de-{english}.{english}"), find_file(folder, f"*.de-{english}.de")
        )
    )


def _named(prefix: str, load: Callable[[str, str], Corpus | None], *pairs: str) -> dict:
    return {f"{prefix}_{x.replace('-', '_')}".lower(): NamedSet(partial(load, x), x) for x in pairs}


_WMT20 = _named("wmt20", _wmt20_post_editing, *DA_PAIRS)
_WMT20_DA = _named("wmt20_da", _wmt20_da, *DA_PAIRS)
_WMT22 = _named("wmt22", wmt22, "en-cs", "km-en", "en-de")
_INTERFACE = _named("interface", interface_strings, *(f"en-{x}" for x in LANGUAGES))
_OPUS = {
    "opus_kde4": NamedSet(partial(_opus, "KDE4", "v2", "en"), "en-de"),
    "opus_kdedoc": NamedSet(partial(_opus, "KDEdoc", "v1", "en_GB"), "en-de"),
    "opus_openoffice_v2": NamedSet(partial(_opus, "OpenOffice", "v2", "en"), "en-de"),
    "opus_openoffice_v3": NamedSet(partial(_opus, "OpenOffice", "v3", "en_GB"), "en-de"),
}

NAMED_SETS: dict[str, NamedSet] = {
    "sample": NamedSet(_sample, "en-de"),
    **_named("wmt19", _wmt19, "en-de", "en-ru"),
    **_WMT20,
    **_WMT20_DA,
    **_WMT22,
    **_named("wmt23", wmt23, "en-de"),
    **_named("wmt23_spans", partial(wmt23, spans=True), "en-de"),
    "wmt19_documents": NamedSet(_wmt19_documents, "en-fr"),
    "wmt20_documents": NamedSet(_wmt20_documents, "en-fr"),
    **_INTERFACE,
    **_OPUS,
}
# Names for several sets together.
GROUPS: dict[str, list[str]] = {
    "opus_software": list(_OPUS),
    "software_en_de": ["wmt19_en_de", *_OPUS],
    "wmt20": list(_WMT20),
    "wmt20_da": list(_WMT20_DA),
    "wmt22": list(_WMT22),
    "interface": list(_INTERFACE),
}
