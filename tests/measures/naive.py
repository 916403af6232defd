"""Every measure, straight from its definition, on a plain list of messages."""

import math
from collections import Counter

import networkx as nx
import numpy as np


class Naive:
    """`messages` are (src, dst, time, weight). Recencies come from `history`, if it is given."""

    def __init__(self, messages, time, directed=True, step=86400, window=30, history=None):
        self.time = time
        self.history = self._both_ways(messages if history is None else history, directed)
        links = [message for message in messages if message[0] != message[1]]
        self.counts = Counter(message[:2] for message in self._both_ways(links, directed))
        self.graph = nx.Graph()
        for src, dst, _, weight in links:
            before = self.graph.get_edge_data(src, dst, {"weight": 0})["weight"]
            self.graph.add_edge(src, dst, weight=before + weight)
        now = math.floor(time / step)
        self.snapshots = [
            nx.Graph([link[:2] for link in links if math.floor(link[2] / step) == number])
            for number in range(now - window + 1, now + 1)
        ]

    @staticmethod
    def _both_ways(messages, directed):
        return list(messages) + ([] if directed else [(b, a, *rest) for a, b, *rest in messages])

    def local(self, x, y, alpha=1.0, recency_unit=3600, recency_constant=24):
        def near(node):
            return set(self.graph[node]) if node in self.graph else set()

        def recency(node, end):
            times = [message[2] for message in self.history if message[end] == node]
            idle = (self.time - max(times, default=-math.inf)) / recency_unit
            return math.sqrt(recency_constant / (idle + 1))

        def w(a, b):
            return self.graph[a][b]["weight"] ** alpha

        common = near(x) & near(y) if x != y else set()
        r = recency(x, 0) + recency(y, 1)
        k = {z: len(near(z)) for z in common}
        m = {z: (w(x, z) + w(z, y)) / 2 for z in common}
        s = {z: sum(w(z, other) for other in near(z)) for z in common}
        return {
            "degree_sender": len(near(x)),
            "degree_receiver": len(near(y)),
            "mean_degree_sender": mean_degree(self.snapshots, x),
            "mean_degree_receiver": mean_degree(self.snapshots, y),
            "recency_sender": recency(x, 0),
            "recency_receiver": recency(y, 1),
            "cn": len(common),
            "jc": len(common) / len(near(x) | near(y)) if common else 0,
            "pa": len(near(x)) * len(near(y)),
            "aa": sum(1 / math.log(k[z]) for z in common),
            "ra": sum(1 / k[z] for z in common),
            "tcn": sum(1 + r for z in common),
            "taa": sum((1 + r) / math.log(k[z]) for z in common),
            "tra": sum((1 + r) / k[z] for z in common),
            "wcn": sum(m[z] for z in common),
            "waa": sum(m[z] / math.log(1 + s[z]) for z in common),
            "wra": sum(m[z] / s[z] for z in common),
            "wtcn": sum(m[z] + r for z in common),
            "wtaa": sum((m[z] + r) / math.log(1 + s[z]) for z in common),
            "wtra": sum((m[z] + r) / s[z] for z in common),
            "cngf": guided_paths([self.graph], x, y, 1, 2),
            "cngf_t": guided_paths(self.snapshots, x, y, 1, 2),
        }

    def wide(self, x, y, beta=0.005, max_length=5, restart=0.15, gamma=None):
        """The global measures."""
        if x == y or x not in self.graph or y not in self.graph:
            return dict.fromkeys(["katz", "katz_gf", "katz_gf_t", "rwr", "neumann"], 0)
        nodes = list(self.graph)
        i, j, one = nodes.index(x), nodes.index(y), np.eye(len(nodes))
        a = nx.to_numpy_array(self.graph, weight=None)
        walks = sum(np.linalg.matrix_power(beta * a, n) for n in range(1, max_length + 1))
        visits = restart * np.linalg.inv(one - (1 - restart) * a / a.sum(axis=1, keepdims=True))
        counts = np.array([[self.counts[src, dst] for dst in nodes] for src in nodes], float)
        grams = counts.T @ counts, counts @ counts.T
        gamma = 0.5 / np.linalg.eigvalsh(grams[0])[-1] if gamma is None else gamma
        return {
            "katz": walks[i, j],
            "katz_gf": guided_paths([self.graph], x, y, beta, max_length),
            "katz_gf_t": guided_paths(self.snapshots, x, y, beta, max_length),
            "rwr": visits[i, j] + visits[j, i],
            "neumann": sum(gram @ np.linalg.inv(one - gamma * gram) for gram in grams)[i, j],
        }


def mean_degree(snapshots, node):
    return sum(graph.degree[node] for graph in snapshots if node in graph) / len(snapshots)


def guided_paths(snapshots, x, y, beta, max_length):
    union = nx.compose_all(snapshots)
    if x == y or x not in union or y not in union:
        return 0
    paths = list(nx.all_simple_paths(union, x, y, max_length))
    inside = {node for path in paths for node in path}
    subgraphs = [graph.subgraph(inside) for graph in snapshots]
    guidance = {
        z: mean_degree(subgraphs, z) / math.log(max(mean_degree(snapshots, z), 2)) for z in inside
    }
    return sum(beta ** (len(path) - 1) * guidance[z] for path in paths for z in path[1:-1])
