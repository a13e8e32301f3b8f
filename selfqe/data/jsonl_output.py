"""An assessment as one line of JSON."""

import json
from typing import Any

import msgspec

from selfqe.segments import Assessment

# JSON allows these unescaped, but many programs would split the line at them.
_LINE_BREAKS = {chr(code): f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
_encode = msgspec.json.Encoder().encode


def json_line(assessment: Assessment) -> str:
    """`id`, `score` and `words` are always there, and the rest where there is any."""
    segment = assessment.segment
    fields: dict[str, Any] = {"id": segment.id, "score": assessment.score, **assessment.predictions}
    if segment.language is not None:
        fields["language"] = segment.language
    if segment.document is not None:
        fields["document"] = segment.document
    if assessment.document_mqm is not None:
        fields["document_mqm"] = assessment.document_mqm
    fields["words"] = assessment.words
    if assessment.gaps:
        fields["gaps"] = assessment.gaps
    if assessment.source_words:
        fields["source_words"] = assessment.source_words
    if assessment.spans:
        fields["spans"] = [span._asdict() for span in assessment.spans]
    if assessment.issues:
        fields["issues"] = [issue._asdict() for issue in assessment.issues]
    try:
        line = _encode(fields).decode()
    except UnicodeEncodeError:  # a file name that is not UTF-8 gives an id with lone surrogates
        return json.dumps(fields, default=msgspec.structs.asdict)
    for character, escape in _LINE_BREAKS.items():
        line = line.replace(character, escape)
    return line
