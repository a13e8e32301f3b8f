"""Fetching and unpacking published archives."""

import logging
import tarfile
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from selfqe.data.cache import download_folder, made_once
from selfqe.errors import DownloadError
from selfqe.files import fingerprint, read_json
from selfqe.progress import progress

log = logging.getLogger(__name__)

_ADDRESSES = {
    "wmt19": "https://deep-spin.github.io/docs/data/wmt2019_qe",
    "wmt20": "https://github.com/deep-spin/deep-spin.github.io/raw/master/docs/data/wmt2020_qe",
    "mlqe-pe": "https://github.com/sheffieldnlp/mlqe-pe/raw/"
    "2a670a1140416cf80507b5a829659383c878feb8/data",
    "wmt22": "https://github.com/WMT-QE-Task/wmt-qe-2022-data/raw/"
    "dda0c256b3227a1939f532f101ede9f1b8951f37",
    "wmt23": "https://github.com/WMT-QE-Task/wmt-qe-2023-data/raw/"
    "74efc0840000563004b248fb615d0252d7602576",
}


@dataclass(frozen=True)
class Archive:
    path: str  # within the download folder
    url: str
    sha256: str | None = None

    def unpacked(self) -> Path:
        key = fingerprint([self.url, self.sha256])
        return made_once("unpacked", key, lambda folder: unpack(self.fetch(), folder))

    def fetch(self) -> Path:
        import pooch

        target = download_folder() / self.path
        loose = download_folder() / Path(self.path).parts[0] / target.name
        if not target.exists() and loose.is_file() and pooch.file_hash(str(loose)) == self.sha256:
            return loose  # saved by hand, without the publisher's subfolders
        if target.exists():  # it may be the user's own, so it is never replaced
            if self.sha256 and pooch.file_hash(str(target)) != self.sha256:
                raise DownloadError(
                    f"{target} does not have the published checksum; delete it and try again"
                )
            return target
        log.info("Downloading %s", self.url)
        pooch.get_logger().setLevel(logging.ERROR)
        with progress(None, "Downloading", unit="B", unit_scale=True, total=1) as bar:
            downloader = pooch.HTTPDownloader(progressbar=bar, timeout=(5, 60))
            try:
                pooch.retrieve(
                    self.url, self.sha256, target.name, target.parent, downloader=downloader
                )
            except OSError as error:  # the errors of `requests` are among these
                raise DownloadError(
                    f"cannot fetch {self.url} to {target} ({_cause(error)}); put the file there, "
                    "or set SELFQE_DATA_DIR to another folder"
                ) from None
            except ValueError:
                raise DownloadError(f"{self.url} does not have the published checksum") from None
        return target


def unpack(archive: Path, folder: Path) -> None:
    try:
        if archive.suffix == ".zip":
            with zipfile.ZipFile(archive) as zipped:
                zipped.extractall(folder)
        else:
            with tarfile.open(archive) as tarred:
                tarred.extractall(folder, filter="data")
    except (zipfile.BadZipFile, tarfile.TarError, EOFError, zlib.error) as error:
        raise DownloadError(f"{archive} is damaged ({error}); delete it and try again") from None


def published(path: str) -> Archive:
    """The archive with this path in the download folder. Its first part names the publisher."""
    site, _, rest = path.partition("/")
    checksums = read_json(Path(__file__).with_name("checksums.json"))
    return Archive(path, f"{_ADDRESSES[site]}/{rest}", checksums[path])


def find_file(folder: Path, pattern: str) -> str:
    for path in sorted(folder.rglob(pattern)):
        if not path.name.startswith("._"):  # macOS leaves these in archives
            return str(path)
    raise DownloadError(f"the archive unpacked in {folder} has no {pattern}")


def _cause(error: OSError) -> str:
    response = getattr(error, "response", None)
    return type(error).__name__ if response is None else f"HTTP {response.status_code}"
