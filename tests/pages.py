"""Running the files, commands and programs of a page of the manual."""

import re
import shlex
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
# A block of code is a file if its name stands alone on the line before it.
_BLOCK = re.compile(r"(?:^`(\S+)`\n\n)?^```(\w+)\n(.*?)^```", re.S | re.M)


class Page:
    def __init__(self, name):
        self.blocks = _BLOCK.findall((CHECKOUT / "docs" / name).read_text("utf-8"))

    def write_files(self):
        for name, _, text in self.blocks:
            if name:
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                Path(name).write_text(text, "utf-8")

    def code(self, language):
        return [text for name, kind, text in self.blocks if kind == language and not name]

    def commands(self, block=None):
        """The words of each command, in one block of commands or in all."""
        text = "".join(self.code("sh")) if block is None else self.code("sh")[block]
        return list(map(shlex.split, text.replace("\\\n", "").splitlines()))
