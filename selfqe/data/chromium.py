"""Make a corpus of interface strings from Chromium's locale files, with a TSV for each language.

On Debian, the package chromium-common has the English file and chromium-l10n has the others.
The strings are by the Chromium Authors, under the BSD 3-Clause licence: keep its text with them.
"""

import argparse
import io
import re
import struct
import tarfile
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from selfqe.data.interface import LANGUAGES
from selfqe.errors import InputError, describe
from selfqe.files import whole_file

_ENGLISH = "en-US"

_HEADER = struct.Struct("<IB3xHH")  # the version, the encoding, and how many texts and aliases
_ENTRY = struct.Struct("<HI")  # an id, and where its text begins
_VERSION, _UTF8 = 5, 1

# Plural rules and HTML are programs more than text. Tabs and line breaks would need quoting.
_NOT_PLAIN = re.compile(r"[{<>\t\r\n\ufffd]")
_WORD = re.compile(r"[A-Za-z]{2}")
_LONGEST = 400  # characters of a source
_LONGEST_COPY = 2  # words. A name may stay as it is, but a phrase is just not translated yet.


def read_pak(path: Path) -> dict[int, str]:
    """The texts by their ids. An id that only repeats an earlier text (an alias) is left out."""
    content = path.read_bytes()
    try:
        version, encoding, count, _ = _HEADER.unpack_from(content)
        # One more entry marks the end of the last text.
        places = range(_HEADER.size, _HEADER.size + (count + 1) * _ENTRY.size, _ENTRY.size)
        entries = [_ENTRY.unpack_from(content, place) for place in places]
        is_sound = (version, encoding, entries[-1][1]) == (_VERSION, _UTF8, len(content))
    except struct.error:
        is_sound = False
    if not is_sound:
        raise InputError(f"{path} is not a whole UTF-8 locale file of format {_VERSION}")
    return {
        number: content[start:end].decode(errors="replace")  # a few are compressed, and no text
        for (number, start), (_, end) in pairwise(entries)
    }


def good_pairs(english: dict[int, str], translated: dict[int, str]) -> Iterator[tuple[str, str]]:
    for number, source in english.items():
        target = translated.get(number, "")
        is_plain = _WORD.search(source) and not _NOT_PLAIN.search(source + target)
        # A text with a space at an end is joined to another when it is shown.
        stands_alone = source == source.strip() and len(source) <= _LONGEST
        is_translated = target.strip() and (
            source != target or len(source.split()) <= _LONGEST_COPY
        )
        if is_plain and stands_alone and is_translated:
            yield source, target.strip()


def write_corpus(locales: Path, output: Path, languages: Sequence[str]) -> None:
    english = read_pak(locales / f"{_ENGLISH}.pak")
    with whole_file(output) as draft, tarfile.open(draft, "w:xz") as archive:
        for language in languages:
            rows = [
                ("source", "target"),
                *good_pairs(english, read_pak(locales / f"{language}.pak")),
            ]
            table = "".join(f"{source}\t{target}\n" for source, target in rows).encode()
            member = tarfile.TarInfo(f"interface/en-{language}.tsv")
            member.size = len(table)
            archive.addfile(member, io.BytesIO(table))


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m selfqe.data.chromium", description=__doc__)
    parser.add_argument("locales", type=Path, help="such as /usr/lib/chromium/locales")
    parser.add_argument("-o", "--output", type=Path, required=True, help="such as interface.tar.xz")
    parser.add_argument(
        "--languages", nargs="+", default=LANGUAGES, help=f"default: {' '.join(LANGUAGES)}"
    )
    flags = parser.parse_args(arguments)
    try:
        write_corpus(flags.locales, flags.output, flags.languages)
    except (InputError, OSError) as error:
        parser.exit(1, f"{describe(error)}\n")


if __name__ == "__main__":
    main()
