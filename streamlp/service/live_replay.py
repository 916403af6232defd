"""The service's API and live page over a paced replay, with no broker."""

import logging
from pathlib import Path
from threading import Event
from typing import Any

from streamlp.io.reading import MessageLog
from streamlp.model.ids import Side
from streamlp.service.http.backend import NotReady, Playback, Progress, Source
from streamlp.service.one_graph import OneGraph
from streamlp.service.pacing import Pace
from streamlp.service.state.live_graph import LiveGraph

log = logging.getLogger(__name__)

_RANKING_SHARE = 0.25  # more than a service can spare, since a log may be over in seconds


class LiveReplay(OneGraph):
    """`file` is where the model is saved."""

    def __init__(
        self,
        graph: LiveGraph,
        messages: MessageLog,
        name: str,
        speed: float | None,
        file: Path | None,
    ) -> None:
        super().__init__(graph, Source(name, "replay", file, messages.calendar))
        self._messages = messages
        self._pace = Pace(speed)
        self._played = 0

    def run(self, stopping: Event) -> None:
        """Learns the messages as they fall due, and then goes on answering until it is stopped."""
        self._graph.quality.time_share = _RANKING_SHARE
        for piece in self._pace.play(self._messages.batches(), stopping):
            self._graph.learn(piece)
            self._played += piece.size
        if not stopping.is_set():
            log.info("The log has ended. The page and the API stay up until Ctrl-C.")
        stopping.wait()

    def progress(self) -> Progress:
        return Progress(ready=True, rejected={0: self._messages.rejected}, replay=self._playback())

    def steer(self, **changes: Any) -> Playback:
        self._pace.steer(**changes)
        return self._playback()

    def forget(self, key: str, id: str, side: Side | None) -> bool:
        was_there = self.graph(key).forget(id, side)
        if file := self.source.file:  # it may have the id from an earlier run, if the model has not
            try:
                self._graph.save(file)
            except OSError as error:
                cause = f"the id is gone from the model, but not from its file: {error.strerror}"
                raise NotReady(f"{cause}; send it again") from error
        return was_there

    def _playback(self) -> Playback:
        pace, size = self._pace, self._messages.size
        return Playback(self._played, size, pace.reached, pace.speed, pace.paused)
