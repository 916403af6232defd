"""The feature rows of a forecast. A pair has one in each order: `src` is called the asker."""

import numpy as np

from streamlp.compiled import Array, kernel
from streamlp.features.activity import describe_node
from streamlp.features.catalogue import FEATURES, NODE_ROW
from streamlp.features.context import SenderContext, empty_context, look_at
from streamlp.graph.links import is_known
from streamlp.graph.schema import Graph
from streamlp.horizon.circles import CIRCLE_FEATURES, CIRCLE_ROW, describe_circles, empty_marks
from streamlp.model.engine import numbered
from streamlp.model.inspector import Inspector

# These tell of the moment or of the whole stream, so a forecast would only learn its dates by them.
_LEFT_OUT = (
    *("stream_gap", "daytime", "idle_messages", "sent_gap", "sent_fast", "received_fast"),
    *("sent_medium", "received_medium", "courted_medium", "sender_medium"),
    *("pool_size", "newcomer_share", "is_newcomer", "is_self"),
)
# Either end may make the link, so these are wanted of the asker too.
_OF_THE_ASKER = (
    *("sent_count", "received_count", "sent_slow", "received_slow"),
    *("courted_slow", "received_novelty"),
)
# Before anything is learned, the circles' priors should count for more than a node's popularity.
_PRIORS = dict.fromkeys(("received_count", "received_slow", "common"), 0.0) | dict.fromkeys(
    ("sent_age", "received_age", "sender_sent_age", "sender_received_age"), -0.2
)


class Describer:
    """Writes rows of a model's features. The default set is fitted to the longer view."""

    def __init__(self, view: Inspector, horizon: float) -> None:
        self._horizon, self._marks, self._context = horizon, empty_marks(0), empty_context(0)
        self.features, names = dict(view.features), list(view.features)
        self._is_fitted = FEATURES.keys() <= view.features.keys()
        if self._is_fitted:
            kept = {
                name: feature._replace(prior=_PRIORS.get(name, feature.prior))
                for name, feature in view.features.items()
                if name not in _LEFT_OUT
            }
            own = {f"asker_{name}": kept[name] for name in _OF_THE_ASKER}
            self.features = kept | own | CIRCLE_FEATURES
            self._kept = list(map(names.index, kept))

    def rows(self, view: Inspector, queries: Array) -> Array:
        """Unscaled, as [query, feature], for queries in any order."""
        order = np.lexsort((queries["src"], queries["time"]))  # so that they share the asker's work
        rows = np.empty((len(queries), len(self.features)), np.float32)
        rows[order] = self._in_order(view, queries[order])
        return rows

    def _in_order(self, view: Inspector, queries: Array) -> Array:
        rows = view.feature_rows(queries)
        if not self._is_fitted:
            return rows
        askers = np.zeros(len(queries), NODE_ROW)
        _describe_askers(view.graph, self._context, queries, askers)
        if len(self._marks.of_node) != len(view.graph.nodes):
            self._marks = empty_marks(len(view.graph.nodes))
        circles = np.zeros((len(queries), len(CIRCLE_FEATURES)), np.float32)
        describe_circles(
            view.graph, self._marks, queries, self._horizon, circles.reshape(-1).view(CIRCLE_ROW)
        )
        return np.column_stack(
            [rows[:, self._kept], *(askers[name] for name in _OF_THE_ASKER), circles]
        )


def mirrored(queries: Array) -> Array:
    return numbered(queries["dst"], queries["src"], queries["time"])


@kernel
def _describe_askers(graph: Graph, context: SenderContext, queries: Array, rows: Array) -> None:
    for i, query in enumerate(queries):
        if is_known(graph, query.src):
            look_at(graph, context, query.time, 0)
            describe_node(graph, context, query.src, rows[i])
