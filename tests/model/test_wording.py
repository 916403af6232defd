"""Every reason is true of the log, leans as its sign does, and is said once."""

from random import Random

from tests.features.test_activity import office
from tests.graph.naive import NaiveGraph
from tests.model.naive_reader import DAY, SENTENCES, Reader
from tests.streams import columns, new_model

SETTINGS = {
    "directed": {},
    "undirected": {"directed": False},
    "bipartite": {"bipartite": True},
    "self_links": {"self_links": True},
    "retention": {"retention": 8 * DAY},
    "few_features": {"features": ["degree", "in_age"]},
}


def read_all(kind, grain, seed):
    """Checks some explanations of one stream, and returns the kinds of sentence that they had."""
    random, model, seen = Random(seed), new_model(**SETTINGS[kind]), set()
    rows = [(a, b, time // grain * grain, w) for a, b, time, w in office(900, seed, people=90)]
    graph, start = NaiveGraph(model), 0
    for stop in (3, 150, 899):
        model.learn_many(*columns(rows[start:stop]))
        # Now and then a timestamp is still waiting, and must not show.
        now = model.clock + random.choice([1 if model.retention else 0, 1, 5000, 40 * DAY])
        before = [row for row in rows[:stop] if row[2] < now]
        for row in before[graph.ticks :]:
            graph.learn(*row)
        for _ in range(stop // 15 + 10):
            src, dst = random.choice(rows[: stop + 5])[:2]
            anyone = f"n{random.randrange(95)}"
            src, dst = random.choice([(src, dst), (dst, src), (src, anyone), (anyone, dst)])
            typed = {random.choice(rows[:stop])[1] for _ in range(random.choice([0, 0, 0, 1, 2]))}
            if typed and (at := random.randrange(stop)) % 2:  # as in a real group message
                src, dst, time, _ = rows[at]
                typed = {row[1] for row in rows[:stop] if (row[0], row[2]) == (src, time)}
            typed = sorted(typed - {src, dst})[:3] if kind == "directed" else []
            reader = Reader(graph, before, src, dst, now, typed)
            check(reader, model.explain(src, dst, now, typed), model)
            seen |= reader.seen
        start = stop
    return seen


def check(reader, explanation, model):
    subjects = []
    for reason in explanation.reasons:
        subject, leaning = reader.read(reason.text)
        assert reason.effect * leaning >= 0, explanation
        if "no contact" in reason.text or "never" in reason.text:
            assert ("on record" in reason.text) == bool(model.retention)
        is_both = isinstance(subject, tuple) and len(subject) == 3
        subjects += [(subject[0], part) for part in subject[1:]] if is_both else [subject]
    assert subjects and len(set(subjects)) == len(subjects), explanation
    if reader.src != reader.dst:
        is_linked = bool(reader.graph.between(reader.src, reader.dst))
        ends = {(reader.src, reader.dst), (reader.dst, reader.src)}
        assert ("no contact" not in subjects) == is_linked == bool(ends & set(subjects))


def test_reasons_are_true_lean_as_their_signs_do_and_are_said_once():
    cases = [(kind, 0.25) for kind in SETTINGS] + [("directed", DAY), ("undirected", 3 * DAY)]
    seen = set().union(*(read_all(*case, seed) for seed, case in enumerate(cases)))
    assert len(seen) >= len(SENTENCES) - 3  # a few are rare, and rest on rounding
