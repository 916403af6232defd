import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from streamlp.cli import main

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


@pytest.fixture(scope="module")
def browser():
    """Not for the session: while Playwright runs, no other event loop can."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def window(browser):
    """Shared, since it takes longer to open than a tab does."""
    return browser.new_context()


@pytest.fixture
def streamlp(monkeypatch, capfd, tmp_path):
    """Runs the command in this process, in an empty folder. Gives its code, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["streamlp", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capfd.readouterr()
        code = stop.value.code
        return (1, out, err + code) if isinstance(code, str) else (code, out, err)

    return run
