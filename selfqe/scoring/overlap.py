"""Letting other threads or processes work ahead, while results are used in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from typing import TypeVar

Label = TypeVar("Label")
Item = TypeVar("Item")
Result = TypeVar("Result")


def in_order(
    executor: Executor,
    work: Callable[[Item], Result],
    items: Iterable[tuple[Label, Item]],
    ahead: int,
) -> Iterator[tuple[Label, Result]]:
    """Each label with its item's result. Unlike `Executor.map`, it reads only so far ahead."""
    pending: deque[tuple[Label, Future[Result]]] = deque()
    for label, item in items:
        pending.append((label, executor.submit(work, item)))
        if len(pending) > ahead:
            oldest, future = pending.popleft()
            yield oldest, future.result()
    for label, future in pending:
        yield label, future.result()
