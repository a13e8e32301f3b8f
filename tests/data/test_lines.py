import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selfqe.data.lines import read_lines, read_pairs
from selfqe.errors import InputError
from selfqe.segments import MAX_CHARACTERS

texts = st.text("a é😀\t\r\x0b\x0c\x1c\x85\u2028\u2029\u200b").map(lambda text: text.rstrip("\r"))


@settings(derandomize=True, deadline=None)
@given(st.lists(texts, min_size=2), st.sampled_from(["\n", "\r\n"]), st.booleans(), st.booleans())
def test_only_a_line_feed_ends_a_line(tmp_path_factory, lines, ending, has_mark, has_last_ending):
    text = ending.join(lines) + ending * (has_last_ending or not lines[-1])
    path = tmp_path_factory.getbasetemp() / "lines.txt"
    path.write_bytes(text.encode("utf-8-sig" if has_mark else "utf-8"))
    assert list(read_lines(path)) == lines


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("a", b"one\rtwo\r", "a: lines end in CR alone"),
        ("a", "one\nzwölf\n".encode("cp1252"), "a, line 2: not UTF-8"),
        ("a", "one\n".encode("utf-16"), "a, line 1: not UTF-8"),
        ("a", "one\n".encode("utf-16-le"), "a, line 1: not UTF-8"),
        ("a", b"one\n" + b"x" * (MAX_CHARACTERS + 1), "a, line 2: over the limit"),
        ("a", b"x" * (5 * MAX_CHARACTERS), "a, line 1: over the limit"),
        ("a.gz", gzip.compress(b"one\ntwo\n")[:-9], "a.gz: not a whole gzip file"),
        ("a.gz", b"one\n", "a.gz: not a whole gzip file"),
    ],
    ids=range(8),
)
def test_a_file_that_is_not_lines_of_text_is_refused(tmp_path, name, content, problem):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=problem):
        list(read_lines(tmp_path / name))


def test_a_gzipped_line_may_be_as_long_as_the_limit(tmp_path):
    line = "😀" * MAX_CHARACTERS
    (tmp_path / "a.GZ").write_bytes(gzip.compress(f"{line}\r\n".encode("utf-8-sig")))
    assert list(read_lines(tmp_path / "a.GZ")) == [line]


def test_files_of_unequal_length_are_both_counted(tmp_path):
    (tmp_path / "a").write_text("1\n2\n\n \n")
    (tmp_path / "b").write_text("1\n2\n")
    with pytest.raises(InputError, match=r"a has 4 lines \(the last 2 blank\), .*b has 2 lines"):
        list(read_pairs(tmp_path / "a", tmp_path / "b"))


def test_lines_in_a_named_encoding(tmp_path):
    (tmp_path / "a").write_bytes("žluť\r\nkůň\n".encode("utf-16"))
    assert list(read_lines(tmp_path / "a", encoding="utf-16")) == ["žluť", "kůň"]
