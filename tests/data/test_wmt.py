import pytest

from selfqe.data import wmt, wmt_reading
from selfqe.data.custom import Files
from selfqe.errors import InputError
from selfqe.files import write_lines
from selfqe.segments import Assessment, Segment, Word


def tagged(*tags):
    return [Word("w", 0, 1, 0.5, tag) for tag in tags]


ASSESSMENTS = [
    Assessment(Segment("s", "w w"), 0.75, tagged("OK", "BAD"), tagged("OK", "OK", "BAD")),
    Assessment(Segment("s", ""), 0.0),
    Assessment(Segment("s", "w"), 0.5, tagged("BAD"), predictions={"hter": 0.125}),
]


def submission(year):
    return wmt.Submission(year, "en-de", size=(400, 100, 1))


@pytest.mark.parametrize(
    ("year", "start"),
    [
        (2019, ["0.25"]),
        (2020, ["en-de\tselfqe\t0\t0.25"]),
        (2021, ["400", "100", "en-de\tselfqe\t0\t0.25"]),
        (2022, ["400", "100", "en-de\tselfqe\t0\t0.25"]),
        (2023, ["400", "100", "1", "en-de\tselfqe\t0\t0.25"]),
    ],
)
def test_scores_are_written_in_each_years_form_and_read_back(tmp_path, year, start):
    lines = list(wmt.score_lines(ASSESSMENTS, "hter", submission(year)))
    assert lines[:-2] == start
    write_lines(tmp_path / "a", lines)
    assert wmt_reading.read_scores(tmp_path / "a") == {"0": 0.25, "1": 1.0, "2": 0.125}


WITH_GAPS = {"words": [[0, 1], [], [1]], "gaps": [[0, 0, 1], [0], [0, 0]]}
WITH_END_MARKS = {"words": [[0, 1, 1], [0], [1, 0]]}


@pytest.mark.parametrize(
    ("year", "rows"),
    [
        (2019, {"line": [[0, 0, 0, 1, 1], [0], [0, 1, 0]]}),
        (2020, WITH_GAPS),
        (2021, WITH_GAPS),
        (2022, WITH_END_MARKS),
        (2023, WITH_END_MARKS),
    ],
)
def test_tags_are_written_in_each_years_form_and_read_back(tmp_path, year, rows):
    write_lines(tmp_path / "a", wmt.tag_lines(ASSESSMENTS, False, submission(year)))
    assert wmt_reading.read_tags(tmp_path / "a") == rows


def test_numbered_scores_may_come_in_any_order(tmp_path):
    write_lines(tmp_path / "a", ["p\tm\t10\t0.1", "p\tm\t9\t0.9", ""])
    assert wmt_reading.read_scores(tmp_path / "a") == {"0": 0.9, "1": 0.1}


@pytest.mark.parametrize(
    ("read", "lines", "problem"),
    [
        (wmt_reading.read_scores, ["0.1", "0.2 0.3"], "expected only a score"),
        (wmt_reading.read_scores, ["0.1", "", "0.3"], "the score is missing"),
        (wmt_reading.read_scores, ["p\tm\t0\t1"] * 2, "a second score"),
        (wmt_reading.read_tags, ["p\tm\tMT\t0\t0\tw\tOK"] * 2, "a second tag"),
        (wmt_reading.read_tags, ["OK", "p\tm\tMT\tx\t0\tw\tOK"], "'x' is not a whole number"),
    ],
)
def test_a_bad_line_is_named(tmp_path, read, lines, problem):
    write_lines(tmp_path / "a", lines)
    with pytest.raises(InputError, match=f"a, line 2: {problem}"):
        read(tmp_path / "a")


@pytest.mark.data
def test_the_mqm_set_of_2022_is_read(data_dir):
    stem = data_dir / "wmt22" / "test.2022"
    files = Files(
        f"{stem}.src",
        f"{stem}.mt_tok",
        tags=f"{stem}.en-de.tags",
        scores=f"{stem}.en-de.mqm_score.mqm",
        scale="mqm",
        pretokenized=True,
    )
    segments = list(files.corpora(training=False)[0].read())
    assert len(segments) == 511
    for segment in segments:
        assert "<EOS>" not in segment.translation
        assert len(segment.labels.words) == len(segment.translation.split())
