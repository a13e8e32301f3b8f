"""The sets of `benchmarks.quality`: what a model may learn from, and what it is judged on."""

import tarfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from random import Random

from selfqe.data.cache import download_folder
from selfqe.data.corpus import Corpus, good_pair, shuffle_position
from selfqe.data.interface import SHARES
from selfqe.data.named import load_named
from selfqe.files import fingerprint
from selfqe.labelling.trial import make_trial
from selfqe.segments import Labels, Segment

LANGUAGES = ("de", "fr", "ru", "ja", "tr", "th")

# Zheng et al. (2021), "Self-Supervised Quality Estimation for Machine Translation": one masked LM.
PUBLISHED = {
    ("wmt19_en_de", "dev"): {"pearson": 0.504, "f1_mult": 0.381},
    ("wmt19_en_de", "test"): {"pearson": 0.463, "f1_mult": 0.383},
    ("wmt19_en_ru", "dev"): {"pearson": 0.242, "f1_mult": 0.318},
    ("wmt19_en_ru", "test"): {"pearson": 0.435, "f1_mult": 0.338},
}
_OF_SEGMENTS = ("auc", "errors_in_worst_20", "flagged")
_OF_POST_EDITS = ("pearson", "f1_mult", "own_f1_mult", "source_mcc", "flagged")


@dataclass(frozen=True)
class Trial:
    taught_by: str  # sets with the same name here share one adapted model
    train: Sequence[Corpus]
    guarded: Sequence[Corpus]
    dev: Corpus
    judged: Corpus
    good: list[Segment]
    figures: Sequence[str]

    def limited(self, count: int | None) -> "Trial":
        if count is None:
            return self
        dev, judged = (_corpus(list(x.read())[:count], x.scale) for x in (self.dev, self.judged))
        judged = dev if self.judged is self.dev else judged
        return replace(self, dev=dev, judged=judged, good=self.good[:count])


def post_edited(name: str, split: str, more: Sequence[str] = ()) -> Trial:
    # En-Ru's test set is published apart from the rest, and is fetched only to be judged on.
    guarded = ("dev",) if (name, split) == ("wmt19_en_ru", "dev") else ("dev", "test")
    sets = {each: load_named(name, each) for each in ("train", *guarded)}
    good = [good_pair(each) for each in sets[split].read()]
    held = [sets[each] for each in guarded]
    return Trial(
        name, [sets["train"]], held, sets["dev"], sets[split], good, (*_OF_POST_EDITS, *more)
    )


def interface(language: str, split: str) -> Trial:
    """Held-out strings of Chromium, for a model that knows its other strings in all languages."""
    return _with_faults(
        "interface", _interface_training(), _held_out(_chromium(language, split), split)
    )


def software_after_interface(split: str) -> Trial:
    """Short strings of LibreOffice, GIMP, GNOME and Krita, for a model that knows Chromium."""
    short = [each for each in _held_out(_software(), split) if len(each.source.split()) <= 8]
    return _with_faults("interface", _interface_training(), short[:400])


def interface_after_software(split: str) -> Trial:
    return _with_faults("software", _corpus(_software()), _held_out(_chromium("de", split), split))


def review_job(split: str) -> Trial:
    """Model-written and model-labelled rows in four languages. There is only one split."""
    lines = (download_folder() / "jobs/review-job.tsv").read_text("utf-8").splitlines()
    rows = [dict(zip(lines[0].split("\t"), x.split("\t"), strict=False)) for x in lines[1:]]
    segments = [
        Segment(x["source"], x["translation"], number, language=x["language"], labels=labels)
        for number, x in enumerate(rows)
        for labels in [Labels(float(x["label"] != "ok"))]
    ]
    judged = _corpus(segments, "hter")
    good = [each for each in segments if not each.labels.sentence]
    return Trial("interface", [_interface_training()], (), judged, judged, good, _OF_SEGMENTS)


def _with_faults(taught_by: str, train: Corpus, good: list[Segment]) -> Trial:
    """Each good string and a copy with one fault, from the generator that adapting uses too."""
    cases = make_trial(good, seed=1)
    segments = [
        replace(segment, labels=Labels(float(kind == "fault")), post_edit=None)
        for segment, kind in cases
        if kind != "slips"
    ]
    judged = _corpus(segments, "hter")
    return Trial(taught_by, [train], (), judged, judged, good, _OF_SEGMENTS)


def _held_out(segments: Sequence[Segment], split: str) -> list[Segment]:
    low, high = SHARES[split]
    held = [each for each in segments if low <= shuffle_position(each.source) < high]
    return Random(0).sample(held, len(held))


def _interface_training() -> Corpus:
    return _corpus([each for language in LANGUAGES for each in _chromium(language, "train")])


def _chromium(language: str, split: str) -> list[Segment]:
    return list(load_named(f"interface_en_{language}", split).read())


def _software() -> list[Segment]:
    files = archive("en-de-it")
    pairs = zip(files["opensource.en"], files["opensource.de"], strict=True)
    return [Segment(*pair, number, language="de") for number, pair in enumerate(pairs)]


@cache
def archive(name: str) -> dict[str, list[str]]:
    """The lines of each file."""
    with tarfile.open(download_folder() / f"parallel/{name}.tar.xz") as archive:
        return {
            file.name.rpartition("/")[2]: archive.extractfile(file).read().decode().split("\n")[:-1]
            for file in archive
            if file.isfile()
        }


def _corpus(segments: list[Segment], scale: str | None = None) -> Corpus:
    content = fingerprint([(each.source, each.translation) for each in segments])
    return Corpus("benchmark", lambda: segments, (), content, scale)


SETS: dict[str, Callable[[str], Trial]] = {
    "wmt19_en_de": partial(post_edited, "wmt19_en_de", more=("halved", "dropped_clause")),
    **{
        name: partial(post_edited, name)
        for name in ("wmt19_en_ru", "wmt20_ro_en", "wmt20_et_en", "wmt20_en_zh")
    },
    **{f"interface_{language}": partial(interface, language) for language in LANGUAGES},
    "software_after_interface": software_after_interface,
    "interface_after_software": interface_after_software,
    "review_job": review_job,
}
