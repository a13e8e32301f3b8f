"""Where downloads and derived files are kept, and how parallel jobs share them."""

import json
import logging
import os
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from selfqe.files import recover, whole_folder, write_json

log = logging.getLogger(__name__)

_SIZES = ".sizes.json"


def cache_folder() -> Path:
    """The folder for what can be made again: unpacked archives, tokens and labels."""
    return Path(os.environ.get("SELFQE_CACHE_DIR") or user_cache_path("selfqe"))


def download_folder() -> Path:
    """The folder for downloaded archives. It may be read-only if it holds them already."""
    return Path(os.environ.get("SELFQE_DATA_DIR") or cache_folder() / "downloads")


def made_once(kind: str, key: str, make: Callable[[Path], object]) -> Path:
    """A folder in the cache, which `make` fills the first time. Other jobs wait meanwhile.

    It is made again if one of its files has since been lost or cut short.
    """
    folder = cache_folder() / kind / key
    if not _is_whole(folder):
        # It will hold users' text, which is not for a shared machine's other users.
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(folder.with_name(f"{key}.lock")):
            recover(folder)
            if not _is_whole(folder):
                if folder.exists():
                    log.info("%s is damaged or out of date, and is made again.", folder)
                with whole_folder(folder) as draft:
                    make(draft)
                    write_json(draft / _SIZES, _sizes(draft))
    return folder


def _sizes(folder: Path) -> dict[str, int]:
    files = (path for path in folder.rglob("*") if path.name != _SIZES and path.is_file())
    return {path.relative_to(folder).as_posix(): path.stat().st_size for path in files}


def _is_whole(folder: Path) -> bool:
    """Sizes are compared, not contents, so that the check costs little for any corpus."""
    try:
        sizes = json.loads((folder / _SIZES).read_bytes())
        return all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, ValueError):
        return False
