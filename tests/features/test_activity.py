"""Feature rows against their definitions."""

import numpy as np
from hypothesis import given, settings

from streamlp.engine import numbered
from streamlp.graph.update import LONG_AGO
from tests.graph.naive import NaiveGraph, last
from tests.streams import chatter, every_graph, learned, streams


def rows_of(model, senders, nodes, time):
    values = model.engine.describe(numbered(senders, nodes, model.moment(time)))
    return [dict(zip(model.engine.features.features, row, strict=True)) for row in values.tolist()]


def defined(naive, sender, node, time):
    def age(messages):
        return min(time - last(messages), LONG_AGO)

    return {
        "out_count": len(naive.flow(sender, node)),
        "out_age": age(naive.flow(sender, node)),
        "in_age": age(naive.flow(node, sender)),
        "degree": len(naive.neighbours(node)),
        "sent_age": age(naive.sent[node]),
        "received_age": age(naive.received[node]),
    }


@every_graph
@settings(max_examples=20)
@given(rows=streams().filter(bool))
def test_rows_hold_what_their_names_say(kind, rows):
    model, time = learned(rows, kind), rows[-1][2] + 7
    naive = NaiveGraph(model)
    for row in rows:
        naive.learn(*row)
    nodes = list(naive.sent)
    for a, sender in enumerate(nodes):
        for node, row in zip(nodes, rows_of(model, a, range(len(nodes)), time), strict=True):
            if node != sender:
                expected = defined(naive, sender, node, time)
                assert {name: row[name] for name in expected} == expected


@every_graph
def test_every_feature_is_finite_and_no_age_is_negative(kind):
    rows = chatter(300)
    model = learned([*rows, ("n1", "late", 0.0, 1e100), ("n1", "n1", 1.0, 1e-100)], kind)
    model.close_timestamp()
    numbers = np.arange(-1, model.n_nodes)
    senders, nodes = np.repeat(numbers, len(numbers)), np.tile(numbers, len(numbers))
    for time in (model.clock, 8e15):
        for row in rows_of(model, senders, nodes, time):
            assert np.isfinite(list(row.values())).all()
            assert all(value >= 0 for name, value in row.items() if name.endswith("_age"))


def test_a_message_to_oneself_is_a_send_and_a_receive():
    model = learned([("a", "b", 1700000001), ("b", "b", 1700000002)])
    [row] = rows_of(model, 0, [1], 1700000060)
    assert (row["sent_age"], row["received_age"], row["out_age"]) == (58, 58, 59)
    assert row["degree"] == 1
