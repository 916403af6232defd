import math

import networkx as nx
import numpy as np
import pytest

from streamlp import LinkPredictor
from streamlp.horizon.circles import CIRCLE_FEATURES
from streamlp.horizon.rows import Describer
from streamlp.simulation import simulate

HORIZON = 86400.0


def naive(messages, time):
    """A function from a pair to its features, for a graph too small to meet any bound."""
    graph, wrote = nx.Graph(), set(zip(messages.src, messages.dst, strict=True))
    for src, dst, sent, _ in zip(*messages, strict=True):
        count = graph.get_edge_data(src, dst, {"count": 0})["count"] + 1
        graph.add_edge(src, dst, count=count, idle=(time - sent) / HORIZON)
    degree, traffic = graph.degree, graph.degree(weight="count")

    def newness(node, contact):
        return 2 / math.sqrt(4 + list(graph[node])[::-1].index(contact))

    def busy(node, prefix):
        idles = np.sort([link["idle"] for link in graph[node].values()])[:16]
        half_lives = {"busy_now": 1 / 8, "busy": 1 / 2, "busy_lately": 2}
        return {prefix + name: sum(0.5 ** (idles / life)) for name, life in half_lives.items()}

    def features(a, b):
        row = dict.fromkeys(CIRCLE_FEATURES, 0.0) | busy(b, "") | busy(a, "asker_")
        for node in nx.common_neighbors(graph, a, b):
            near, far = graph[a][node], graph[b][node]
            fresh = 0.5 ** ((near["idle"] + far["idle"]) / 4)
            worth = fresh / math.sqrt(degree[node])
            strength = math.log1p(near["count"]) * math.log1p(far["count"])
            row["shared"] += 1
            row["shared_share"] += 1 / len({*graph[a], *graph[b]})
            row["shared_rare"] += 1 / degree[node]
            row["shared_fresh"] += fresh**2 / degree[node]
            row["shared_devoted"] += fresh * math.sqrt(near["count"] * far["count"]) / traffic[node]
            row["shared_strong"] += 2 * worth * strength / math.sqrt(degree[a] * degree[b])
            row["shared_senders"] += worth * ({(node, a), (node, b)} <= wrote)
            row["shared_recipients"] += worth * ({(a, node), (b, node)} <= wrote)
            apart = abs(near["idle"] - far["idle"])
            row["shared_moment"] += 1 / (1 + 200 * apart) / (1 + near["idle"])
        for peer in set(graph[b]) - {a}:
            shared, link = set(graph[a]) & set(graph[peer]), graph[b][peer]
            likeness = len(shared) / math.sqrt(degree[a] * degree[peer])
            worth = newness(b, peer) / math.sqrt(degree[peer])
            for node in shared:
                row["new_walks"] += (
                    worth * newness(a, node) * newness(node, peer) / degree[node] ** 0.5
                )
            row["best_peer"] = max(row["best_peer"], likeness)
            row["peers"] += likeness**3
            row["close_peers"] += likeness**3 * math.log1p(link["count"]) / (1 + link["idle"] / 2)
            row["new_peers"] += 4 * likeness**2 * worth
        return row

    return features


def test_rows_equal_the_naive_ones():
    messages, model = simulate(500, 40), LinkPredictor()
    model.learn_many(*messages)
    time = model.moment(messages.time[-1] + 3600)
    ids, view, expected = np.unique(messages.src), model.inspect(), naive(messages, time)
    pairs = [np.random.default_rng(seed).choice(ids, 2, replace=False) for seed in range(150)]
    describer = Describer(view, HORIZON)
    rows = describer.rows(view, model.queries(*np.transpose(pairs), time))
    assert rows[:, -len(CIRCLE_FEATURES) :].any(axis=0).all()
    for pair, values in zip(pairs, rows.tolist(), strict=True):
        row = dict(zip(describer.features, values, strict=True))
        assert {name: row[name] for name in CIRCLE_FEATURES} == pytest.approx(
            expected(*pair), rel=0.01, abs=1e-6
        )
        assert row["asker_sent_count"] == np.count_nonzero(messages.src == pair[0])


def test_hubs_fit_the_scratch_space():
    """A hub of 300 contacts, of which the newest 64 each have 64 contacts of their own."""
    src = [0] * 300 + [contact for contact in range(237, 301) for _ in range(64)]
    model = LinkPredictor()
    model.freeze()
    model.learn_many(src, range(1, len(src) + 1), 0)
    time, view = model.moment(None), model.inspect()
    describer = Describer(view, HORIZON)
    rows = describer.rows(view, model.queries([0, 1], [len(src), 0], time))
    assert rows[0, list(describer.features).index("shared")] == 1
    assert not describer._marks.of_node.view(np.uint8).any()
