"""Starting `streamlp` as a fork of a process that has imported it, which saves seconds a start."""

import multiprocessing
import os
import runpy
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(
    ["pytest", "streamlp.cli", "streamlp.service.service", "streamlp.service.http.api"]
)


class Forked:
    """A process that runs the module `program`, with as much of `Popen` as the harness uses."""

    def __init__(self, program: str, arguments: list[str], log: Path, env: Mapping[str, str]):
        self._process = _context.Process(target=_run, args=(program, arguments, log, dict(env)))
        self._process.start()

    def poll(self) -> int | None:
        return self._process.exitcode

    def send_signal(self, number: int) -> None:
        if self.poll() is None:
            os.kill(self._process.pid, number)

    def wait(self, timeout: float) -> int:
        self._process.join(timeout)
        if (status := self.poll()) is None:
            raise subprocess.TimeoutExpired("streamlp", timeout)
        return status


def _run(program: str, arguments: list[str], log: Path, env: dict[str, str]) -> None:
    with log.open("a") as output:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(output.fileno(), stream.fileno())
    os.environ.clear()
    os.environ.update(env)
    sys.argv[:] = ["streamlp", *arguments]
    runpy.run_module(program, run_name="__main__")
