"""Finding and loading Hugging Face models, from a folder or by hub name."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from selfqe.errors import ModelError
from selfqe.files import read_json
from selfqe.models.folders import ADAPTER, DESCRIPTIONS, loading, weights_fingerprint
from selfqe.models.hub import from_hub, is_hub_name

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
    if not path.exists() and is_hub_name(name):
        return from_hub(str(name), _REVISIONS.get(str(name)))
    for folder in (path, path / "model"):  # a job's folder stands for its model
        if any((folder / description).is_file() for description in DESCRIPTIONS):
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
        if not Path(name).expanduser().exists() and is_hub_name(name):
            return cls(str(name), revision=folder.name)  # the cache names folders by their commit
        return cls(str(folder.resolve()), fingerprint=weights_fingerprint([folder]))

    @classmethod
    def of_adapter(cls, folder: Path) -> "Base":
        return cls(**read_json(folder / ADAPTER)["base"])

    def locate(self) -> Path:
        if self.revision:
            return from_hub(self.name, self.revision)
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
    if "Model" in auto_class.__name__:  # such as AutoModel or BertModel, and no tokenizer
        options["use_kernels"] = False  # or, on a GPU, transformers fetches and runs the hub's code
    with loading(name):
        return auto_class.from_pretrained(folder, local_files_only=True, **options)
