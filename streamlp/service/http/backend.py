"""What the HTTP API needs of whatever feeds the graphs: the Kafka service, or a paced replay."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from streamlp.model.ids import Side
from streamlp.service.state.live_graph import LiveGraph
from streamlp.service.state.skew import Skew


class Progress(NamedTuple):
    ready: bool
    lag: int = 0  # records not yet read
    held: int = 0  # messages in reorder buffers
    rejected: Mapping[int, int] = {}  # dead letters, by shard
    skew: Skew | None = None  # of a partition that holds the watermark back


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
    source: str  # where the messages come from, in a few words

    def progress(self) -> Progress: ...

    def graphs(self) -> dict[str, LiveGraph]:
        """Those that this replica has now."""

    def graph(self, key: str) -> LiveGraph:
        """The graph, or one of the exceptions above."""

    def forget(self, key: str, id: str, side: Side | None) -> bool:
        """Whether the id was there. Returns only when it is gone for good."""

    def delete(self, key: str) -> bool:
        """Likewise for a whole graph."""
