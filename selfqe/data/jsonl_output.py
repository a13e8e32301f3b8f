"""An assessment as one line of JSON."""

import json
import re
from dataclasses import dataclass
from typing import Any

import msgspec

from selfqe.segments import Assessment

# JSON allows these unescaped, but programs split lines at some, and terminals obey the others.
_UNSAFE = re.compile("[\x80-\x9f\u2028\u2029]")
_encode = msgspec.json.Encoder().encode


@dataclass(slots=True)
class Rendered(Assessment):
    """An assessment whose line a worker process has made, so its words need not be sent back."""

    line: str = ""  # without the issues and the match, which may yet change


def rendered(each: Assessment) -> Rendered:
    line = json_object(_model_fields(each))
    return Rendered(each.segment, each.score, issues=each.issues, match=each.match, line=line)


def json_line(assessment: Assessment) -> str:
    """`id`, `score` and `words` are always there, and the rest where there is any."""
    found: dict[str, Any] = {}
    if assessment.issues:
        found["issues"] = [issue._asdict() for issue in assessment.issues]
    if assessment.match:
        found["match"] = assessment.match._asdict()
    if not isinstance(assessment, Rendered):
        return json_object(_model_fields(assessment) | found)
    return f"{assessment.line[:-1]},{json_object(found)[1:]}" if found else assessment.line


def _model_fields(assessment: Assessment) -> dict[str, Any]:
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
    return fields


def json_object(fields: dict[str, Any]) -> str:
    try:
        raw = _encode(fields)
    except UnicodeEncodeError:  # a file name that is not UTF-8 gives an id with lone surrogates
        return json.dumps(fields, default=msgspec.structs.asdict)
    if b"\xc2" not in raw and b"\xe2" not in raw:  # the first bytes of the unsafe characters
        return raw.decode()
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", raw.decode())
