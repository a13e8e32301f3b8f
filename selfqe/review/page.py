"""The review page: one HTML file that holds its data, style and script, and loads nothing."""

import base64
import hashlib
import html
import json
from collections.abc import Callable, Iterable, Mapping
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from more_itertools import chunked

from selfqe.encoding.markup import MARKUP
from selfqe.files import whole_file
from selfqe.segments import Assessment, Word

# Segments are written and parsed a block at a time, so neither side holds one huge string.
_BLOCK = 1000


def write_review_page(
    assessments: Iterable[Assessment],
    out: Path,
    *,
    title: str,
    document_scores: Callable[[], Mapping[str, float]] | None = None,
    skipped: Mapping[str, int] | None = None,
) -> None:
    """Stream the assessments into a page, which sorts them itself.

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
        for block in chunked(map(_record, assessments), _BLOCK):
            page.write(_data_block("segments", block))
        documents = document_scores() if document_scores else {}
        summary = {
            "documents": [(str(name), round(float(mqm), 1)) for name, mqm in documents.items()],
            "skipped": [(reason, count) for reason, count in (skipped or {}).items() if count],
        }
        page.write(_data_block("summary", summary))
        page.write(tail)


def _page_around_data(title: str) -> tuple[str, str]:
    page, style, script = (
        files("selfqe.review").joinpath("assets", name).read_text("utf-8")
        for name in ("page.html", "page.css", "page.js")
    )
    fields = {
        "title": html.escape(title),
        "style": f"<style>{style}</style>",
        "script": f"<script>{script}</script>",
        "style_hash": _policy_hash(style),
        "script_hash": _policy_hash(script),
    }
    head, tail = (Template(half).substitute(fields) for half in page.split("$data"))
    return head, tail


def _policy_hash(code: str) -> str:
    """What the content security policy calls this code, the only code that it lets run."""
    return "sha256-" + base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()


def _data_block(name: str, content: Any) -> str:
    text = json.dumps(content, ensure_ascii=False, separators=(",", ":"))
    text = text.replace("<", r"\u003c")  # so that no text can close the element
    return f'<script type="application/json" class="{name}">{text}</script>\n'


def _record(assessment: Assessment) -> dict[str, Any]:
    """One segment as page.js reads it. Offsets count code points; what is empty is left out."""
    segment = assessment.segment
    optional = {
        "document": segment.document,
        "language": segment.language,
        "words": _packed(assessment.words),
        "gaps": [gap.start for gap in assessment.gaps if gap.tag == "BAD"],
        "sourceWords": _packed(word for word in assessment.source_words if word.tag == "BAD"),
        "spans": assessment.spans,
        "issues": assessment.issues,
        "codes": [] if segment.pretokenized else _codes(segment.translation),
        "sourceCodes": [] if segment.pretokenized else _codes(segment.source),
    }
    return {
        "id": str(segment.id),
        "score": None if assessment.score is None else round(float(assessment.score), 4),
        "source": segment.source,
        "translation": segment.translation,
        **{name: value for name, value in optional.items() if value},
    }


def _packed(words: Iterable[Word]) -> list[int]:
    """Four small numbers a word: distance from the last, length, score in 1000ths, and if BAD."""
    numbers, end = [], 0
    for word in words:
        score = round(1000 * word.score)
        numbers += [word.start - end, word.end - word.start, score, int(word.tag == "BAD")]
        end = word.end
    return numbers


def _codes(text: str) -> list[tuple[int, int]]:
    return [match.span() for match in MARKUP.finditer(text)]
