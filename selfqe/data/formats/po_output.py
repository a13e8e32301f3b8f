"""Results in a PO file, as comments above each message."""

from collections.abc import Iterable
from pathlib import Path
from typing import cast

from selfqe.data.formats.po import OUR_COMMENT, PoOrigin
from selfqe.data.formats.po_document import PoDocument, comment_prefix
from selfqe.data.formats.remarks import remarks
from selfqe.errors import printable
from selfqe.segments import Assessment

_PLAIN_QUOTES = str.maketrans("“”", '""')


def annotate_po(
    raw: bytes, assessments: Iterable[Assessment], path: Path, encoding: str | None
) -> bytes:
    """The file with each assessment in comments, in place of those of an earlier run."""
    file = PoDocument(raw, path, encoding)
    for message in file.messages:
        file.remove_comments(message, OUR_COMMENT)
    quotes = {} if file.encoding == "utf-8" else _PLAIN_QUOTES  # which Latin-1 and others lack
    for each in assessments:
        form = cast(PoOrigin, each.segment.origin)
        score = [] if each.score is None else [f"score {each.score:.2f}"]
        for text in (*score, *remarks(each)):
            text = text.translate(quotes)
            file.add_comment(
                file.messages[form.position], comment_prefix(form) + _on_one_line(text)
            )
    return file.content("replace")


def _on_one_line(text: str) -> str:
    text = printable(" ".join(text.split()))
    return f"{text}." if text.endswith("\\") else text  # which would join the next line to it
