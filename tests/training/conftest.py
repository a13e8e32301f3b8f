from unittest.mock import Mock

import pytest


@pytest.fixture(autouse=True)
def cheap_jobs(monkeypatch):
    """The bootstrap and a full garbage collection would be half of a tiny job's time."""
    monkeypatch.setattr("selfqe.metrics.significance.RESAMPLES", 50)
    monkeypatch.setattr("selfqe.models.footprint.gc", Mock())
