"""The cache of compiled kernels."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core import caching
from numba.core.runtime import rtsys


class PackageCache(caching.FunctionCache):
    """Numba watches only a kernel's own file, and would miss an edit to a function it calls."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # The version is compared before the index is unpickled, which a renamed type would break.
        self._cache_file._version = f"{self._cache_file._version}+{_source_hash()}"

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk
            super().save_overload(sig, data)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba's own method first loads all that compiling needs, a quarter of the start-up time.
        rtsys.initialize(target_context)
        compiled = None
        with suppress(OSError):
            compiled = self._load_overload(sig, target_context)
        if compiled is None:
            _announce_compiling()
        return compiled


@cache
def _source_hash() -> str:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    compiled_sources = (source for source in sources if b"streamlp.compiled" in source)
    return hashlib.sha256(b"".join(compiled_sources)).hexdigest()


@cache
def _announce_compiling() -> None:
    print("streamlp: compiling kernels, which happens only on first use...", file=sys.stderr)
