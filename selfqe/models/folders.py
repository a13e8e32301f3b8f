"""The files in a model's folder: whether all are there, their fingerprint, and copying them."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from selfqe.errors import ModelError, SelfQEError
from selfqe.files import fingerprint, read_json

MANIFEST = "selfqe.json"
DESCRIPTIONS = ("config.json", MANIFEST)
ADAPTER, ADAPTER_WEIGHTS = "adapter.json", "adapter.safetensors"
HEADS_FILE = "heads.safetensors"
COUNTS = "memory.safetensors"
MEMBERS = "members"  # an ensemble's subfolder, with a model in each of 0, 1, ...
# No pickles, and no weights for other frameworks.
MODEL_FILES = ["*.json", "*.safetensors", "*.txt", "*.model", "*.spm"]

_WEIGHTS = "*.safetensors"
_SHARD_INDEX = "model.safetensors.index.json"
_OLDER_WEIGHTS = "pytorch_model*.bin"  # transformers reads only the tensors of these pickles
_TOKENIZERS = ("tokenizer.json", "vocab.*", "*.model")


@contextmanager
def loading(name: object) -> Iterator[None]:
    """Each library that reads a part of a folder has errors of its own: make them one line."""
    try:
        yield
    except SelfQEError:
        raise
    except Exception as error:
        raise ModelError(f"cannot load {name}: {first_line(error)}") from error


def weights_fingerprint(folders: Sequence[Path]) -> str:
    weights = (
        sorted(each.rglob(_WEIGHTS)) or sorted(each.glob(_OLDER_WEIGHTS)) for each in folders
    )
    bases = [file for each in folders for file in sorted(each.rglob(ADAPTER))]
    manifests = (file for each in folders for file in sorted(each.rglob(MANIFEST)))
    aligners = [read_json(x).get("encoder") for x in manifests if _kind(x.parent) == "alignment"]
    return fingerprint(aligners or None, [file for files in weights for file in files] + bases)


def copy_model(folder: Path, target: Path) -> None:
    """Copy a model's own files, and not the pickles or checkpoints that may lie beside them."""
    if not is_complete(folder):
        raise ModelError(f"{folder} has no safetensors weights, and a saved model holds no pickle")
    target.mkdir(parents=True, exist_ok=True)
    for file in (file for pattern in MODEL_FILES for file in folder.glob(pattern)):
        shutil.copyfile(file, target / file.name)  # without its mode, which may be read-only
    for member in _members(folder):
        copy_model(member, target / MEMBERS / member.name)


def is_complete(folder: Path) -> bool:
    """A download may have been stopped, and another program may have cached only a part."""
    if members := _members(folder):
        return all(map(is_complete, members))
    if (kind := _kind(folder)) in ("memory", "alignment"):  # these hold no encoder
        return kind == "alignment" or (folder / COUNTS).exists()
    if kind == "estimator" and not (folder / HEADS_FILE).exists():
        return False
    if (folder / ADAPTER).exists():
        return (folder / ADAPTER_WEIGHTS).exists()
    has_tokenizer = any(any(folder.glob(name)) for name in _TOKENIZERS)
    return has_tokenizer and _has_encoder_weights(folder)


def _has_encoder_weights(folder: Path) -> bool:
    if (folder / "model.safetensors").exists():
        return True
    if not (folder / _SHARD_INDEX).exists():
        return False
    with loading(folder):
        shards = set(read_json(folder / _SHARD_INDEX)["weight_map"].values())
    return all((folder / shard).exists() for shard in shards)


def _kind(folder: Path) -> str | None:
    with loading(folder):
        return read_json(folder / MANIFEST).get("kind") if (folder / MANIFEST).exists() else None


def _members(folder: Path) -> list[Path]:
    return [path for path in folder.glob(f"{MEMBERS}/*") if path.name.isdecimal()]


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
