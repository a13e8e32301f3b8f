from functools import cache

import pytest
from support import save_tiny_model


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Gives the folder of a tiny model of any family. Copy it before changing it."""

    @cache
    def folder(family, **options):
        return save_tiny_model(tmp_path_factory.mktemp(family), family, **options)

    return folder
