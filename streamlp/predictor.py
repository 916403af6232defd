"""The link predictor."""

import copy
import math
from collections.abc import Iterable, Iterator
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from streamlp import checks
from streamlp.classifiers import NeuralClassifier, make_classifier
from streamlp.compiled import Array
from streamlp.engine import Engine, numbered
from streamlp.estimator import Estimator
from streamlp.features.selection import FeatureChoice, FeatureSet
from streamlp.features.shortlist import all_destinations, shortlist
from streamlp.features.stage import DESCRIBE, DESCRIBE_SENDER, KEEP, NORMALISE
from streamlp.graph.census import count_links
from streamlp.graph.pruning import active_since
from streamlp.graph.records import MESSAGE, Graph
from streamlp.graph.storage import empty_graph
from streamlp.ids import Id, Ids, Side, check_ids, text_of
from streamlp.measures import Measures, Names
from streamlp.messages import Messages
from streamlp.times import Duration, Time, duration, seconds

if TYPE_CHECKING:
    import networkx as nx

    from streamlp.explanation import Explanation

MOST_STEPS = 4096
LEAST_SPAN = 1e-3  # seconds; with a shorter step, a step's number could overflow
_INBOX_SIZE = 8192
_SWEEPS_PER_RETENTION = 4


class Standings(NamedTuple):
    """Every known destination's number, and a logit that ranks it."""

    nodes: Array
    logits: Array


class LinkPredictor(Estimator):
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
        classifier: None for the built-in one, a river binary classifier, or the name of one.
        step: The length of one step of the moving averages. Steps count from time 0.
        window: How many steps the moving averages cover.
        features: What the classifier sees: the name of a feature set, or a list of features.
        retention: Drop links and nodes that have been idle for this long.
    """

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
    ) -> None:
        if not isinstance(seed, int | np.integer):
            raise ValueError(f"seed must be a whole number, not {seed!r}")
        if not isinstance(window, int | np.integer) or not 1 <= window <= MOST_STEPS:
            raise ValueError(f"window must be from 1 to {MOST_STEPS} steps, not {window!r}")
        if (step_length := duration(step, "step")) < LEAST_SPAN:
            raise ValueError(f"step must be at least a millisecond, not {step!r}")
        self._retention = math.inf if retention is None else duration(retention, "retention")
        if self._retention < LEAST_SPAN:
            raise ValueError(f"retention must be at least a millisecond, not {retention!r}")
        self.seed = int(seed)
        self.directed = bool(directed)
        self.bipartite = bool(bipartite)
        self.self_links = bool(self_links)
        self.classifier = classifier
        self.step = step
        self.window = int(window)
        self.features = features if isinstance(features, str) else list(features)
        self.retention = retention

        graph = empty_graph(
            self.seed, directed or bipartite, bipartite, self_links, step_length, window
        )
        feature_set = FeatureSet(self.features)
        chosen = make_classifier(classifier, self.seed, feature_set.features)
        self._engine = Engine(graph, feature_set, chosen)
        self.ids = Ids(bipartite)
        self.clock = -math.inf  # the newest message's time
        self.n_late = 0
        self._next_sweep = math.inf if retention is None else -math.inf
        # Messages from `learn_one` gather here, since a batch gives the same result much faster.
        self._inbox: list[tuple[int, int, float, float]] = []
        self._inbox_size = _INBOX_SIZE if isinstance(chosen, NeuralClassifier) else 1

    @property
    def engine(self) -> Engine:
        """The compiled state, with every message so far handed over."""
        if self._inbox:
            before = self._taken()
            try:
                self._keep(np.array(self._inbox, MESSAGE), KEEP)
            finally:
                del self._inbox[: self._taken() - before]
        return self._engine

    @property
    def graph(self) -> Graph:
        """The graph's arrays, which do not yet hold the messages that wait."""
        return self.engine.graph

    @property
    def n_messages(self) -> int:
        return self._taken() + len(self._inbox)

    @property
    def n_nodes(self) -> int:
        return len(self.ids)

    @property
    def n_links(self) -> int:
        """Linked pairs, whatever the direction."""
        return count_links(self.graph, self.engine.waiting)

    @property
    def frozen(self) -> bool:
        return bool(self._engine.stage.progress["frozen"][0])

    def learn_one(self, src: Id, dst: Id, time: Time, weight: float = 1.0) -> None:
        """Learn one message. One older than the clock is learned at the clock's time."""
        time, weight = seconds(time), checks.weight_of(weight)
        if time >= self._next_sweep:
            return self.learn_many([src], [dst], [time], [weight])
        sender, destination = self.ids.add_one(src, dst)
        if time < self.clock:
            self.n_late += 1
        else:
            self.clock = time
        self._inbox.append((sender, destination, self.clock, weight))
        if len(self._inbox) >= self._inbox_size:
            _ = self.engine

    def learn_many(self, src: Any, dst: Any, time: Any, weight: Any = None) -> None:
        """Learn messages in time order, with the same result as one at a time.

        If it is interrupted, the model has taken the first few, and `n_messages` says how many.
        """
        self._learn(src, dst, time, weight, KEEP)

    def process_many(self, src: Any, dst: Any, time: Any, weight: Any = None) -> Array:
        """`learn_many`, returning the score that each message had before it was learned."""
        return self._learn(src, dst, time, weight, KEEP | DESCRIBE | NORMALISE)

    def close_timestamp(self) -> None:
        """Learn the messages that wait at the newest timestamp, without waiting for a later one."""
        self.engine.close_timestamp()

    def freeze(self) -> None:
        """Later messages go into the graph, but the classifier does not learn from them."""
        self.engine.freeze()

    def score_one(self, src: Id, dst: Id, time: Time) -> float:
        """The probability that it goes to `dst`, given that `src` sends a message at `time`."""
        return float(self.score_many([src], [dst], [time])[0])

    def score_many(self, src: Any, dst: Any, time: Any) -> Array:
        """`score_one` for sequences or arrays; scalars are repeated."""
        return self._ask(src, dst, time, DESCRIBE | NORMALISE)

    def rate_one(self, src: Id, dst: Id, time: Time) -> float:
        """The expected number of messages a day from `src` to `dst`, at `time`."""
        return float(self.rate_many([src], [dst], [time])[0])

    def rate_many(self, src: Any, dst: Any, time: Any) -> Array:
        """`rate_one` for sequences or arrays; scalars are repeated."""
        return self._ask(src, dst, time, DESCRIBE | NORMALISE | DESCRIBE_SENDER)

    def recommend(
        self, src: Id, k: int = 10, time: Time | None = None, new_only: bool = False
    ) -> list[tuple[Id, float]]:
        """The `k` likeliest destinations of a message from `src`, best first, with their scores.

        `time=None` means just after the newest message. `new_only` leaves out existing contacts.
        """
        if not isinstance(k, int | np.integer) or k < 0:
            raise ValueError(f"k must be a whole number, 0 or more, not {k!r}")
        sender, time = self.ids.number(src), self.moment(time)
        nodes = shortlist(self.engine.stage, sender, time, k, new_only)
        scores = self.engine.run(numbered(sender, nodes, time), DESCRIBE | NORMALISE).destinations
        best = np.argsort(-scores, kind="stable")[:k]
        names = map(self.ids.name, nodes[best].tolist())
        return list(zip(names, scores[best].tolist(), strict=True))

    def standings(self, src: Id, time: Time | None = None) -> Standings:
        """Every known destination, `src` too if it is one, with its logit: for exact ranking."""
        sender, time = self.ids.number(src), self.moment(time)
        nodes = all_destinations(self.graph)
        return Standings(
            nodes, self.engine.run(numbered(sender, nodes, time), DESCRIBE).destinations
        )

    def measures(
        self, src: Id, dst: Id, time: Time | None = None, names: Names = "local", **parameters: Any
    ) -> dict[str, float]:
        """Similarity measures of a pair, by name. docs/measures.md has names and parameters."""
        columns = self.measures_many([src], [dst], time, names, **parameters)
        return {name: float(column[0]) for name, column in columns.items()}

    def measures_many(
        self, src: Any, dst: Any, time: Any = None, names: Names = "local", **parameters: Any
    ) -> dict[str, Array]:
        """`measures` for sequences or arrays; scalars are repeated."""
        chosen, engine = Measures(names, parameters), self.engine
        queries = self.queries(src, dst, time)
        values = np.empty((len(chosen.names), len(queries)))
        for part in self.in_turn(queries):
            values[:, part] = chosen.of(engine.graph, queries[part])
        return dict(zip(chosen.names, values, strict=True))

    def explain(self, src: Id, dst: Id, time: Time | None = None) -> "Explanation":
        """The score of a pair, what drove it in plain words, and the contacts in common."""
        from streamlp.explanation import explain

        check_ids((src, dst))
        return explain(self, src, dst, self.moment(time))

    def feature_importance(self) -> dict[str, float]:
        """Each feature's share in the scores of recent links, largest first."""
        from streamlp.explanation import feature_importance

        return feature_importance(self)

    def forget(self, node: Id, side: Side | None = None) -> None:
        """Remove an id with its links, its history and its waiting messages, if it is known."""
        self.forget_many([node], side)

    def forget_many(self, nodes: Iterable[Id], side: Side | None = None) -> None:
        """`forget` several ids for the price of one, which is a pass over the graph."""
        if side not in (("src", "dst") if self.bipartite else ("src", "dst", None)):
            raise ValueError(f'side must be "src" or "dst" in a bipartite graph, not {side!r}')
        numbers = self.ids.numbers(checks.id_list(*checks.columns(nodes=nodes)), side or "src")
        self._prune(~np.isin(np.arange(len(self.ids)), numbers))

    def learn_networkx(self, graph: "nx.Graph", time: str = "time", weight: str = "weight") -> None:
        """A warm start: learn each edge as one message, in the order of its `time` attribute.

        A directed model learns an undirected edge as a message each way.
        """
        from streamlp.exchange import messages_of

        self.learn_many(*messages_of(graph, time, weight, self.directed and not self.bipartite))

    def to_networkx(self) -> "nx.Graph":
        """The graph, with each edge's total `weight`, message `count` and latest `time`."""
        from streamlp.exchange import to_networkx

        return to_networkx(self.graph, self.engine.waiting, self.ids, self.directed)

    def save(self, path: str | PathLike[str], notes: dict[str, Any] | None = None) -> None:
        """Write the whole state to one file, atomically. `notes` is any JSON to keep with it."""
        from streamlp.snapshot import save

        save(self, path, notes or {})

    @classmethod
    def load(cls, path: str | PathLike[str], allow_pickle: bool = False) -> Self:
        """Read a snapshot. One with a river classifier can run code, so needs `allow_pickle`."""
        from streamlp.snapshot import load

        return load(cls, path, allow_pickle)

    def moment(self, time: Time | None) -> float:
        """A query's time in seconds, after closing the waiting timestamp if that is earlier."""
        time = self._just_after() if time is None else seconds(time)
        self._refuse_the_past(time)
        if time > self.clock:
            self.close_timestamp()
        return time

    def queries(self, src: Any, dst: Any, time: Any) -> Array:
        """Checked columns as numbered messages, in which an unknown id is NONE."""
        if not isinstance(time, Iterable):
            time = np.array(self._just_after() if time is None else seconds(time))
            (src, dst), times = checks.columns(src=src, dst=dst), time
        else:
            src, dst, time = checks.columns(src=src, dst=dst, time=time)
            times = checks.time_array(time)
        self._refuse_the_past(times.min(initial=math.inf))
        senders = self.ids.numbers(checks.id_list(src), "src")
        return numbered(senders, self.ids.numbers(checks.id_list(dst), "dst"), times)

    def in_turn(self, queries: Array) -> Iterator[Array | slice]:
        """Picks the queries at the clock's time, then closes that time and picks any others."""
        is_later = queries["time"] > self.clock
        if not is_later.all():
            yield ~is_later
        if is_later.any():
            self.close_timestamp()
            yield slice(None) if is_later.all() else is_later

    def _just_after(self) -> float:
        return math.nextafter(self.clock, math.inf) if self.clock > -math.inf else 0.0

    def _refuse_the_past(self, time: float) -> None:
        if time < self.clock:
            raise ValueError(f"time {time} is before the model's clock, which is at {self.clock}")

    def _learn(self, src: Any, dst: Any, time: Any, weight: Any, job: int) -> Array:
        weighted = {} if weight is None else {"weight": weight}
        src, dst, time, *weights = checks.columns(src=src, dst=dst, time=time, **weighted)
        src, dst, given = checks.id_list(src), checks.id_list(dst), checks.time_array(time)
        weight = checks.weight_array(*weights) if weights else np.ones(len(given))
        times = np.maximum(np.maximum.accumulate(given), self.clock)
        if len(times) and times[-1] >= self._next_sweep:
            check_ids(src, dst)  # now, since a sweep cannot be undone
        _ = self.engine
        scores, start = [np.empty(0)], 0
        while start < len(times):
            if times[start] >= self._next_sweep:
                self._sweep(float(times[start]))
            part = slice(start, max(start + 1, int(times.searchsorted(self._next_sweep))))
            batch = Messages(src[part], dst[part], times[part], weight[part])
            scores.append(self._take(batch, given[part] < times[part], job))
            start = part.stop
        return np.concatenate(scores)

    def _take(self, batch: Messages, is_late: Array, job: int) -> Array:
        """Keep a batch. However that ends, the ids and the clock match what the engine took."""
        before, known = self._taken(), len(self.ids)
        try:
            ends = self.ids.add_many(batch.src, batch.dst)
            return self._keep(numbered(ends[:, 0], ends[:, 1], batch.time, batch.weight), job)
        finally:
            taken = self._taken() - before
            if taken < batch.size:
                self.ids.truncate(max(known, ends[:taken].max() + 1) if taken else known)
            if taken:
                self.n_late += int(np.count_nonzero(is_late[:taken]))
                self.clock = float(batch.time[taken - 1])

    def _taken(self) -> int:
        stage = self._engine.stage
        return int(stage.graph.totals["messages"][0] + stage.progress["waiting"][0])

    def _keep(self, messages: Array, job: int) -> Array:
        self._engine.make_room(len(self.ids), 0)
        scores = self._engine.run(messages, job).destinations
        if len(scores) and not self.self_links:
            scores[messages["src"] == messages["dst"]] = 0
        return scores

    def _ask(self, src: Any, dst: Any, time: Any, job: int) -> Array:
        src, dst, time = checks.columns(src=src, dst=dst, time=time)
        src, dst, times = checks.id_list(src), checks.id_list(dst), checks.time_array(time)
        self._refuse_the_past(times.min(initial=math.inf))
        queries = numbered(self.ids.numbers(src, "src"), self.ids.numbers(dst, "dst"), times)
        scores = self.engine.answer(queries, job)
        if not self.self_links and not self.bipartite:
            for i in np.flatnonzero(queries["src"] == queries["dst"]):
                scores[i] *= text_of(src[i]) != text_of(dst[i])  # two unknown ids may differ
        return scores

    def _sweep(self, time: float) -> None:
        """Drop what is idle. Sweeps fall at fixed times, so batch sizes cannot move them."""
        period = self._retention / _SWEEPS_PER_RETENTION
        self.close_timestamp()
        self._prune(*active_since(self.graph, len(self.ids), time - self._retention))
        self._next_sweep = max((time // period + 1) * period, math.nextafter(time, math.inf))

    def _prune(self, nodes: Array, pairs: Array | None = None) -> None:
        if nodes.all() and (pairs is None or pairs.all()):
            return
        engine = copy.copy(self.engine)
        engine.prune(nodes, pairs)
        # Both at once, so that an interruption leaves them in step.
        self._engine.stage, self.ids = engine.stage, self.ids.keeping(nodes)
