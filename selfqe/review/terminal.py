"""Assessments as text for people."""

from collections.abc import Mapping

from selfqe.errors import printable
from selfqe.segments import Assessment, Word

_COLOURED, _PLAIN = ("\x1b[1;4;31m", "\x1b[0m"), ("[[", "]]")


def shown(assessment: Assessment, colour: bool) -> str:
    marks, segment = _COLOURED if colour else _PLAIN, assessment.segment
    flagged = sorted([*assessment.words, *assessment.gaps], key=lambda word: (word.start, word.end))
    source = _marked(segment.source, assessment.source_words, marks)
    score = "   ?" if assessment.score is None else f"{assessment.score:.2f}"
    lines = [
        f"{score}  {_marked(segment.translation, flagged, marks)}",
        f"      {source}  ({_safe(str(segment.id))})",
        *(f"      ! {_safe(issue.reason)}" for issue in assessment.issues),
    ]
    if assessment.match:
        lines.append(f"      {_safe(str(assessment.match))}")
    return "\n".join(lines) + "\n"


def shown_documents(scores: Mapping[str, float]) -> list[str]:
    """A line for each document, the worst first."""
    ranked = sorted(scores.items(), key=lambda entry: entry[1])
    return [f"MQM {mqm:5.1f}  {_safe(document)}" for document, mqm in ranked]


def _marked(text: str, words: list[Word], marks: tuple[str, str]) -> str:
    parts, done = [], 0
    for word in words:
        if word.tag == "BAD":
            parts += [_safe(text[done : word.start]), marks[0], _safe(word.text) or "‸", marks[1]]
            done = word.end
    return "".join([*parts, _safe(text[done:])])


def _safe(text: str) -> str:
    return printable(text.replace("\n", " ").replace("\t", " "))
