"""What people have put into a corpus: good translations, post-edits and labels."""

from collections.abc import Iterator
from dataclasses import replace

from selfqe.data.corpus import Corpus, good_pair
from selfqe.errors import ConfigError, InputError
from selfqe.labelling.post_edits import check_post_edit, label_from_post_edit
from selfqe.labelling.shards import VERSION
from selfqe.segments import Segment


def _first_segment(corpus: Corpus) -> Segment:
    for segment in corpus.read():
        return segment
    raise InputError(f"{corpus.name} has no segments; skipped: {dict(corpus.skipped)}")


def has_post_edits(corpus: Corpus) -> bool:
    """Whether any segment has one. A table's first rows may have none."""
    return any(segment.post_edit for segment in corpus.read())


def is_labelled(corpus: Corpus) -> bool:
    """Whether it holds machine translations with labels or post-edits."""
    return _first_segment(corpus).labels is not None or has_post_edits(corpus)


def good_pairs(corpus: Corpus) -> Corpus:
    """The corpus with good translations only: its post-edits if it has any, or else its own."""
    if _first_segment(corpus).labels and not has_post_edits(corpus):
        raise ConfigError(
            f"{corpus.name} has labelled machine translations, and no good ones to learn from; "
            "method=estimator learns from labels"
        )

    def read() -> Iterator[Segment]:
        edited = has_post_edits(corpus)
        for segment in corpus.read():
            if edited and not segment.post_edit:  # nobody has vouched for this translation
                corpus.skipped["without a post-edit"] += 1
            elif pair := good_pair(segment):
                yield pair

    return corpus.derive("good", read, scale=None)


def with_human_labels(corpus: Corpus) -> Corpus:
    """The corpus's own labels and, for what they leave open, those that follow from post-edits."""
    if labels := _first_segment(corpus).labels:
        untagged = labels.words is None and labels.iob is None
        return _with_tags(corpus) if untagged and has_post_edits(corpus) else corpus
    if not has_post_edits(corpus):
        raise ConfigError(f"{corpus.name} has no labels: name its scores, tags or post-edits")
    check_post_edits(corpus)
    return with_post_edit_labels(corpus)


def check_post_edits(corpus: Corpus) -> None:
    for segment in corpus.read():
        check_post_edit(segment, corpus.name)


def with_post_edit_labels(corpus: Corpus) -> Corpus:
    def read() -> Iterator[Segment]:
        for each in corpus.read():
            edited = replace(each, post_edit=each.post_edit or "")  # if both are blank
            yield replace(each, labels=label_from_post_edit(edited))

    return corpus.derive([VERSION, "aligned"], read, scale="hter")


def _with_tags(corpus: Corpus) -> Corpus:
    """Sentence scores stay. A row with a score and no post-edit gets no word tags."""

    def read() -> Iterator[Segment]:
        for each in corpus.read():
            if each.labels and (each.post_edit or "").strip():
                tags = label_from_post_edit(each)
                each = replace(each, labels=replace(each.labels, words=tags.words, gaps=tags.gaps))
            yield each

    return corpus.derive([VERSION, "tagged"], read)
