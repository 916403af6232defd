"""What the HTTP API needs of whatever feeds the graphs: Kafka, a paced replay or a snapshot."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, runtime_checkable

from streamlp.model.ids import Side
from streamlp.service.state.live_graph import LiveGraph
from streamlp.service.state.skew import Skew
from streamlp.utils.formatting import Calendar


class Source(NamedTuple):
    """Where the messages come from."""

    name: str
    kind: Literal["topic", "replay", "snapshot"]
    file: Path | None = None  # the saved model that a forget rewrites
    calendar: Calendar | None = None  # if the stream says how its times are told


@dataclass(frozen=True)
class Playback:
    played: int  # messages
    size: int
    time: float | None  # of the log
    speed: float | None  # None is as fast as it can
    paused: bool


class Progress(NamedTuple):
    ready: bool
    lag: int = 0  # records not yet read
    held: int = 0  # messages in reorder buffers
    rejected: Mapping[int, int] = {}  # dead letters by shard, or a log's bad rows
    skew: Skew | None = None  # of a partition that holds the watermark back
    replay: Playback | None = None


class NotReady(Exception):
    """Worth asking again in a moment."""


class UnknownGraph(Exception):
    pass


class Elsewhere(Exception):
    """Another replica has the graph."""

    def __init__(self, address: str) -> None:
        super().__init__(f"this graph is served by {address}")
        self.address = address


class Backend(Protocol):
    source: Source

    def progress(self) -> Progress: ...

    def graphs(self) -> dict[str, LiveGraph]:
        """Those that this replica has now."""

    def graph(self, key: str) -> LiveGraph:
        """The graph, or one of the exceptions above."""

    def forget(self, key: str, id: str, side: Side | None) -> bool:
        """Whether the id was there. Returns only when it is gone for good."""

    def delete(self, key: str) -> bool:
        """Likewise for a whole graph."""


@runtime_checkable
class Steerable(Protocol):
    def steer(self, **changes: Any) -> Playback:
        """Sets `paused` or `speed`."""
