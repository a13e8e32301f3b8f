"""WMT19's document figures without a model: `python -m benchmarks.trivial_documents`."""

from collections.abc import Sequence

from selfqe.data.documents import Document
from selfqe.data.named import load_named
from selfqe.encoding.words import word_spans
from selfqe.evaluation.figures import spans_f1
from selfqe.metrics.sentences import pearson
from selfqe.segments import Assessment
from selfqe.spans import spans_from_iob, spans_from_tags

# Each gives a segment's spans, from its gold labels and its words.
SYSTEMS = {
    "every word and gap marked": lambda gold, words: spans_from_tags(
        [1] * len(gold.words), [1] * len(gold.gaps), words
    ),
    "gold word and gap tags": lambda gold, words: spans_from_tags(gold.words, gold.gaps, words),
    "gold IOB tags": lambda gold, words: spans_from_iob(gold.iob, words),
}


def figures(documents: Sequence[Document]) -> dict[str, float]:
    lengths, scores = zip(*((each.total_words, each.mqm) for each in documents), strict=True)
    results = {"length as the score, Pearson": pearson(lengths, scores)}
    for name, spans in SYSTEMS.items():
        assessments = [
            Assessment(each, 0, spans=spans(each.labels, word_spans(each.translation)))
            for document in documents
            for each in document.segments
        ]
        results[f"{name}, annotation F1"] = spans_f1(assessments, documents)
    return results


if __name__ == "__main__":
    dev, test = (figures(load_named("wmt19_documents", x).documents) for x in ("dev", "test"))
    for name in dev:
        print(f"{name}: {dev[name]:.3f} / {test[name]:.3f}")
