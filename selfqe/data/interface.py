"""Chromium's interface strings, from English into 26 languages."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from selfqe.data.cache import download_folder, made_once
from selfqe.data.corpus import Corpus
from selfqe.data.downloads import unpack
from selfqe.data.lines import read_lines
from selfqe.errors import DownloadError
from selfqe.files import fingerprint
from selfqe.segments import Segment

ARCHIVE = "parallel/interface.tar.xz"  # within the download folder
LANGUAGES = (
    *("ar", "cs", "de", "el", "es", "fa", "fi", "fr", "he", "hi", "hu", "id", "it"),
    *("ja", "ko", "mr", "nl", "pl", "pt-BR", "ru", "sv", "th", "tr", "uk", "vi", "zh-CN"),
)
# The split goes by the English string, so none is trained on in one language and tested in another.
SHARES = {"dev": (0, 0.04), "test": (0.04, 0.08), "train": (0.08, 1)}


def interface_strings(pair: str, split: str) -> Corpus:
    table = _unpacked() / "interface" / f"{pair}.tsv"

    def read() -> Iterator[Segment]:
        for number, line in enumerate(read_lines(table)):
            if number:  # the first line names the columns
                source, translation = line.split("\t")
                yield Segment(source, translation, number)

    return Corpus("", read, [table]).share(*SHARES[split])


def _unpacked() -> Path:
    archive = download_folder() / ARCHIVE
    if not archive.is_file():
        raise DownloadError(
            f"{archive} is missing; it is built from Chromium's packages, as docs/ready-made.md "
            "explains"
        )
    status = archive.stat()
    key = _fingerprint_of(archive, status.st_size, status.st_mtime_ns)
    return made_once("unpacked", key, partial(unpack, archive))


@cache
def _fingerprint_of(archive: Path, size: int, modified: int) -> str:
    """All the sets share one archive, so it is hashed again only if its size or time changes."""
    return fingerprint(None, [archive])
