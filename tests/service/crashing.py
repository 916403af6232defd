"""`streamlp`, killed at a point: crashing.py before|after MODULE:CLASS.METHOD NTH_CALL ARGS..."""

import itertools
import os
import pkgutil
import signal
import sys

from streamlp.cli import main

if __name__ == "__main__":
    _, when, target, fatal_call, *sys.argv[1:] = sys.argv
    owner, name = target.rsplit(".", 1)
    owner = pkgutil.resolve_name(owner)
    original, calls = getattr(owner, name), itertools.count(1)

    def dying(*arguments, **keywords):
        is_fatal = next(calls) == int(fatal_call)
        result = None if is_fatal and when == "before" else original(*arguments, **keywords)
        if is_fatal:
            os.kill(os.getpid(), signal.SIGKILL)
        return result

    setattr(owner, name, dying)
    main()
