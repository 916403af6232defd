"""What a long-running command does for its process: logs, signals and the interpreter."""

import gc
import logging
import signal
import sys
from threading import Event, Thread


def show_logs() -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger("streamlp").setLevel(logging.INFO)
    # The client logs every retry as an error. What matters reaches us as an exception.
    logging.getLogger("kafka").propagate = False
    logging.getLogger("kafka").setLevel(logging.WARNING)  # below that, it logs passwords


def stop_on_signals() -> Event:
    """An event that SIGTERM or Ctrl-C sets. A second signal ends the process at once."""
    stopping = Event()

    def stop(*_: object) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, signal.SIG_DFL)
        # Not here: the handler may have interrupted a wait that holds the event's lock.
        Thread(target=stopping.set).start()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)
    return stopping


def tune_interpreter() -> None:
    # Each record is a dozen short-lived objects, and by default 700 objects start a collection.
    # A higher threshold would gain little, and each collection would stall the service for longer.
    gc.freeze()
    gc.set_threshold(50_000)
    # Between two kernels the model needs the GIL for a moment, and by default would wait 5 ms.
    sys.setswitchinterval(0.0005)
