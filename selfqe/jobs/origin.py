"""What a trained model says about where it came from."""

import os
from importlib.metadata import version
from pathlib import Path
from typing import Any

from selfqe import __version__
from selfqe.jobs.code import code_fingerprint
from selfqe.jobs.inputs import Inputs
from selfqe.jobs.job import Job


def origin_of(job: Job, inputs: Inputs) -> dict[str, Any]:
    return {
        "encoder": _without_folders(job.config["encoder"]),
        "data": inputs.set.corpus.name,
        "data_fingerprint": inputs.set.corpus.fingerprint,
        "pairs": len(inputs.set.tokens),
        "leaks_filtered": inputs.leaks_filtered,
        "languages": inputs.languages,
        **job_origin(job),
    }


def job_origin(job: Job) -> dict[str, Any]:
    """Models get shared, so this names neither the user's folders nor their W&B account."""
    config = _without_folders(job.config)
    del config["logger"]
    return {
        "config": config,
        "versions": {
            "selfqe": __version__,
            "code": code_fingerprint(),
            **{name: version(name) for name in ("torch", "transformers", "pytorch-lightning")},
        },
    }


def _without_folders(value: Any) -> Any:
    """Cut each path down to its last part, even a path to something that is not written yet."""
    if isinstance(value, dict):
        return {key: _without_folders(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_without_folders, value))
    if isinstance(value, str) and _is_path(value):
        return Path(value).name
    return value


def _is_path(text: str) -> bool:
    # `Path.exists` would raise for a text that is too long to be a file's name.
    return text[:2] == "~/" or Path(text).is_absolute() or os.path.exists(text)  # noqa: PTH110
