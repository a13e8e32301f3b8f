"""The optional libraries, and the error that names the extra which installs a missing one."""

from collections.abc import Iterator
from contextlib import contextmanager

from selfqe.errors import ConfigError

EXTRAS = {
    "openpyxl": "excel",
    "nltk": "labels",
    "sacrebleu": "labels",
    "hydra-joblib-launcher": "research",
    "hydra-submitit-launcher": "research",
    "matplotlib": "research",
    "optuna": "research",
    "tensorboard": "research",
    "aiohttp": "serve",
}


def missing_extra(library: str) -> ConfigError:
    extra = EXTRAS[library]
    return ConfigError(
        f"this needs {library}, which is in selfqe's extra `{extra}`: "
        f'in a clone of selfqe, run pip install ".[{extra}]"'
    )


@contextmanager
def naming_missing_extras() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        if (library := (error.name or "").partition(".")[0]) in EXTRAS:
            raise missing_extra(library) from None
        raise
