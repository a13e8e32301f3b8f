import pytest

from selfqe.data.custom import Files
from selfqe.data.formats.entries import ReadOptions
from selfqe.data.labels import zip_with_file
from selfqe.errors import ConfigError, InputError
from selfqe.segments import Labels, Segment


@pytest.fixture
def read(tmp_path):
    def read(**contents):
        contents = {"source": "a\nb c\n", "target": "x y\nz\n"} | contents
        for name, content in contents.items():
            (tmp_path / name).write_text(content, "utf-8")
        files = Files(**{name: str(tmp_path / name) for name in contents}, pretokenized=True)
        return list(files.corpora(training=False)[0].read())

    return read


def test_a_row_of_tags_may_have_gaps_or_not(read):
    first, second = read(scores="0.5\n0\n", tags="ok BAD\n1 0 0\n", source_tags="BAD\nOK OK\n")
    assert first.labels == Labels(0.5, [0, 1], None, [1])
    assert second.labels == Labels(0, [0], [1, 0], [0, 0])


def test_blank_lines_after_the_last_label_do_no_harm(read):
    assert read(scores="0.5\n0\n\n \n") == read(scores="0.5\n0")


@pytest.mark.parametrize("lines", [["a", "", " ", "b"], ["a", "", "b"], ["a", "b", ""]])
def test_a_file_may_have_blank_lines_where_its_table_has_blank_rows(lines):
    segments = [Segment("s", "t"), Segment("s", "t", blanks_above=2)]
    assert [line for _, line in zip_with_file(segments, "x", lines)] == ["a", "b"]
    with pytest.raises(InputError, match="x, line 6: unequal length"):
        list(zip_with_file(segments, "x", [*lines, *[""] * (5 - len(lines)), "c"]))


def test_the_end_mark_of_2022_is_not_a_word(read):
    first, second = read(target="x <EOS>\n<EOS> z\n", tags="OK BAD\nOK BAD\n")
    assert (first.translation, first.labels.words) == ("x", [0])
    assert (first.labels.end, second.labels.end) == (1, None)
    assert (second.translation, second.labels.words) == ("<EOS> z", [0, 1])


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("scores", "0\n\n", "line 2: the score is missing"),
        ("scores", "0\nnan\n", "line 2: 'nan' is not a number"),
        ("scores", "0,5\n0\n", "line 1: '0,5' is not a number"),
        ("scores", "0\n35\n", "line 2: 35 is out of range"),
        ("scores", "0\n", "line 2: unequal length: it ends before"),
        ("post_edit", "x\ny\nz\n", "line 3: unequal length: it goes on after"),
        ("tags", "OK OK\nOK OK\n", "line 2: 2 tags for 1 words: expected 1, or 3 with gaps"),
        ("tags", "OK GOOD\nOK\n", "line 1: 'GOOD' is neither"),
        ("source_tags", "OK OK OK\nOK OK\n", "line 1: 3 tags for 1 words"),
    ],
)
def test_a_bad_label_is_named_with_its_file_and_line(read, name, content, problem):
    with pytest.raises(InputError, match=f"{name}, {problem}"):
        read(**{name: content})


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        (Files(source="a"), "both source and target"),
        (Files(source=["a", "b"], target="c"), "target lists 1 entries, for 2 parts"),
        (Files(path="a", scale="bleu"), "unknown scale"),
    ],
)
def test_files_that_make_no_corpus_are_refused(files, problem):
    with pytest.raises(ConfigError, match=problem):
        files.corpora(training=True)


def test_a_segment_without_log_probabilities_is_named(read):
    with pytest.raises(InputError, match="no log-probabilities for segment 2"):
        read(log_probs="-1\n\n")


def test_plain_text_and_its_post_edits_are_read_in_the_given_encoding(tmp_path):
    (tmp_path / "a").write_text("číslo\n", "cp1250")
    paths = dict.fromkeys(("source", "target", "post_edit"), str(tmp_path / "a"))
    (segment,) = (
        Files(**paths, read=ReadOptions(encoding="cp1250")).corpora(training=True)[0].read()
    )
    assert (segment.source, segment.translation, segment.post_edit) == ("číslo",) * 3
