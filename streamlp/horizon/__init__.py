"""The papers' question, asked of a stream: will these two link within a given time?"""

from itertools import pairwise
from typing import Any

import numpy as np

from streamlp.compiled import Array
from streamlp.features.selection import FeatureChoice, listed
from streamlp.graph.schema import NONE
from streamlp.horizon.forecaster import Forecaster
from streamlp.measures.neighbourhood import as_known
from streamlp.model.ids import Id, Side, check_ids
from streamlp.model.predictor import LinkPredictor
from streamlp.stream import checks
from streamlp.stream.clock import check_order
from streamlp.stream.times import Duration, Time
from streamlp.utils.estimator import Estimator
from streamlp.utils.locking import Lockable, locked


class HorizonPredictor(Lockable, Estimator):
    """Learns from a stream whether two unlinked nodes will exchange a message within `horizon`.

    After each timestamp it draws a few unlinked pairs, and learns from each one horizon later.

    >>> model = HorizonPredictor(horizon="7d")
    >>> model.learn_many(["ana", "bo", "cy"], ["bo", "cy", "di"], [10, 20, 30])
    >>> 0 < model.score_one("ana", "cy") < 1
    True

    The other arguments are those of `LinkPredictor`.
    """

    def __init__(
        self,
        horizon: Duration = "7d",
        seed: int = 0,
        directed: bool = True,
        bipartite: bool = False,
        classifier: Any = None,
        step: Duration = "1d",
        window: int = 30,
        features: FeatureChoice = "default",
        retention: Duration | None = None,
    ) -> None:
        self.horizon = horizon
        self.seed = seed
        self.directed = directed
        self.bipartite = bipartite
        self.classifier = classifier
        self.step = step
        self.window = window
        self.features = features if isinstance(features, str) else listed(features)
        self.retention = retention

        settings = self.parameters()
        self._model = LinkPredictor(**{k: v for k, v in settings.items() if k != "horizon"})
        self._model.freeze()  # it only keeps the graph
        self._forecaster = Forecaster(self._model, horizon)

    @property
    def forecaster(self) -> Forecaster:
        """What does the work, for the `horizon` protocol to follow."""
        return self._forecaster

    @property
    def frozen(self) -> bool:
        return self._forecaster.frozen

    @property
    def n_messages(self) -> int:
        return self._model.n_messages

    @property
    def n_labels(self) -> int:
        """Pairs whose outcome is known. While there are none, scores are untrained guesses."""
        return self._forecaster.n_labels

    @property
    def n_pending(self) -> int:
        """Pairs whose horizon has not yet passed."""
        return self._forecaster.n_pending

    def learn_one(self, src: Id, dst: Id, time: Time, weight: float = 1.0) -> None:
        """Learn one message. One older than the clock is learned at the clock's time."""
        self.learn_many([src], [dst], [time], [weight])

    @locked
    def learn_many(self, src: Any, dst: Any, time: Any, weight: Any = None) -> None:
        """Learn messages in time order, with the same result as one at a time."""
        weight = 1.0 if weight is None else weight
        src, dst, time, weight = checks.columns(src=src, dst=dst, time=time, weight=weight)
        src, dst = checks.id_list(src), checks.id_list(dst)
        times, weights = checks.time_array(time), checks.weight_array(weight)
        check_ids(src, dst)
        check_order(times)
        starts = np.flatnonzero(np.diff(times, prepend=-np.inf)).tolist()
        for start, stop in pairwise([*starts, len(times)]):
            self._forecaster.reach(times[start])
            self._model.learn_many(*(column[start:stop] for column in (src, dst, times, weights)))
            self._forecaster.review_leap()

    def score_one(self, src: Id, dst: Id, time: Time | None = None) -> float:
        """The probability of a message between the two, either way, within the horizon of `time`.

        It is 1 for two that are linked already. A pair with an unknown id gets the share of all
        unlinked pairs that link. `time=None` means just after the newest message.
        """
        return float(self.score_many([src], [dst], time)[0])

    @locked
    def score_many(self, src: Any, dst: Any, time: Any = None) -> Array:
        """`score_one` for sequences or arrays; scalars are repeated."""
        queries = self._model.queries(src, dst, time)
        order = np.argsort(queries["time"], kind="stable")
        now, later = np.split(order, [np.count_nonzero(queries["time"] <= self._model.clock)])
        scores = np.empty(len(queries))
        scores[now] = self._score(queries[now])
        if len(later):
            self._forecaster.close_timestamp()
            scores[later] = self._score(queries[later])
        return scores * queries["weight"]

    @locked
    def freeze(self) -> None:
        """Stop the classifier from learning. The graph goes on taking messages."""
        self._forecaster.frozen = True

    @locked
    def forget(self, node: Id, side: Side | None = None) -> bool:
        """Remove an id with its links, its history and its pending pairs. Was it there?"""
        return self._forecaster.forget(node, side)

    def _score(self, queries: Array) -> Array:
        forecaster, known = self._forecaster, as_known(self._model.inspect().graph, queries)
        are_known = (known["src"] != NONE) & (known["dst"] != NONE)
        scores = np.where(are_known, forecaster.chances(queries), forecaster.base_rate)
        return np.where(forecaster.are_linked(queries), 1.0, scores)
