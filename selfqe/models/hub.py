"""Downloading a model from the Hugging Face hub: the files that are needed, with a progress bar."""

import logging
import re
from collections.abc import Collection
from pathlib import Path, PurePosixPath
from typing import Any

from selfqe.errors import DownloadError, ModelError, SelfQEError
from selfqe.models.folders import DESCRIPTIONS, MEMBERS, MODEL_FILES, first_line, is_complete
from selfqe.progress import progress

log = logging.getLogger(__name__)

_OWN_FOLDER = re.compile(rf"({MEMBERS}/\d+/)*[^/]+")  # not onnx/ or 2_Dense/
_FOR_SENTENCE_TRANSFORMERS = re.compile(r"modules\.json|.*sentence_.*\.json")
_TIMEOUT = 30  # seconds, for the list of files


def is_hub_name(name: object) -> bool:
    """Hub names are `owner/model`. If the owner is a folder here, it is a mistyped path."""
    if not isinstance(name, str) or name.count("/") != 1 or name.startswith(("/", ".", "~")):
        return False
    return not Path(name).parent.exists()


def from_hub(name: str, revision: str | None) -> Path:
    """The model's folder in the hub's cache. The network is touched only if it is not whole."""
    from huggingface_hub import try_to_load_from_cache

    try:
        for description in DESCRIPTIONS:
            cached = try_to_load_from_cache(name, description, revision=revision)
            if isinstance(cached, str) and is_complete(Path(cached).parent):
                return Path(cached).parent
        folder = _download(name, revision)
    except SelfQEError:
        raise
    except Exception as error:  # the hub's, its HTTP client's or the file system's
        problem = (
            f"the encoder {name} must be downloaded once, and the hub did not give it"
            if revision
            else f"no model {name}: it is not a folder, not cached, and the hub did not give it"
        )
        raise DownloadError(f"{problem} ({first_line(error)})") from error
    if not is_complete(folder):
        raise ModelError(f"{name} lacks safetensors weights or a tokenizer")
    return folder


def _download(name: str, revision: str | None) -> Path:
    """Files that are there already are not fetched again."""
    from huggingface_hub import hf_hub_download, model_info

    # Unlike the hub's other listings, this one fails at once where there is no network.
    listing = model_info(name, revision=revision, timeout=_TIMEOUT).siblings or ()
    files = _needed([each.rfilename for each in listing])
    if not files:
        raise ModelError(f"{name} lacks safetensors weights or a tokenizer")
    log.info("Downloading %s. This is needed only once.", name)
    bar: Any = _bar  # the hub's own bars are off whenever those of transformers are
    paths = [hf_hub_download(name, file, revision=revision, tqdm_class=bar) for file in files]
    return Path(paths[0]).parents[files[0].count("/")]


def _needed(files: Collection[str]) -> list[str]:
    """Weights come last, so that a download that was stopped is never taken for a whole one."""

    def is_needed(path: PurePosixPath) -> bool:
        if path.name == "vocab.txt" and str(path.with_name("tokenizer.json")) in files:
            return False  # which holds the same pieces
        unused = _FOR_SENTENCE_TRANSFORMERS.fullmatch(path.name)
        return not unused and any(map(path.match, MODEL_FILES))

    own = filter(_OWN_FOLDER.fullmatch, files)
    needed = (file for file in own if is_needed(PurePosixPath(file)))
    return sorted(needed, key=lambda file: file.endswith(".safetensors"))


def _bar(desc: str, total: int | None = None, initial: int = 0, **_: Any) -> Any:
    file = desc.rpartition("/")[2]
    return progress(None, file, unit="B", unit_scale=True, total=total, initial=initial)
