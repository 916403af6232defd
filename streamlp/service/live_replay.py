"""The service's API and live page over a paced replay, with no broker."""

import logging
from collections.abc import Iterable
from pathlib import Path
from threading import Event

from streamlp.model.ids import Side
from streamlp.service.http.backend import NotReady, Progress, UnknownGraph
from streamlp.service.state.live_graph import LiveGraph
from streamlp.service.state.messages import ONLY_GRAPH
from streamlp.stream.messages import Messages

log = logging.getLogger(__name__)


class LiveReplay:
    def __init__(self, graph: LiveGraph, source: str, file: Path | None = None) -> None:
        self.source = source
        self._graph = graph
        self._file = file  # where the model is saved

    def run(self, pieces: Iterable[Messages], stopping: Event) -> None:
        """Learns each piece as it comes, and then goes on answering until it is stopped."""
        for piece in pieces:
            self._graph.learn(piece)
        if not stopping.is_set():
            self.source += ", played to its end"
            log.info("The log has ended. The page and the API stay up until Ctrl-C.")
        stopping.wait()

    def progress(self) -> Progress:
        return Progress(ready=True)

    def graphs(self) -> dict[str, LiveGraph]:
        return {ONLY_GRAPH: self._graph}

    def graph(self, key: str) -> LiveGraph:
        if key != ONLY_GRAPH:
            raise UnknownGraph("a replay has one graph")
        return self._graph

    def delete(self, key: str) -> bool:
        raise UnknownGraph("a replay has one graph")

    def forget(self, key: str, id: str, side: Side | None) -> bool:
        was_there = self.graph(key).forget(id, side)
        if self._file:  # which may have the id from an earlier run, even if the model has not
            try:
                self._graph.save(self._file)
            except OSError as error:
                cause = f"the id is gone from the model, but not from its file: {error.strerror}"
                raise NotReady(f"{cause}; send it again") from error
        return was_there
