import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamlp.simulation import simulate, simulate_batches


@given(st.integers(1, 400), st.data(), st.integers(-5, 2**70))
def test_any_size_gives_exactly_that_many_messages_and_nodes(n_messages, data, seed):
    n_nodes = data.draw(st.integers(2, n_messages + 1))
    src, dst, time, _ = simulate(n_messages, n_nodes, seed=seed)
    assert len(time) == n_messages
    assert set(src) | set(dst) == set(range(n_nodes))
    assert (src != dst).all()
    assert (np.diff(time) >= 0).all()


@given(st.integers(1, 500), st.integers(2, 30), st.sampled_from([0.0, 0.25]))
def test_batch_sizes_make_no_difference(size, n_nodes, turnover):
    batches = list(simulate_batches(500, n_nodes, turnover=turnover, size=size))
    assert max(batch.size for batch in batches) == size
    np.testing.assert_array_equal(np.hstack(batches), simulate(500, n_nodes, turnover=turnover))


def test_seeds_differ():
    assert simulate(100, seed=1).dst.tolist() != simulate(100, seed=2).dst.tolist()


def test_it_has_replies_bursts_triangles_and_newcomers():
    src, dst, _, _ = simulate()
    graph = nx.DiGraph(zip(src.tolist(), dst.tolist(), strict=True))
    assert nx.reciprocity(graph) > 0.4
    assert np.mean(src[1:] == src[:-1]) > 0.03
    assert nx.transitivity(graph.to_undirected()) > 10 * nx.density(graph)
    assert set(src[-3000:]) - set(src[:-3000]) - set(dst[:-3000])


def test_with_turnover_people_leave_and_the_population_levels_off():
    src, dst, time, _ = simulate(50_000, 200, turnover=0.05)
    ends = np.stack([src, dst])
    newest = np.maximum.accumulate(ends.max(axis=0))
    assert (newest - ends.min(axis=0)).max() < 200
    replaced_daily = (newest[-1] - newest[5000]) / ((time[-1] - time[5000]) / 86_400)
    assert replaced_daily == pytest.approx(0.05 * 200, rel=0.1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n_messages": 0}, "number of messages"),
        ({"n_messages": 10, "n_nodes": 12}, "2 to 11 nodes"),
        ({"n_nodes": 1}, "nodes, not 1"),
        ({"turnover": 2.0}, "turnover"),
        ({"size": 0}, "at least one message"),
    ],
)
def test_impossible_sizes_are_refused_at_once(options, cause):
    with pytest.raises(ValueError, match=cause):
        simulate_batches(**options)
