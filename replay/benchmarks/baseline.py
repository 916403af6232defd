"""The peer for learning speed: the link predictor one would assemble from networkx and river.

For each message it takes eight features of the real pair and of one random pair, predicts both,
learns both and updates the graph.
"""

import math
import random
from collections.abc import Hashable, Iterable

import networkx as nx
from river import linear_model, preprocessing

_INDICES = {
    "jc": nx.jaccard_coefficient,
    "aa": nx.adamic_adar_index,
    "ra": nx.resource_allocation_index,
    "pa": nx.preferential_attachment,
}
_NO_TOPOLOGY = dict.fromkeys(("cn", *_INDICES, "weight"), 0.0)


class Baseline:
    def __init__(self) -> None:
        self.model = preprocessing.StandardScaler() | linear_model.LogisticRegression()
        self.graph, self.random = nx.Graph(), random.Random(0)
        self.nodes: list[Hashable] = []
        self.sent: dict[Hashable, float] = {}
        self.received: dict[Hashable, float] = {}

    def learn(self, messages: Iterable[tuple[Hashable, Hashable, float]]) -> None:
        for src, dst, time in messages:
            if self.nodes:
                rows = [
                    self.features(src, to, time) for to in (dst, self.random.choice(self.nodes))
                ]
                for row in rows:
                    self.model.predict_proba_one(row)
                self.model.learn_one(rows[0], True)
                self.model.learn_one(rows[1], False)
            self.nodes += [node for node in dict.fromkeys((src, dst)) if node not in self.graph]
            self.graph.add_edge(src, dst, weight=self.weight(src, dst) + 1)
            self.sent[src] = self.received[dst] = time

    def weight(self, a: Hashable, b: Hashable) -> float:
        return self.graph.get_edge_data(a, b, {"weight": 0})["weight"]

    def features(self, src: Hashable, dst: Hashable, time: float) -> dict[str, float]:
        row = {
            name: 0.0 if last is None else math.sqrt(24 / ((time - last) / 3600 + 1))
            for name, last in (("rs", self.sent.get(src)), ("rr", self.received.get(dst)))
        }
        if src == dst or src not in self.graph or dst not in self.graph:
            return row | _NO_TOPOLOGY
        row["cn"] = len(nx.common_neighbors(self.graph, src, dst))
        row["weight"] = self.weight(src, dst)
        for name, index in _INDICES.items():
            row[name] = next(index(self.graph, [(src, dst)]))[2]
        return row
