import json

import pytest

from selfqe.data.jsonl_output import json_line
from selfqe.segments import Assessment, Segment, Word


@pytest.mark.parametrize("text", ["a\u2028b\x85", 'quote " \\ é\n', "caf\udce9.po\u2029"])
def test_any_text_stays_on_one_line_and_comes_back(text):
    word = {"text": text, "start": 0, "end": len(text), "score": 1e-9, "tag": None}
    line = json_line(Assessment(Segment("s", text, id=text), 0.5, [Word(**word)]))
    assert len(line.splitlines()) == 1
    assert json.loads(line.encode()) == {"id": text, "score": 0.5, "words": [word]}
