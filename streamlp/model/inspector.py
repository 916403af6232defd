"""The interface through which evaluation, the horizon and the studies look inside a predictor."""

from collections.abc import Mapping, Sequence

from streamlp.activity.forecast import messages_per_day
from streamlp.compiled import Array
from streamlp.features.scaling import Feature
from streamlp.features.shortlist import all_destinations
from streamlp.graph.schema import NONE, Graph
from streamlp.measures import Measures
from streamlp.measures.rivals import rival_scores
from streamlp.model.alongside import further_scores
from streamlp.model.engine import Engine, numbered
from streamlp.model.ids import Id, Ids, Side
from streamlp.model.loop import AS_LOGARITHM, DESCRIBE, NORMALISE


class Inspector:
    """A read-only view by node number, from `LinkPredictor.inspect`.

    It changes nothing, and is good until the model next learns or forgets, which may renumber the
    nodes. `queries` are MESSAGE records in time order, as `LinkPredictor.queries` gives them.
    """

    def __init__(self, engine: Engine, ids: Ids) -> None:
        self._engine = engine
        self._ids = ids

    @property
    def features(self) -> Mapping[str, Feature]:
        """The columns of a feature row."""
        return self._engine.features.features

    @property
    def is_compiled(self) -> bool:
        """Whether scoring a candidate runs no Python, and so is about 100 times as fast."""
        return self._engine.is_compiled

    @property
    def suits_threads(self) -> bool:
        """Whether copies of the model can work side by side to any gain."""
        return self._engine.suits_threads

    @property
    def graph(self) -> Graph:
        """The arrays, for kernels that only read them. They do not hold the waiting messages."""
        return self._engine.graph

    @property
    def waiting(self) -> Array:
        """The messages of the newest timestamp, unless it is closed."""
        return self._engine.waiting

    def number(self, id: Id, side: Side = "src") -> int:
        """NONE for an unknown id."""
        return self._ids.number(id, side)

    def numbers(self, ids: Sequence[Id], side: Side) -> Array:
        return self._ids.numbers(ids, side)

    def name(self, node: int) -> Id:
        return self._ids.name(node)

    @property
    def names(self) -> Sequence[Id]:
        """Every id, by number."""
        return self._ids.names

    def messages_sent(self, node: int) -> int:
        return 0 if node == NONE else int(self.graph.nodes["sent"]["count"][node])

    def messages_per_day(self, times: Array) -> Array:
        """The whole stream's rate, which all pairs' rates sum to. Close any earlier timestamp."""
        return messages_per_day(self.graph, times)

    def feature_rows(self, queries: Array) -> Array:
        """Unscaled, as [query, feature]. Any earlier timestamp must be closed."""
        return self._engine.describe(queries)

    def log_scores(self, sender: int, time: float) -> tuple[Array, Array]:
        """Every known destination, and the logarithm of its score. Close any earlier timestamp.

        An estimated score above 1 is not cut down, so the order is exactly that of the logits.
        """
        nodes, job = all_destinations(self.graph), DESCRIBE | NORMALISE | AS_LOGARITHM
        return nodes, self._engine.answer(numbered(sender, nodes, time), job)

    def further_scores(self, sender: int, typed: Array, time: float, nodes: Array) -> Array:
        """Scores alongside the distinct nodes `typed`. Any earlier timestamp must be closed."""
        return further_scores(self._engine, sender, typed, time, nodes)

    def measure(self, measures: Measures, queries: Array) -> Array:
        """Values as [measure, query]."""
        return measures.of(self.graph, queries)

    def rival_scores(self, sender: int, time: float, candidates: Array) -> tuple[Array, Array]:
        """The simple rivals' scores as [rival, candidate], and which candidates are contacts."""
        return rival_scores(self.graph, sender, time, candidates)
