"""Small streams, and every kind of model, for the predictor's tests."""

import copy

import numpy as np
import pytest
from hypothesis import strategies as st

from streamlp import LinkPredictor


def logistic_regression():
    from river import linear_model

    return linear_model.LogisticRegression()


KINDS = {
    "directed": {},
    "undirected": {"directed": False},
    "bipartite": {"bipartite": True},
    "self_links": {"self_links": True},
    "retention": {"retention": 40, "step": 10, "window": 3},
    "plug_in": {},
    "measures": {"features": "default, aa"},
}
every_graph = pytest.mark.parametrize("kind", list(KINDS)[:5])  # the others differ in classifying
every_kind = pytest.mark.parametrize("kind", KINDS)


def new_model(kind="directed", **settings):
    classifier = logistic_regression() if kind == "plug_in" else None
    return LinkPredictor(**{"classifier": classifier} | KINDS[kind] | settings)


def chatter(size=200, nodes=12, seed=0):
    """(src, dst, time, weight) rows with habits, ties, self-messages and a drifting cast."""
    random = np.random.default_rng(seed)
    src = random.integers(0, nodes, size) + np.arange(size) * nodes // (2 * size)
    dst = src + random.choice([0, 1, 2, -1, nodes // 2], size, p=[0.05, 0.5, 0.2, 0.15, 0.1])
    dst = np.where(random.random(size) < 0.15, random.integers(0, nodes, size), dst)
    time = np.cumsum(random.choice([0.0, 1.0, 3.0], size))
    weight = random.choice([1.0, 2.5], size)
    rows = zip(src.tolist(), dst.tolist(), time.tolist(), weight.tolist(), strict=True)
    return [(f"n{a}", f"n{b}", t, w) for a, b, t, w in rows]


@st.composite
def streams(draw, nodes=6, most=40):
    """Rows like `chatter`'s, from any origin of time."""
    node = st.integers(0, nodes - 1).map("n{}".format)
    gap = st.sampled_from([0, 0, 1, 4, 11, 35])
    drawn = draw(st.lists(st.tuples(node, node, gap, st.sampled_from([1.0, 2.5])), max_size=most))
    time = draw(st.sampled_from([0.0, -100.0, 1.7e9]))
    return [(src, dst, time := time + gap, weight) for src, dst, gap, weight in drawn]


def columns(rows):
    return [[row[column] for row in rows] for column in range(len(rows[0]) if rows else 4)]


def learned(rows, kind="directed", **settings):
    model = new_model(kind, **settings)
    model.learn_many(*columns(rows))
    return model


def behaviour(model):
    """What a copy of the model says now and as it learns on. Equal models give equal values."""
    model, names = copy.deepcopy(model), list(model.ids.names)
    now, some = max(model.clock, -1e6), [*names[:4], *names[-2:], "stranger"]
    src, dst = ([some[i * step % len(some)] for i in range(14)] for step in (1, 3))
    return (
        (names, model.n_messages, model.n_links, model.n_late, model.clock, model.frozen),
        model.score_many(src, dst, now).tolist(),
        model.process_many(src, dst, now + np.arange(14) // 3).tolist(),
        model.rate_many(dst, src, now + 9).tolist(),
        model.recommend(some[0]),
    )


class Recorder:
    """A river-style classifier that keeps what it is taught, and fails on request."""

    def __init__(self, fail_at=None, error=RuntimeError):
        self.examples, self.questions, self.fail_at, self.error = [], [], fail_at, error

    def learn_one(self, x, y):
        self.examples.append((dict(x), y))
        if len(self.examples) == self.fail_at:
            raise self.error

    def predict_proba_one(self, x):
        self.questions.append(dict(x))
        return {False: 0.5, True: 0.5}
