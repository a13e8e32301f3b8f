"""Thirty faults for the exact checks: most are planted in right translations, drawn at random."""

import re
from collections.abc import Iterator
from pathlib import Path
from random import Random

# The check that should catch it, what it is, and how it is made: a pattern that the source must
# have, and a replacement in the translation.
_EDITS = [
    ("placeholder", "lost $1", r"\$1", r"\$1", ""),
    ("placeholder", "$2 for $1", r"\$1", r"\$1", "$2"),
    ("placeholder", "space in $1", r"\$1", r"\$1", "$ 1"),
    ("placeholder", "doubled $2", r"\$2", r"\$2", "$2 $2"),
    ("placeholder", "%d for %s", "%s", "%s", "%d"),
    ("placeholder", "lost position", r"%2\$s", r"%2\$s", "%1$s"),
    ("accelerator", "lost", r"&\w", r"[(（]&\w[)）]|&", ""),
    ("accelerator", "lost inside a word", r"\w&\w", r"[(（]&\w[)）]|&", ""),
    ("accelerator", "doubled", r"&\w", r"^(?=\w.*&\w)", "&"),
    ("punctuation", "lost full stop", r"\.$", r"[.。।]$", ""),
    ("punctuation", "lost question mark", r"\?$", r"[?？؟;]$", ""),
    ("punctuation", "full stop for question mark", r"\?$", r"[?？؟;]$", "."),
    ("punctuation", "lost colon", ":$", r"\s?[:：]$", ""),
    ("punctuation", "lost ellipsis", "…$", r"\s?(…|\.\.\.)$", ""),
    ("spaces", "doubled", " ", " ", "  "),
    ("spaces", "at the start", "", "^", " "),
    ("spaces", "at the end", "", "$", " "),
    ("url", "other host", "https://", r"https://(www\.)?", "https://de."),
    ("url", "http for https", "https://", "https://", "http://"),
    ("number", "other number", r" \d\d ", r"(?<![$\d])\d\d\b", "47"),
]
_RUSSIAN = (
    "nplurals=3; plural=n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && n%100/10!=1 ? 1 : 2;"
)
_PO = f'msgid ""\nmsgstr "Language: ru\\nPlural-Forms: {_RUSSIAN}\\n"\n\n#, c-format\n'
_DAYS = _PO + 'msgid "One day"\nmsgid_plural "%d days"\n'
_XLIFF = (
    '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2"><file original="ui" '
    'source-language="en" target-language="{}" datatype="plaintext"><body>'
    '<trans-unit id="1" {}><source>{}</source><target>{}</target></trans-unit>'
    "</body></file></xliff>"
)
_LIMIT = 'maxwidth="8" size-unit="char"'
_ICU = "{n, plural, one {# day} other {# days}}"
# Faults that the tables have no material for, each as a whole file.
_FILES = [
    ("placeholder", "reordered", "po", _PO + 'msgid "%s: %d new"\nmsgstr "%d новых: %s"'),
    ("placeholder", "reordered", "tsv", "source\ttarget\nPage %d of %s\t%s の %d ページ"),
    ("plural", "two forms", "po", _DAYS + 'msgstr[0] "%d день"\nmsgstr[1] "%d дня"'),
    ("plural", "empty", "po", _DAYS + 'msgstr[0] "%d день"\nmsgstr[1] ""\nmsgstr[2] "%d дней"'),
    ("plural", "no few", "xlf", _XLIFF.format("pl", "", _ICU, _ICU.replace("day", "dni"))),
    ("length", "XLIFF", "xlf", _XLIFF.format("de", _LIMIT, "Undo", "Rückgängig")),
    ("length", "table", "tsv", "source\ttarget\tmax_length\nSettings\tEinstellungen\t10"),
    ("tag", "lost", "tsv", "source\ttarget\nPress <b>Go</b>\tAppuyez sur <b>Aller"),
    ("inconsistent", "label", "tsv", "source\ttarget\nRetry\tWiederholen\nRetry\tErneut"),
    ("inconsistent", "sentence", "tsv", "source\ttarget\nIt failed.\tÉchec.\nIt failed.\tRaté."),
]  # fmt: skip


def write_faults(tables: list[Path], folder: Path) -> Iterator[tuple[Path, str, str]]:
    """A file for each fault, with the check that should catch it, and its name."""
    rng, files = Random(0), list(_FILES)
    for kind, name, needed, old, new in _EDITS:
        rows: list[list[str]] = []
        while not rows:  # Thai, for one, has no full stop to lose
            lines = rng.choice(tables).read_text(encoding="utf-8").split("\n")[1:-1]
            pairs = (line.split("\t") for line in lines)
            rows = [row for row in pairs if re.search(needed, row[0]) and re.search(old, row[1])]
        source, translation = rng.choice(rows)
        faulty = re.sub(old, new, translation, count=1)
        files.append((kind, name, "tsv", f"source\ttarget\n{source}\t{faulty}"))
    for number, (kind, name, suffix, text) in enumerate(files, 1):
        (path := folder / f"fault-{number}.{suffix}").write_text(f"{text}\n", encoding="utf-8")
        yield path, kind, name
