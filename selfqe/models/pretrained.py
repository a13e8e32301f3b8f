"""Finding and loading Hugging Face models, from a folder or by hub name."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from selfqe.errors import DownloadError, ModelError, SelfQEError
from selfqe.files import fingerprint, read_json
from selfqe.models.hub import MEMBERS, MODEL_FILES, download

_MANIFEST = "selfqe.json"
_DESCRIPTIONS = ("config.json", _MANIFEST)
_WEIGHTS = "*.safetensors"
_OLDER_WEIGHTS = "pytorch_model*.bin"  # transformers reads only the tensors of these pickles
_TOKENIZERS = ("tokenizer.json", "vocab.*", "*.model")
ADAPTER, ADAPTER_WEIGHTS = "adapter.json", "adapter.safetensors"
READY_MADE = "ready-made"  # the name of the model that comes with the package
LABSE = "sentence-transformers/LaBSE"
# Its name alone means the revision that the ready-made model needs, so one download serves all.
_REVISIONS = {LABSE: "836121a0533e5664b21c7aacc5d22951f2b8b25b"}

Name = str | os.PathLike[str]


def ready_made_folder() -> Path:
    """Nothing may write into it: it is a part of the installed package."""
    shipped = Path(__file__).parents[1] / "ready_made"
    return Path(os.environ.get("SELFQE_READY_MADE") or shipped).expanduser()


def locate(name: Name) -> Path:
    """The folder of a model. Only a hub name that is not in the cache touches the network."""
    path = Path(name).expanduser()
    if not path.exists() and _is_hub_name(name):
        return _from_hub(str(name), _REVISIONS.get(str(name)))
    for folder in (path, path / "model"):  # a job's folder stands for its model
        if any((folder / description).is_file() for description in _DESCRIPTIONS):
            return folder
    if name == READY_MADE:  # as with a hub name, a user's own model of that name comes first
        return locate(ready_made_folder())
    problem = "has no selfqe.json or config.json" if path.is_dir() else "is not a folder"
    raise ModelError(f"no model at {name}: it {problem}")


class Base(NamedTuple):
    """An encoder that a model needs and does not hold, named so that no other is taken for it."""

    name: str  # on the hub, or a folder's absolute path
    revision: str | None = None  # on the hub
    fingerprint: str | None = None  # of a folder's weights

    @classmethod
    def of(cls, name: Name) -> "Base":
        folder = locate(name)
        if not Path(name).expanduser().exists() and _is_hub_name(name):
            return cls(str(name), revision=folder.name)  # the cache names folders by their commit
        return cls(str(folder.resolve()), fingerprint=weights_fingerprint([folder]))

    @classmethod
    def of_adapter(cls, folder: Path) -> "Base":
        return cls(**read_json(folder / ADAPTER)["base"])

    def locate(self) -> Path:
        if self.revision:
            return _from_hub(self.name, self.revision)
        folder = Path(self.name)
        if not folder.is_dir():
            raise ModelError(f"this model needs its base encoder, which is no longer at {folder}")
        if weights_fingerprint([folder]) != self.fingerprint:
            raise ModelError(f"the base encoder at {folder} has changed since this model was made")
        return folder


def with_bases(name: Name) -> list[Path]:
    """The folder that has a model's whole weights, and then those of the adapters on top of it."""
    folders = [locate(name)]
    while (description := folders[0] / ADAPTER).exists():
        with loading(description):
            base = Base.of_adapter(folders[0]).locate()
        if base in folders:
            raise ModelError(f"{description} is damaged: the adapter is its own base")
        folders.insert(0, base)
    return folders


def load_pretrained(auto_class: Any, name: Name, **options: Any) -> Any:
    """`auto_class.from_pretrained`, without load reports, and with a one-line error."""
    from transformers.utils import logging

    folder = locate(name)
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    if auto_class.__name__.startswith("AutoModel"):
        options["use_kernels"] = False  # or, on a GPU, transformers fetches and runs the hub's code
    with loading(name):
        return auto_class.from_pretrained(folder, local_files_only=True, **options)


@contextmanager
def loading(name: Name) -> Iterator[None]:
    """Each library that reads a part of a folder has errors of its own: make them one line."""
    try:
        yield
    except SelfQEError:
        raise
    except Exception as error:
        raise ModelError(f"cannot load {name}: {_first_line(error)}") from error


def weights_fingerprint(folders: Sequence[Path]) -> str:
    weights = (
        sorted(each.rglob(_WEIGHTS)) or sorted(each.glob(_OLDER_WEIGHTS)) for each in folders
    )
    bases = [file for each in folders for file in sorted(each.rglob(ADAPTER))]
    manifests = (file for each in folders for file in sorted(each.rglob(_MANIFEST)))
    aligners = [read_json(x).get("encoder") for x in manifests if _kind(x.parent) == "alignment"]
    return fingerprint(aligners or None, [file for files in weights for file in files] + bases)


def copy_model(folder: Path, target: Path) -> None:
    """Copy a model's own files, and not the pickles or checkpoints that may lie beside them."""
    if not _is_complete(folder):
        raise ModelError(f"{folder} has no safetensors weights, and a saved model holds no pickle")
    target.mkdir(parents=True, exist_ok=True)
    for file in (file for pattern in MODEL_FILES for file in folder.glob(pattern)):
        shutil.copyfile(file, target / file.name)  # without its mode, which may be read-only
    for member in _members(folder):
        copy_model(member, target / MEMBERS / member.name)


def _is_hub_name(name: Name) -> bool:
    """Hub names are `owner/model`. If the owner is a folder here, it is a mistyped path."""
    if not isinstance(name, str) or name.count("/") != 1 or name.startswith(("/", ".", "~")):
        return False
    return not Path(name).parent.exists()


def _from_hub(name: str, revision: str | None) -> Path:
    from huggingface_hub import try_to_load_from_cache

    try:
        for description in _DESCRIPTIONS:
            cached = try_to_load_from_cache(name, description, revision=revision)
            if isinstance(cached, str) and _is_complete(Path(cached).parent):
                return Path(cached).parent
        folder = download(name, revision)
    except SelfQEError:
        raise
    except Exception as error:  # the hub's, its HTTP client's or the file system's
        problem = (
            f"the encoder {name} must be downloaded once, and the hub did not give it"
            if revision
            else f"no model {name}: it is not a folder, not cached, and the hub did not give it"
        )
        raise DownloadError(f"{problem} ({_first_line(error)})") from error
    if not _is_complete(folder):
        raise ModelError(f"{name} lacks safetensors weights or a tokenizer")
    return folder


def _is_complete(folder: Path) -> bool:
    """Another program may have cached only a part of the model."""
    if members := _members(folder):
        return all(map(_is_complete, members))
    if (folder / ADAPTER).exists():
        return (folder / ADAPTER_WEIGHTS).exists()
    if (kind := _kind(folder)) in ("memory", "alignment"):  # these hold no encoder
        return kind == "alignment" or (folder / "memory.safetensors").exists()
    has_tokenizer = any(any(folder.glob(name)) for name in _TOKENIZERS)
    return has_tokenizer and any(folder.glob(f"model{_WEIGHTS}"))


def _kind(folder: Path) -> str | None:
    with loading(folder):
        return read_json(folder / _MANIFEST).get("kind") if (folder / _MANIFEST).exists() else None


def _members(folder: Path) -> list[Path]:
    return [path for path in folder.glob(f"{MEMBERS}/*") if path.name.isdecimal()]


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
