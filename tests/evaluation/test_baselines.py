import pytest

from selfqe.data.corpus import Corpus
from selfqe.data.named import load_named
from selfqe.evaluation.baselines import length_floor, outside_figures
from selfqe.evaluation.splits import Split
from selfqe.files import write_lines
from selfqe.segments import Labels, Segment


def split(longer_is_worse):
    """Segments of 1 to 5 words, with one long word each."""
    segments = [
        Segment(
            "source",
            " ".join(["lengthy", *"abcd"[:n]]),
            labels=Labels(
                n / 4 if longer_is_worse else 1 - n / 4,
                [int(longer_is_worse), *[int(not longer_is_worse)] * n],
            ),
        )
        for n in range(5)
    ]
    return Split(Corpus("made", lambda: segments, (), scale="hter"))


@pytest.mark.parametrize("longer_is_worse", [True, False])
def test_length_takes_its_direction_from_dev_and_never_from_test(longer_is_worse):
    floor = length_floor(split(longer_is_worse), split(not longer_is_worse))
    for name in ("pearson", "mcc"):
        assert (floor["dev"][name], floor["test"][name]) == pytest.approx((1, -1))


def test_without_dev_longer_is_worse_and_words_have_no_figures():
    figures = length_floor(None, split(True))["test"]
    assert figures["pearson"] == pytest.approx(1) and "mcc" not in figures


@pytest.mark.data
def test_a_submission_to_wmt23_is_measured_without_the_hallucinations(data_dir, tmp_path):
    for task, name in (("T1s", "ours.txt"), ("T1w", "ours.tags")):
        table = data_dir / f"wmt23/gold_labels/hallucinations_gold_{task}_header.tsv"
        rows = [line.split("\t") for line in table.read_text("utf-8").split("\n")]
        filler = "0" if task == "T1s" else "OK"
        labels = (row[-1].replace("hallucination", filler) for row in rows if row[0] == "en-de")
        write_lines(tmp_path / name, labels)
    test = Split(load_named("wmt23_en_de", "test"))
    figures = outside_figures([tmp_path / "ours.txt", tmp_path / "ours.tags"], test)
    assert (figures["spearman"], figures["mcc"]) == pytest.approx((1, 1))
