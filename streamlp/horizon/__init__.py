"""Forecasts over a window of time: who will meet, who will be in touch, and who is going quiet."""

from collections.abc import Iterable
from os import PathLike
from typing import Any, Self

import numpy as np

from streamlp.compiled import Array
from streamlp.features.selection import FeatureChoice, listed
from streamlp.horizon import saving
from streamlp.horizon.forecaster import Forecaster
from streamlp.horizon.lists import fading_ties, new_contacts
from streamlp.model.ids import Id, Side, check_ids
from streamlp.model.lists import check_count, checked
from streamlp.model.predictor import LinkPredictor
from streamlp.stream import checks
from streamlp.stream.clock import check_order
from streamlp.stream.times import Duration, Time
from streamlp.utils.estimator import Estimator
from streamlp.utils.locking import Lockable, locked
from streamlp.utils.table import Table


class HorizonPredictor(Lockable, Estimator):
    """Learns from a stream whether two nodes will exchange a message within `horizon`.

    As the stream goes by it draws pairs, and learns from each one horizon later.

    >>> model = HorizonPredictor(horizon="7d")
    >>> model.learn_many(["ana", "bo", "cy"], ["bo", "cy", "di"], [10, 20, 30])
    >>> [who for who, chance in model.recommend("ana")]
    ['cy', 'di']

    The other arguments are those of `LinkPredictor`.
    """

    _counted = ("message", "node", "label")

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

        self._model = LinkPredictor(
            seed=seed,
            directed=directed,
            bipartite=bipartite,
            step=step,
            window=window,
            features=self.features,
            retention=retention,
        )
        self._model.freeze()  # it only keeps the graph
        self._forecaster = Forecaster(self._model, horizon, classifier)

    @property
    def forecaster(self) -> Forecaster:
        """What does the work, for the protocols to follow."""
        return self._forecaster

    @property
    def retention(self) -> Duration | None:
        """How long idle links and nodes are kept: at least the horizon. It can be changed."""
        return self._model.retention

    @retention.setter
    @locked
    def retention(self, retention: Duration | None) -> None:
        self._forecaster.check_retention(retention)
        self._model.retention = retention

    @property
    def frozen(self) -> bool:
        return self._forecaster.frozen

    @property
    def clock(self) -> float:
        """The newest message's time."""
        return self._model.clock

    @property
    def n_messages(self) -> int:
        return self._model.n_messages

    @property
    def n_nodes(self) -> int:
        return self._model.n_nodes

    @property
    @locked
    def n_labels(self) -> int:
        """Pairs whose outcome is known. While there are none, scores are untrained guesses."""
        return self._forecaster.n_labels

    @property
    def n_pending(self) -> int:
        """Pairs whose horizon has not yet passed."""
        return self._forecaster.surveys.n_open

    def learn_one(self, src: Id, dst: Id, time: Time, weight: float = 1.0) -> None:
        """Learn one message. One older than the clock is learned at the clock's time."""
        self.learn_many([src], [dst], [time], [weight])

    @locked
    def learn_many(self, src: Any, dst: Any = None, time: Any = None, weight: Any = None) -> None:
        """Learn messages in time order, with the same result as one at a time.

        In place of the columns it takes one log, or one table, whose rows it sorts by time.
        """
        if dst is None and time is None and weight is None:
            from streamlp.io.frames import in_time_order  # here, since it loads DuckDB

            in_time_order(src, self.bipartite, self._learn)
        else:
            self._learn(src, dst, time, weight)

    def contact_one(self, src: Id, dst: Id, time: Time | None = None) -> float:
        """The probability of a message between the two, either way, within the horizon of `time`.

        It is the same in both orders. A pair with an unknown id gets the share of all unlinked
        pairs that link. `time=None` means just after the newest message.
        """
        return float(self.contact_many([src], [dst], time)[0])

    @locked
    def contact_many(self, src: Any, dst: Any, time: Any = None) -> Array:
        """`contact_one` for sequences or arrays; scalars are repeated."""
        return self._ask(src, dst, time, are_links_certain=False)

    def score_one(self, src: Id, dst: Id, time: Time | None = None) -> float:
        """The probability that the two are linked by then: `contact_one`, or 1 if they are now."""
        return float(self.score_many([src], [dst], time)[0])

    @locked
    def score_many(self, src: Any, dst: Any, time: Any = None) -> Array:
        """`score_one` for sequences or arrays; scalars are repeated."""
        return self._ask(src, dst, time, are_links_certain=True)

    @locked
    def recommend(
        self,
        src: Id,
        k: int = 10,
        time: Time | None = None,
        among: Any = None,
        exclude: Any = None,
    ) -> list[tuple[Id, float]]:
        """The `k` likeliest new contacts of `src` within the horizon, with their probabilities.

        Only the ids in `among` are recommended, if it is given, and none of those in `exclude`.
        """
        check_ids([src])
        _, among, exclude = checked(None, k, among, exclude)
        return new_contacts(self._forecaster, self._moment(time)).one(src, k, among, exclude)

    @locked
    def recommend_many(
        self,
        src: Any = None,
        k: int = 10,
        time: Time | None = None,
        among: Any = None,
        exclude: Any = None,
        exposure: int | None = None,
    ) -> Table:
        """`recommend` for several ids, or for all that have sent: a table of src, rank, dst, score.

        `exclude` may also be a table of src and dst. `exposure` is the most lists that one
        destination may be in.
        """
        src, among, exclude = checked(src, k, among, exclude, exposure)
        recommender = new_contacts(self._forecaster, self._moment(time))
        return recommender.many(src, k, among, exclude, exposure)

    @locked
    def fading(self, src: Id | None = None, k: int = 10, time: Time | None = None) -> Table:
        """Up to `k` ties that were strong and are going quiet: those of `src`, or of everyone.

        The table has src, dst, their `messages`, the time of the `last`, their `chance` of being
        in touch within the horizon, and the `score` that orders them. docs/horizon.md defines it.
        """
        check_count(k, "k")
        node = None if src is None else self._model.inspect().number(src)
        return fading_ties(self._forecaster, node, k, self._moment(time))

    @locked
    def freeze(self) -> None:
        """Stop the classifiers from learning, for good. The graph goes on taking messages."""
        self._forecaster.freeze()

    def forget(self, node: Id, side: Side | None = None) -> bool:
        """Remove an id with its links, its history and its pending pairs. Was it there?"""
        return bool(self.forget_many([node], side))

    @locked
    def forget_many(self, nodes: Iterable[Id], side: Side | None = None) -> int:
        """`forget` several ids in one pass. Returns how many were there."""
        return self._forecaster.forget(nodes, side)

    @locked
    def save(self, path: str | PathLike[str], notes: dict[str, Any] | None = None) -> None:
        """Write the whole state to one file, atomically. `notes` is any JSON to keep with it."""
        saving.save(self._forecaster, self.parameters(), path, notes or {})

    @classmethod
    def load(
        cls, path: str | PathLike[str], allow_pickle: bool = False, features: FeatureChoice = ()
    ) -> Self:
        """Read a snapshot. The other arguments are those of `LinkPredictor.load`."""
        forecaster, own = saving.load(path, allow_pickle, features)
        settings = forecaster.model.parameters() | {"horizon": own["horizon"]}
        del settings["self_links"], settings["alert_budget"]
        model = cls(**settings)
        model.classifier = own["classifier"]
        model._model, model._forecaster = forecaster.model, forecaster
        return model

    def _learn(self, src: Any, dst: Any, time: Any, weight: Any) -> Array:
        weight = 1.0 if weight is None else weight
        src, dst, time, weight = checks.columns(src=src, dst=dst, time=time, weight=weight)
        src, dst = checks.id_list(src), checks.id_list(dst)
        times, weights = checks.time_array(time), checks.weight_array(weight)
        check_ids(src, dst)
        check_order(times)
        start = 0
        for stop in self._forecaster.pauses(times):
            self._model.learn_many(*(column[start:stop] for column in (src, dst, times, weights)))
            start = stop
        return np.empty(0)  # no message is scored

    def _moment(self, time: Time | None) -> float:
        """A query's time in seconds, after closing the waiting timestamp if that is earlier."""
        seconds = self._model.moment(self._model.just_after() if time is None else time)
        if seconds > self.clock:
            self._forecaster.close_timestamp()
        return seconds

    def _ask(self, src: Any, dst: Any, time: Any, are_links_certain: bool) -> Array:
        time = self._model.just_after() if time is None else time
        queries, forecaster = self._model.queries(src, dst, time), self._forecaster
        is_later, chances = queries["time"] > self.clock, np.ones(len(queries))
        for is_asked in (~is_later, is_later):
            if is_asked.any():
                self._moment(queries["time"][is_asked].max())
                if are_links_certain:
                    is_asked &= ~forecaster.are_linked(queries)
                chances[is_asked] = forecaster.chances(queries[is_asked])
        return chances * queries["weight"]
