"""Fingerprints of the code behind a job's results: selfqe's own, and the user's."""

import ast
import inspect
import pkgutil
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from textwrap import dedent
from typing import Any

import selfqe
from selfqe.files import fingerprint
from selfqe.jobs.overrides import is_incidental

_PACKAGE = Path(selfqe.__file__).parent


@cache
def code_fingerprint() -> str:
    return fingerprint(files=sorted(_PACKAGE.rglob("*.py")))


def user_code(config: Mapping[str, Any]) -> dict[str, str]:
    """For each `_target_` of the user's own, a fingerprint of it and of their code that it uses.

    Comments, docstrings, layout and the rest of its file do not count.
    """
    results = {key: value for key, value in config.items() if not is_incidental(key)}
    fingerprints = {}
    for name in _targets(results):
        trees: dict[str, str] = {}
        with suppress(ImportError, AttributeError, ValueError):  # making it reports those
            _gather(pkgutil.resolve_name(name), trees)
        if trees:
            fingerprints[name] = fingerprint(trees)
    return fingerprints


def _targets(value: Any) -> Iterator[str]:
    if isinstance(value, dict) and isinstance(value.get("_target_"), str):
        yield value["_target_"]
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _targets(each)


def _gather(thing: Any, trees: dict[str, str]) -> None:
    thing = inspect.unwrap(thing) if callable(thing) else thing
    if not (module := _users_module(thing)):
        return
    name = f"{module.__name__}:{getattr(thing, '__qualname__', '')}"
    if name in trees:
        return
    try:
        tree = ast.parse(dedent(inspect.getsource(thing)))
    except (OSError, TypeError, SyntaxError):  # no file has it, as for a class in a notebook
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = node.body[ast.get_docstring(node) is not None :]
    trees[name] = ast.unparse(tree)
    for used in sorted({node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}):
        value = vars(module).get(used)
        if inspect.isclass(value) or inspect.isfunction(value) or inspect.ismodule(value):
            _gather(value, trees)
        elif isinstance(value, int | float | str | tuple) and " at 0x" not in repr(value):
            trees[f"{module.__name__}:{used}"] = repr(value)


def _users_module(thing: Any) -> Any:
    """The module that it is from, unless that is selfqe's, Python's or an installed library's."""
    module = thing if inspect.ismodule(thing) else sys.modules.get(getattr(thing, "__module__", ""))
    package = sys.modules.get(getattr(module, "__name__", "").partition(".")[0])
    places = [*getattr(package, "__path__", ()), getattr(package, "__file__", None)]
    return module if places[0] and not _is_library(Path(places[0])) else None


@cache
def _is_library(package: Path) -> bool:
    """Wherever pip puts a library, it leaves the record of that beside it."""
    own = package.is_relative_to(_PACKAGE) or package.is_relative_to(sysconfig.get_path("stdlib"))
    return own or any(package.parent.glob("*.dist-info"))
