"""The kernel cache, tried on a tiny package that has only the decorators of the real one."""

import os
import shutil
import subprocess
import sys

import pytest

from streamlp import compiled

CALLEE = "from streamlp.compiled import inline\n\n@inline\ndef answer():\n    return {}\n"
CALLER = """
from typing import NamedTuple
from streamlp.callee import answer
from streamlp.compiled import kernel

class {0}(NamedTuple):
    extra: int

@kernel
def total(state):
    return answer() + state.extra

def main():
    print(total({0}(0)))
"""


@pytest.fixture
def package(tmp_path):
    (folder := tmp_path / "streamlp").mkdir()
    shutil.copytree(*compiled.__path__, folder / "compiled", ignore=lambda *_: ["__pycache__"])
    (folder / "__init__.py").touch()
    (folder / "callee.py").write_text(CALLEE.format(1))
    (folder / "caller.py").write_text(CALLER.format("State"))
    return folder


def run(package):
    """The answer, and whether it had to be compiled."""
    environment = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    done = subprocess.run(
        [sys.executable, "-B", "-c", "from streamlp.caller import main; main()"],
        cwd=package.parent,
        env=environment | dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(package.parent / "home")),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return int(done.stdout), "compiling" in done.stderr


def test_the_cache_is_used_until_a_callee_in_another_file_changes(package):
    assert [run(package), run(package)] == [(1, True), (1, False)]
    (package / "callee.py").write_text(CALLEE.format(2))
    assert run(package) == (2, True)
    (package / "caller.py").write_text(CALLER.format("Renamed"))
    assert run(package) == (2, True)


# A file where the folder should be keeps out even root, which permissions do not.
def test_a_read_only_install_caches_in_the_home_folder(package):
    (package / "__pycache__").touch()
    assert [run(package), run(package)] == [(1, True), (1, False)]


def test_it_runs_with_nowhere_to_cache(package):
    (package / "__pycache__").touch()
    (package.parent / "home").touch()
    assert run(package)[0] == 1
