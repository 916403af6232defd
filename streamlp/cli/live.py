"""The service's API and live page with no broker, for `replay --port` and `explore`."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event

from streamlp.cli.replaying import Outputs, Start
from streamlp.service import process
from streamlp.service.http.access import SHORTEST_TOKEN, Access
from streamlp.service.http.api import serving
from streamlp.service.http.backend import Backend
from streamlp.service.live_replay import LiveReplay
from streamlp.service.state.live_graph import LiveGraph
from streamlp.service.state.messages import ONLY_GRAPH
from streamlp.service.warm_up import warm_up

log = logging.getLogger(__name__)

_READ_ONLY = "To %s there, start with STREAMLP_TOKEN set to a secret of %d characters or more."
_WRITES = {"replay": "pause, change the speed or forget an id", "snapshot": "forget an id"}


def replay_live(
    start: Start, outputs: Outputs, port: int | None, speed: float | None, wants_scores: bool
) -> None:
    if port is None:
        raise ValueError("--speed paces a live replay, so it needs --port")
    if wants_scores or outputs.report or outputs.predictions or outputs.incidents:
        raise ValueError(
            "--port only shows rolling quality: leave it out for --json, --report, --predictions,"
            " --incidents, --workers, --scheduler and the evaluation options"
        )
    access = local_access(port)
    model, messages = start.open()
    graph = LiveGraph(model)
    replay = LiveReplay(graph, messages, start.name, speed, outputs.save)
    with on_show(replay, access) as stopping:
        replay.run(stopping)
    if outputs.save:
        graph.save(outputs.save)
        log.info("Wrote %s", outputs.save)


def local_access(port: int) -> Access:
    return Access(port, token=os.environ.get("STREAMLP_TOKEN") or None)


@contextmanager
def on_show(backend: Backend, access: Access) -> Iterator[Event]:
    """Serves the backend's one graph, and gives the event that Ctrl-C sets."""
    process.show_logs()
    warm_up(backend.graph(ONLY_GRAPH).model.features)
    stopping = process.stop_on_signals()
    with serving(backend, access):
        if access.token is None:
            log.info(_READ_ONLY, _WRITES[backend.source.kind], SHORTEST_TOKEN)
        process.tune_interpreter()
        yield stopping
