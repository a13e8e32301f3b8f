import json

import pytest
from page_support import assessed

from selfqe.data.jsonl_output import json_line, rendered
from selfqe.review.spool import spooled
from selfqe.review.terminal import shown
from selfqe.segments import Issue, Match

MATCH = Match("Save\nall", "Alle speichern", 0.875)


@pytest.mark.parametrize("prepare", [rendered, lambda each: each])
def test_issues_and_a_match_that_come_late_reach_the_line(prepare):
    assessment = prepare(assessed("Satz"))
    assessment.issues, assessment.match = [Issue("memory", "it differs")], MATCH
    with spooled([assessment]) as replay:
        (line,) = (json.loads(json_line(each)) for each in replay())
    assert line["words"][0]["text"] == "Satz"
    assert (line["issues"][0]["reason"], line["match"]) == ("it differs", MATCH._asdict())


def test_the_terminal_shows_the_match_on_one_line():
    last = shown(assessed("Satz", match=MATCH), colour=False).splitlines()[-1]
    assert last.strip() == "Memory, 88%: Save all -> Alle speichern"
