"""Feature rows against their definitions, which are in `naive`."""

import math
from itertools import product
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings

from tests.features import naive
from tests.graph.naive import NaiveGraph, last
from tests.streams import KINDS, chatter, columns, every_graph, learned, new_model, streams

every_shape = pytest.mark.parametrize("kind", ["directed", "undirected", "bipartite", "self_links"])

# (relative, absolute) errors allowed. Any other feature must be exact in single precision.
TOLERANCES = {
    name: tolerance
    for tolerance, names in {
        # The quick exponential is good to 0.2%, and stops at 60 halvings.
        (2e-3, 1e-15): "sent_fast received_fast out_fast out_timed in_timed",
        # Over many short steps that adds up, to 0.17% a half-life. No stream is over 800 messages.
        (1.7e-3 * 800 / naive.MEDIUM, 0): "sent_medium received_medium courted_medium "
        "sender_medium",
        (1.7e-3 * 800 / naive.SLOW, 0): "sent_slow received_slow courted_slow",
        # Each step of learning the embeddings uses that exponential too.
        (0, 2e-4): "affinity reverse_affinity like_contacts like_sender",
        # Rounding, in sums of single precision.
        (1e-5, 1e-6): "newcomer_share received_novelty daytime sender_novelty sender_strays "
        "sender_repeats sender_replies out_share reply_share common common_share common_rare "
        "common_fresh three_steps copied",
    }.items()
    for name in names.split()
}


def catalogue():
    from streamlp.features.catalogue import FEATURES

    return list(FEATURES)


def rows_of(model, pairs, time):
    """The unscaled features of pairs of ids, by name."""
    queries = model.queries(*columns(pairs), model.moment(time))
    values, names = model.inspect().feature_rows(queries), model.inspect().features
    return [dict(zip(names, row, strict=True)) for row in values.tolist()]


def office(size, seed, people=40):
    """Rows with hubs, replies, copies, group messages that interleave, and late arrivals."""
    random, rows, time = Random(seed), [], 1.7e9

    def someone():
        return f"n{int(random.random() ** 2 * people * (0.5 + len(rows) / size / 2))}"

    while len(rows) < size:
        time += random.choice([0.25, 40, 3000, 50_000])
        batch = []
        for _ in range(random.choice([1, 1, 2, 3])):
            src, dst = someone(), someone()
            if rows and random.random() < 0.3:
                src, dst = random.sample(random.choice(rows[-5:])[:2], 2)
            batch += [(src, dst), *((src, someone()) for _ in range(random.choice([0, 0, 1, 4])))]
        batch += random.choices(batch, k=random.choice([0, 0, 1]))
        random.shuffle(batch)
        rows += [(src, dst, time, random.choice([1.0, 2.5])) for src, dst in batch]
    return rows[:size]


def agrees(name, value, expected):
    relative, absolute = TOLERANCES.get(name, (0, 0))
    return math.isclose(value, np.float32(expected), rel_tol=relative, abs_tol=absolute)


def compare(rows, kind, stops, pairs, seed=0):
    """Stream the rows, and at each stop check the pairs, at the time of the message that is next.

    Messages at that very time may be waiting, and must not show. Returns the expected rows.
    """
    model, start, checked = new_model(kind, seed=seed), 0, []
    for stop in stops:
        model.learn_many(*columns(rows[start:stop]))
        start, time = stop, rows[stop][2] if stop < len(rows) else rows[-1][2] + 7
        past, asked = naive.Past(rows, time, seed, **KINDS[kind]), [*pairs]
        asked += [row[:2] for row in rows[stop : stop + 3]]
        for pair, row in zip(asked, rows_of(model, asked, time), strict=True):
            expected = past.row(*pair)
            wrong = {n: (v, expected[n]) for n, v in row.items() if not agrees(n, v, expected[n])}
            assert not wrong, f"(streamed, defined) for {pair} after {stop} messages: {wrong}"
            checked.append(expected)
    return checked


def ids(*numbers):
    return [*(f"n{number}" for number in numbers), "stranger"]


def test_every_feature_has_a_reference():
    [row] = rows_of(new_model(), [("a", "b")], 0)
    assert sorted(naive.REFERENCES) == sorted(catalogue()) == sorted(row)


@every_shape
@settings(max_examples=20)
@given(rows=streams().filter(bool))
def test_rows_match_their_definitions_on_any_small_stream(kind, rows):
    compare(rows, kind, [len(rows) // 2, len(rows)], list(product(ids(*range(6)), repeat=2)))


@every_shape
@pytest.mark.parametrize("seed", [0, 1])
def test_rows_match_their_definitions_on_a_busy_stream(kind, seed):
    pairs = list(product(ids(0, 1, 9, 30), ids(*range(0, 40, 2))))
    checked = compare(office(800, seed), kind, [60, 300, 800], pairs, seed)
    assert any(row["out_count"] and row["contact_rank"] > naive.CONTACTS for row in checked)
    if kind != "bipartite":  # where a destination never sends, and has no contact in common
        assert [name for name in catalogue() if len({row[name] for row in checked}) < 2] == []


@every_shape
def test_rows_match_their_definitions_after_a_crowd(kind):
    rows = office(400, seed=2, people=12)
    rows[40:360] = [(src, dst, rows[40][2], weight) for src, dst, _, weight in rows[40:360]]
    assert len(naive.Past(rows, math.inf, **KINDS[kind]).crowds) == 1
    compare(rows, kind, [200, 360, 375], list(product(ids(0, 5), ids(*range(12)))))


@pytest.mark.parametrize(
    ("contacts", "shared"), [(20, 0), (20, 3), (60, 20), (200, 50), (500, 250)]
)
def test_common_is_near_the_exact_count(contacts, shared):
    """Two nodes with so many contacts each. The error grows as their signatures fill up."""
    bits = naive.SIGNATURE_BITS
    deviation = math.sqrt(bits) * math.expm1(contacts / bits)  # of the overlap by chance
    bias = bits * math.expm1(shared / bits) - shared  # about shared² / 1024 too many
    rows = [("a", f"n{i}", 0) for i in range(contacts)]
    rows += [("b", f"n{contacts - shared + i}", 0) for i in range(contacts)]
    models = [learned(rows, seed=seed) for seed in range(25)]
    errors = np.array([rows_of(model, [("a", "b")], 1)[0]["common"] for model in models]) - shared
    assert errors.std() <= 1.25 * deviation
    assert abs(errors.mean() - bias) <= deviation / 2


@settings(max_examples=20)
@given(rows=streams().filter(bool))
def test_rows_lose_what_retention_drops(rows):
    model, time = learned(rows, "retention"), rows[-1][2] + 7
    graph = NaiveGraph(model)
    for row in rows:
        graph.learn(*row)

    def age(messages):
        return min(time - last(messages), naive.LONG_AGO)

    for source, destination in product(graph.sent, repeat=2):
        if source != destination:
            [row] = rows_of(model, [(source[1], destination[1])], time)
            expected = {
                "out_count": len(graph.flow(source, destination)),
                "out_age": age(graph.flow(source, destination)),
                "in_age": age(graph.flow(destination, source)),
                "degree": len(graph.neighbours(destination)),
                "sent_age": age(graph.sent[destination]),
                "received_age": age(graph.received[destination]),
            }
            assert {name: row[name] for name in expected} == expected


@every_graph
def test_every_feature_is_finite_and_no_age_is_negative(kind):
    rows = [*chatter(300), ("n1", "late", 0.0, 1e100), ("n1", "n1", 1.0, 1e-100)]
    model = learned(rows, kind)
    model.close_timestamp()
    names = sorted({"stranger", *(name for row in rows for name in row[:2])})
    for time in (model.clock, 8e15):
        for row in rows_of(model, list(product(names, repeat=2)), time):
            assert np.isfinite(list(row.values())).all()
            assert all(value >= 0 for name, value in row.items() if name.endswith("_age"))


def test_a_message_to_oneself_is_a_send_and_a_receive():
    model = learned([("a", "b", 1700000001), ("b", "b", 1700000002)])
    [row] = rows_of(model, [("a", "b")], 1700000060)
    assert (row["sent_age"], row["received_age"], row["out_age"]) == (58, 58, 59)
    assert row["degree"] == 1
