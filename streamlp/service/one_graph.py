"""What a live replay and an explored snapshot share: the API over one graph, with no broker."""

from streamlp.service.http.backend import Progress, Source, UnknownGraph
from streamlp.service.state.live_graph import LiveGraph
from streamlp.service.state.messages import ONLY_GRAPH


class OneGraph:
    def __init__(self, graph: LiveGraph, source: Source) -> None:
        self.source = source
        self._graph = graph

    def progress(self) -> Progress:
        return Progress(ready=True)

    def graphs(self) -> dict[str, LiveGraph]:
        return {ONLY_GRAPH: self._graph}

    def graph(self, key: str) -> LiveGraph:
        if key != ONLY_GRAPH:
            raise UnknownGraph(f"a {self.source.kind} has one graph")
        return self._graph

    def delete(self, key: str) -> bool:
        raise UnknownGraph(f"a {self.source.kind} has one graph")
