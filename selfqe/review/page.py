"""The review page: one HTML file that holds its data, style and script, and loads nothing."""

import base64
import hashlib
import html
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from more_itertools import chunked

from selfqe.data.formats.decisions import decision_fields
from selfqe.data.reasons import doubts
from selfqe.files import whole_file
from selfqe.review.checks.codes import Code, codes_of
from selfqe.segments import Assessment, Details, Word

# Segments are written and parsed a block at a time, so neither side holds one huge string.
_BLOCK = 1000
_ZERO = ord("]")  # of packed numbers, as in marks.js; the characters from here on need no escape
_STYLES = ("page", "rows", "marks")
# Joined into one script, in this order. A file may call a function of any other.
_SCRIPTS = ("dom", "job", "store", "codes", "marks", "editor", "deciding", "export", "rows",
            "filters", "list", "panel", "keys", "start")  # fmt: skip


def write_review_page(
    assessments: Iterable[Assessment],
    out: Path,
    *,
    title: str,
    job: str | None = None,
    document_scores: Callable[[], Mapping[str, float]] | None = None,
    skipped: Mapping[str, int] | None = None,
) -> None:
    """Stream the assessments into a page, which sorts them itself.

    The browser keeps a reviewer's work under the name `job`, by default the title, so a later
    page of the same job finds it again, and no other page does.
    `document_scores` (MQM by document) and `skipped` (counts by reason) are consulted only
    after the last assessment, so they may be gathered as those go by.
    """
    head, tail = _page_around_data(title)
    with (
        whole_file(out) as draft,
        # A lone surrogate, which UTF-8 cannot hold, becomes the escape that JSON has for it.
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as page,
    ):
        page.write(head)
        for block in chunked(_records(assessments), _BLOCK):
            page.write(_data_block("segments", block))
        documents = document_scores() if document_scores else {}
        summary = {
            "job": _digest(job or title),
            "exportName": f"{Path(title).stem}.decisions.jsonl",
            "documents": [(str(name), round(float(mqm), 1)) for name, mqm in documents.items()],
            "skipped": [(reason, count) for reason, count in (skipped or {}).items() if count],
        }
        page.write(_data_block("summary", summary))
        page.write(tail)


def _page_around_data(title: str) -> tuple[str, str]:
    style = "\n".join(_asset(f"{name}.css") for name in _STYLES)
    script = "\n".join(['"use strict";', *(_asset(f"{name}.js") for name in _SCRIPTS)])
    fields = {
        "title": html.escape(title),
        "style": f"<style>{style}</style>",
        "script": f"<script>{script}</script>",
        "style_hash": _policy_hash(style),
        "script_hash": _policy_hash(script),
    }
    head, tail = (Template(half).substitute(fields) for half in _asset("page.html").split("$data"))
    return head, tail


def _asset(name: str) -> str:
    return files("selfqe.review").joinpath("assets", name).read_text("utf-8")


def _policy_hash(code: str) -> str:
    """What the content security policy calls this code, the only code that it lets run."""
    return "sha256-" + base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()


def _data_block(name: str, content: Any) -> str:
    text = json.dumps(content, ensure_ascii=False, separators=(",", ":"))
    text = text.replace("<", r"\u003c")  # so that no text can close the element
    return f'<script type="application/json" class="{name}">{text}</script>\n'


def _records(assessments: Iterable[Assessment]) -> Iterator[dict[str, Any]]:
    """The records of the page, each with the key under which the browser stores its decision.

    The key stays the same when rows move, and changes when the translation does.
    """
    seen = Counter[str]()
    for each in assessments:
        digest = _digest(each.segment.identity, each.segment.translation)
        seen[digest] += 1
        yield {"key": f"{digest}{seen[digest]}", **_record(each)}


def _digest(*parts: object) -> str:
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=8).hexdigest()


def _record(assessment: Assessment) -> dict[str, Any]:
    """One segment as the script reads it. Offsets count code points; what is empty is left out."""
    segment, match = assessment.segment, assessment.match
    texts = ("", "") if segment.pretokenized else (segment.source, segment.translation)
    source_codes, codes = codes_of(*texts, segment.details.flags)
    optional = {
        "document": segment.document or segment.file,
        "details": _details(segment.details),
        "limit": segment.details.max_length,
        "words": _packed(assessment.words),
        "gaps": [gap.start for gap in assessment.gaps if gap.tag == "BAD"],
        "sourceWords": _packed(word for word in assessment.source_words if word.tag == "BAD"),
        "spans": [span for span in assessment.spans if span.severity],
        "issues": assessment.issues,
        "doubts": doubts(assessment),
        "match": match and {**match._asdict(), "percent": match.percent},
        "codes": _places(codes),
        "sourceCodes": _places(source_codes),
    }
    return {
        "unit": decision_fields(segment),
        "score": None if assessment.score is None else round(float(assessment.score), 4),
        "source": segment.source,
        "translation": segment.translation,
        **{name: value for name, value in optional.items() if value},
    }


def _details(details: Details) -> list[tuple[str, str]]:
    """What the file says about a segment, as labels and texts."""
    plural, limit = details.plural, details.max_length
    lines = [
        ("Context", details.context),
        ("Plural", plural and f"form {plural.form} of {plural.msgid} / {plural.msgid_plural}"),
        *(("Note", note) for note in details.notes),
        ("Limit", limit and f"{limit} characters"),
    ]
    return [(label, text) for label, text in lines if text]


def _packed(words: Iterable[Word]) -> str:
    """Pack the words into a string, which a browser reads faster than a list of numbers.

    A word takes three characters, each standing for a number: its distance from the word before,
    its length, and twice its score in thousandths, plus one if it is BAD.
    """
    numbers, end = [], 0
    for word in words:
        verdict = 2 * round(1000 * word.score) + (word.tag == "BAD")
        numbers += [word.start - end, word.end - word.start, verdict]
        end = word.end
    return "".join([chr(_ZERO + number) for number in numbers])


def _places(codes: Iterable[Code]) -> list[tuple[int, int]]:
    """The offsets of the codes that `selfqe apply` insists on, without those inside a tag."""
    places: list[tuple[int, int]] = []
    for code in codes:
        if code.sure and (not places or code.start >= places[-1][1]):
            places.append((code.start, code.end))
    return places
