"""Progress bars, on standard error."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

from selfqe.process import is_first_process


def progress(
    items: Iterable[Any] | None, doing: str, *, unit: str = "segment", **options: Any
) -> tqdm:
    """A bar that appears only if the work takes a while. A log file gets a line now and then."""
    options.setdefault("disable", not is_first_process())
    bar, pause = (tqdm, 0.5) if sys.stderr.isatty() else (_Lines, 30)
    options |= {"delay": 2 * pause, "mininterval": pause, "maxinterval": 4 * pause}
    return bar(items, doing, unit=unit, leave=False, **options)


class _Lines(tqdm):
    """A whole line for each update, and no cursor movements."""

    def display(self, msg: str | None = None, pos: int | None = None) -> bool:
        if msg is None:  # otherwise the bar is being wiped
            print(self.format_meter(**self.format_dict | {"ncols": 0}), file=sys.stderr)
        return False
