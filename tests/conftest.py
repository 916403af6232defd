import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", deadline=None, derandomize=True, max_examples=50, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data_file():
    """Finds a real stream by its file name, or skips the test."""

    def find(name):
        folder = os.environ.get("STREAMLP_DATA")
        if not folder or not (Path(folder) / name).exists():
            pytest.skip(f"needs {name} in the folder that STREAMLP_DATA names")
        return Path(folder) / name

    return find
