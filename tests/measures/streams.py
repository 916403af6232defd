"""Small random streams, and a check of a model's measures against the naive ones."""

from itertools import product

import pytest
from hypothesis import strategies as st

from streamlp import LinkPredictor

NODES = "abcdefg"
STEP = 10

_messages = st.tuples(
    st.sampled_from(NODES),
    st.sampled_from(NODES),
    st.integers(-35, 35),
    st.sampled_from([1, 1, 0.25, 3, 40]),
)
streams = (
    st.sampled_from([3, 12, 30])
    .flatmap(lambda size: st.lists(_messages, min_size=size, max_size=size + 8))
    .map(lambda messages: sorted(messages, key=lambda message: message[2]))
)


def model_of(messages, **settings):
    model = LinkPredictor(**{"step": STEP} | settings)
    for message in messages:
        model.learn_one(*message)
    return model


def linked(links, **settings):
    """A model of links such as "ab bc", all at time 0."""
    return model_of([(src, dst, 0) for src, dst in links.split()], **settings)


def assert_agrees(model, time, names, expected, nodes=NODES + "?", **parameters):
    pairs = list(product(nodes, repeat=2))
    columns = model.measures_many(*zip(*pairs, strict=True), time, names, **parameters)
    for row, pair in enumerate(pairs):
        ours = {name: column[row] for name, column in columns.items()}
        assert ours == pytest.approx(expected(*pair, **parameters), rel=1e-7, abs=1e-10), pair
