import io
import sys
from collections import Counter
from pathlib import Path

import pytest

from selfqe.data.formats.entries import ReadOptions
from selfqe.data.formats.reading import read_segments


@pytest.fixture
def save(tmp_path):
    def save(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture
def piped(monkeypatch):
    def piped(text):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        return Path("-")

    return piped


@pytest.fixture
def skipped():
    return Counter()


@pytest.fixture
def read(skipped):
    def read(path, training=False, **options):
        skipped.clear()
        return list(read_segments(path, ReadOptions(**options), training=training, skipped=skipped))

    return read


@pytest.fixture
def texts(read):
    return lambda path, **options: [(s.id, s.source, s.translation) for s in read(path, **options)]
