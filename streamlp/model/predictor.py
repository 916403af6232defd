"""The link predictor: its settings, and what it can be asked. `learner` takes its messages."""

from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from streamlp.classifiers import make_classifier
from streamlp.compiled import Array
from streamlp.features.selection import FeatureChoice, FeatureSet, listed
from streamlp.features.shortlist import all_destinations
from streamlp.graph.storage import empty_graph
from streamlp.measures import Measures, Names
from streamlp.model import saving
from streamlp.model.alongside import Alongside, each_against_the_others, typed_ids
from streamlp.model.asking import Asking
from streamlp.model.engine import Engine, numbered
from streamlp.model.explanation import Explanation, explain, feature_importance
from streamlp.model.ids import Id, Ids, check_ids, text_of
from streamlp.model.learner import LEAST_SPAN
from streamlp.model.lists import Recommender, checked
from streamlp.model.lists.next_message import recommender
from streamlp.model.loop import DESCRIBE, DESCRIBE_SENDER, NORMALISE
from streamlp.model.watching import Watching
from streamlp.model.wording.voice import Voice
from streamlp.stream import checks
from streamlp.stream.times import Duration, Time, duration, seconds
from streamlp.utils.estimator import Estimator
from streamlp.utils.locking import locked
from streamlp.utils.table import Table

if TYPE_CHECKING:
    import networkx as nx

MOST_STEPS = 4096
_SCORE = DESCRIBE | NORMALISE
_RATE = _SCORE | DESCRIBE_SENDER


class Standings(NamedTuple):
    """Every known destination's number, and a logit that ranks it."""

    nodes: Array
    logits: Array


class LinkPredictor(Asking, Watching, Estimator):
    """Learns from a stream of messages whom each sender will write to next.

    >>> model = LinkPredictor()
    >>> model.learn_many(["ana", "bo", "ana"], ["bo", "cy", "bo"], [10, 20, 30])
    >>> [who for who, probability in model.recommend("ana", k=2)]
    ['bo', 'cy']

    Args:
        seed: The same seed and messages give the same numbers.
        directed: If False, each message counts in both directions.
        bipartite: Senders and destinations are separate sets of ids, such as users and pages.
        self_links: Whether a message to oneself is something to predict.
        classifier: None for the built-in one, a river classifier or its name, or a `Classifier`.
        step: The length of one step of the moving averages. Steps count from time 0.
        window: How many steps the moving averages cover.
        features: What the classifier sees: the name of a feature set, or a list of features.
            One may be a function `(src, dst, time) -> numbers`, which is called on arrays.
        retention: Drop links and nodes that have been idle for this long.
        alert_budget: The share of messages that `watch_many` aims to flag.
    """

    _counted = ("message", "node")

    def __init__(
        self,
        seed: int = 0,
        directed: bool = True,
        bipartite: bool = False,
        self_links: bool = False,
        classifier: Any = None,
        step: Duration = "1d",
        window: int = 30,
        features: FeatureChoice = "default",
        retention: Duration | None = None,
        alert_budget: float = 0.01,
    ) -> None:
        if not isinstance(seed, int | np.integer):
            raise ValueError(f"seed must be a whole number, not {seed!r}")
        if not isinstance(window, int | np.integer) or not 1 <= window <= MOST_STEPS:
            raise ValueError(f"window must be from 1 to {MOST_STEPS} steps, not {window!r}")
        if (step_length := duration(step, "step")) < LEAST_SPAN:
            raise ValueError(f"step must be at least a millisecond, not {step!r}")
        self.seed = int(seed)
        self.directed = bool(directed)
        self.bipartite = bool(bipartite)
        self.self_links = bool(self_links)
        self.classifier = classifier
        self.step = step
        self.window = int(window)
        self.features = features if isinstance(features, str) else listed(features)

        one_way = directed or bipartite
        graph = empty_graph(self.seed, one_way, bipartite, self_links, step_length, window)
        feature_set = FeatureSet(self.features)
        chosen = make_classifier(classifier, self.seed, feature_set.features)
        engine = Engine(graph, feature_set, chosen)
        super().__init__(engine, Ids(self.bipartite), retention, alert_budget)

    def score_one(self, src: Id, dst: Id, time: Time | None = None, alongside: Any = None) -> float:
        """The probability that it goes to `dst`, given that `src` sends a message at `time`.

        `alongside` lists recipients that it has already. The score is then that of a further one.
        """
        if alongside is not None:
            return self.score_many(
                [src], [dst], None if time is None else seconds(time), alongside
            ).item()
        return self._ask_one(src, dst, time, _SCORE)

    def score_many(self, src: Any, dst: Any, time: Any = None, alongside: Any = None) -> Array:
        """`score_one` for sequences or arrays; scalars are repeated, and so is all `alongside`."""
        if typed := typed_ids(alongside):
            return self._ask_alongside(src, dst, time, typed)
        return self._ask(src, dst, time, _SCORE)

    @locked
    def check_recipients(self, src: Id, recipients: Any, time: Time | None = None) -> Table:
        """Each recipient's score alongside the others, least likely first, as a table: dst, score.

        A copy to the sender is left out.
        """
        sender, typed = self.ids.number(src), typed_ids(recipients, "recipients")
        typed = [id for id in typed if self.bipartite or text_of(id) != text_of(src)]
        time = self.moment(time)
        return each_against_the_others(self._caught_up(), self.ids, sender, typed, time)

    def rate_one(self, src: Id, dst: Id, time: Time | None = None) -> float:
        """The expected number of messages a day from `src` to `dst`, at `time`."""
        return self._ask_one(src, dst, time, _RATE)

    def rate_many(self, src: Any, dst: Any, time: Any = None) -> Array:
        """`rate_one` for sequences or arrays; scalars are repeated."""
        return self._ask(src, dst, time, _RATE)

    @locked
    def recommend(
        self,
        src: Id,
        k: int = 10,
        time: Time | None = None,
        new_only: bool = False,
        among: Any = None,
        exclude: Any = None,
        alongside: Any = None,
    ) -> list[tuple[Id, float]]:
        """The `k` likeliest destinations of a message from `src`, best first, with their scores.

        `time=None` means just after the newest message. `new_only` leaves out existing contacts.
        Only known ids are recommended: those `among` the ids given, but for the ids to `exclude`.
        With the recipients that it has already as `alongside`, they are the likeliest further ones.
        """
        check_ids([src])
        _, among, exclude = checked(None, k, among, exclude)
        return self._recommender(time, new_only, alongside).one(src, k, among, exclude)

    @locked
    def recommend_many(
        self,
        src: Any = None,
        k: int = 10,
        time: Time | None = None,
        new_only: bool = False,
        among: Any = None,
        exclude: Any = None,
        exposure: int | None = None,
        alongside: Any = None,
    ) -> Table:
        """`recommend` for these senders, or for all, as a table: src, rank, dst, score.

        `exclude` may also be a table of src and dst. `exposure` is the most lists that one
        destination may be in: it stays in those where its score is highest.
        """
        src, among, exclude = checked(src, k, among, exclude, exposure)
        return self._recommender(time, new_only, alongside).many(src, k, among, exclude, exposure)

    @locked
    def features_many(self, src: Any, dst: Any, time: Any = None) -> Table:
        """What the classifier sees of each pair, unscaled: src, dst, and a column per feature."""
        src, dst, *times = checks.columns(
            src=src, dst=dst, **({} if checks.is_scalar(time) else {"time": time})
        )
        queries, engine = self.queries(src, dst, times[0] if times else time), self._caught_up()
        values = np.empty((len(engine.features.features), len(queries)), np.float32)
        for rows, asked in self._in_turns(queries):
            values[:, rows] = engine.describe(asked).T
        features = dict(zip(engine.features.features, values, strict=True))
        return Table({"src": checks.id_list(src), "dst": checks.id_list(dst), **features})

    @locked
    def standings(self, src: Id, time: Time | None = None) -> Standings:
        """Every known destination, `src` too if it is one, with its logit: for exact ranking."""
        sender, time = self.ids.number(src), self.moment(time)
        nodes = all_destinations(self._caught_up().graph)
        return Standings(nodes, self._caught_up().answer(numbered(sender, nodes, time), DESCRIBE))

    def measures(
        self, src: Id, dst: Id, time: Time | None = None, names: Names = "local", **parameters: Any
    ) -> dict[str, float]:
        """Similarity measures of a pair, by name. docs/measures.md has names and parameters."""
        columns = self.measures_many([src], [dst], time, names, **parameters)
        return {name: float(column[0]) for name, column in columns.items()}

    @locked
    def measures_many(
        self, src: Any, dst: Any, time: Any = None, names: Names = "local", **parameters: Any
    ) -> dict[str, Array]:
        """`measures` for sequences or arrays; scalars are repeated."""
        chosen, engine = Measures(names, parameters), self._caught_up()
        queries = self.queries(src, dst, self.just_after() if time is None else time)
        values = np.empty((len(chosen.names), len(queries)))
        for part in self._before_and_after_closing(queries):
            values[:, part] = chosen.of(engine.graph, queries[part])
        return dict(zip(chosen.names, values, strict=True))

    @locked
    def explain(
        self, src: Id, dst: Id, time: Time | None = None, alongside: Any = None
    ) -> Explanation:
        """The score of a pair, what drove it in plain words, and the contacts in common."""
        check_ids((src, dst))
        typed, time = typed_ids(alongside), self.moment(time)
        voice = Voice(self.ids, self.bipartite, self._clock.timestamps, self.retention is not None)
        why = explain(self._caught_up(), voice, src, dst, time, self.score_one(src, dst, time))
        if not typed:
            return why
        score = self.score_one(src, dst, time, typed)
        return Alongside(self._engine, self.ids, typed).explained(why, voice, src, dst, time, score)

    @locked
    def feature_importance(self) -> dict[str, float]:
        """Each feature's share in the scores of recent links, largest first."""
        return feature_importance(self._caught_up(), self.clock)

    def learn_networkx(self, graph: "nx.Graph", time: str = "time", weight: str = "weight") -> None:
        """A warm start: learn each edge as one message, in the order of its `time` attribute.

        A directed model learns an undirected edge as a message each way.
        """
        from streamlp.model.networkx_graphs import messages_of

        self.learn_many(*messages_of(graph, time, weight, self.directed and not self.bipartite))

    @locked
    def to_networkx(self) -> "nx.Graph":
        """The graph, with each edge's total `weight`, message `count` and latest `time`."""
        from streamlp.model.networkx_graphs import to_networkx

        engine = self._caught_up()
        return to_networkx(engine.graph, engine.waiting, self.ids, self.directed)

    @locked
    def save(self, path: str | PathLike[str], notes: dict[str, Any] | None = None) -> None:
        """Write the whole state to one file, atomically. `notes` is any JSON to keep with it."""
        saving.save(self, self.parameters(), path, notes or {})

    @classmethod
    def load(
        cls, path: str | PathLike[str], allow_pickle: bool = False, features: FeatureChoice = ()
    ) -> Self:
        """Read a snapshot. One with a classifier of your own can run code: see `allow_pickle`.

        If it has functions among its features, give them again in `features`.
        """
        return saving.load(cls, path, allow_pickle, features)

    def _recommender(self, time: Time | None, new_only: bool, alongside: Any) -> Recommender:
        typed, time = typed_ids(alongside), self.moment(time)
        return recommender(self._caught_up(), self.ids, time, new_only, typed)
