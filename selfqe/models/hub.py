"""Downloading a model from the Hugging Face hub: the files that are needed, with a progress bar."""

import logging
import re
from collections.abc import Collection
from pathlib import Path, PurePosixPath
from typing import Any

from selfqe.errors import ModelError
from selfqe.progress import progress

log = logging.getLogger(__name__)

# No pickles, and no weights for other frameworks.
MODEL_FILES = ["*.json", "*.safetensors", "*.txt", "*.model", "*.spm"]
MEMBERS = "members"  # an ensemble's subfolder, with a model in each of 0, 1, ...
_OWN_FOLDER = re.compile(rf"({MEMBERS}/\d+/)*[^/]+")  # not onnx/ or 2_Dense/
_FOR_SENTENCE_TRANSFORMERS = re.compile(r"modules\.json|.*sentence_.*\.json")
_TIMEOUT = 30  # seconds, for the list of files


def download(name: str, revision: str | None) -> Path:
    """The model's folder in the hub's cache. Files that are there already are not fetched again."""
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
