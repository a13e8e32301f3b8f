import pytest

from selfqe.data.formats.entries import ReadOptions
from selfqe.data.formats.writing import write_annotated
from selfqe.segments import Assessment, Match, Word

PO = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=ISO-8859-1\\n"\nmsgid "a"\nmsgstr "ä"\n'


@pytest.fixture
def written(save, read):
    def written(name, **fields):
        path = save("a.po", PO, "latin-1")
        results = [Assessment(each, 0.2, **fields) for each in read(path)]
        write_annotated(results, out := path.with_name(name), path, ReadOptions(), matches=True)
        return out.read_text("latin-1")

    return written


@pytest.mark.parametrize("name", ["b.po", "b.xlf", "b.tsv"])
def test_the_closest_match_stands_beside_its_segment(written, name):
    text = written(name, match=Match("Close it", "Zu", 0.9)).replace("&gt;", ">")
    assert "Memory, 90%: Close it -> Zu" in text


def test_a_comment_quotes_with_marks_that_the_charset_has(written):
    assert 'Probably wrong: "ä".' in written("b.po", words=[Word("ä", 0, 1, 0.1, "BAD")])
