"""gettext PO catalogues."""

import gettext
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import polib

from selfqe.data.formats.entries import Entry, ReadOptions, language_tag, why_unusable
from selfqe.data.lines import open_binary
from selfqe.errors import InputError
from selfqe.segments import Segment


def read_po(path: Path, options: ReadOptions, skipped: Counter[str]) -> Iterator[Entry]:
    """A segment for each message, and for each form of a plural. Ids count the messages."""
    catalogue = _parse(path)
    stated = catalogue.metadata.get("Language")
    language = language_tag(stated) or language_tag(options.target_language)
    source_language = catalogue.metadata.get("X-Source-Language") or options.source_language
    singular = _singular_form(catalogue.metadata.get("Plural-Forms", ""))
    for number, message in enumerate(catalogue, 1):
        if message.obsolete:
            skipped["obsolete"] += 1
            continue
        forms = message.msgstr_plural
        texts: list[tuple[int | str, str, str]] = [
            (
                f"{number}[{form}]",
                message.msgid if form == singular and len(forms) > 1 else message.msgid_plural,
                forms[form],
            )
            for form in sorted(forms)
        ]
        for name, source, translation in texts or [(number, message.msgid, message.msgstr)]:
            segment = Segment(
                source,
                translation,
                name,
                options.pretokenized,
                language,
                source_language=language_tag(source_language),
            )
            unusable = why_unusable(segment, options)
            fuzzy = "fuzzy" if message.fuzzy else None
            yield Entry(segment, max(message.linenum, 1), unusable or fuzzy, unusable)


def _parse(path: Path) -> polib.POFile:
    with open_binary(path) as file:
        raw = file.read()
    # Given text, polib also ends lines at U+2028 and the like, so it gets a file. It drops a last
    # message that is followed by a bare `#,` or the like, unless a proper comment comes after.
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy.po")
        copy.write_bytes(raw + b"\n# end\n")
        try:
            catalogue = polib.pofile(str(copy))
        except UnicodeError as error:
            encoding = getattr(error, "encoding", "the charset of its header")
            raise InputError(f"{path}: not {encoding} text; save it as its header says") from None
        except OSError as error:
            line = re.search(r"\(line (\d+)\)", str(error))
            if line is None:
                raise
            raise InputError.at(path, int(line[1]), "not valid PO syntax") from None
    # polib takes the last character of a line for the closing quote, whatever it is.
    for number, text in enumerate(map(bytes.strip, raw.splitlines()), 1):
        if text.startswith((b"msg", b'"')) and not (text.endswith(b'"') and text.count(b'"') > 1):
            raise InputError.at(path, number, "a string lacks its closing quote")
    return catalogue


def _singular_form(rule: str) -> int:
    """The form that serves n = 1, and so translates `msgid`. In Arabic it is not the first."""
    expression = re.search(r"\bplural\s*=([^;]+)", rule)
    try:
        return gettext.c2py(expression[1].strip())(1) if expression else 0
    except (ValueError, ZeroDivisionError):  # such as a template's `plural=EXPRESSION`
        return 0
