"""Forgetting on request, and by retention."""

import pickle

import numpy as np
import pytest

from streamlp import LinkPredictor
from tests.streams import behaviour, chatter, columns, every_kind, learned, new_model

SECRET = "whistle.blower@example.org"


def with_secret(size=120):
    return [tuple(SECRET if part == "n8" else part for part in row) for row in chatter(size)]


def forget_everywhere(model, id):
    for side in ("src", "dst"):
        model.forget(id, side)


@every_kind
@pytest.mark.parametrize("last", ["closed", "waiting", "one at a time"])
def test_a_forgotten_id_is_in_no_later_snapshot_or_pickle(kind, last, tmp_path):
    model = learned(with_secret(), kind)
    model.learn_many([SECRET, "n9"], ["n9", SECRET], model.clock + 1)
    if last == "closed":
        model.explain(SECRET, "n9")
    elif last == "one at a time":
        model.learn_one(SECRET.encode(), "n9", model.clock + 1)
    model.save(tmp_path / "model")
    assert SECRET.encode() in (tmp_path / "model").read_bytes()
    forget_everywhere(model, SECRET)
    model.save(tmp_path / "model")
    assert SECRET.encode() not in (tmp_path / "model").read_bytes() + pickle.dumps(model)


@every_kind
def test_a_forgotten_id_is_a_stranger_and_other_links_stay(kind):
    model = learned(with_secret(), kind)
    model.learn_one("n9", SECRET, model.clock)
    expected = model.to_networkx()
    expected.remove_nodes_from([SECRET, ("dst", SECRET)])
    forget_everywhere(model, SECRET)
    assert model.to_networkx().adj == expected.adj
    assert SECRET not in dict(model.recommend("n9", k=100))
    assert model.recommend(SECRET) == model.recommend("stranger")
    time = model.clock + 1
    assert model.score_one("n9", SECRET, time) == model.score_one("n9", "stranger", time)


def test_a_later_message_brings_it_back_with_no_history():
    models = [learned(with_secret()), learned(with_secret())]
    for model, name in zip(models, (SECRET, "someone new"), strict=True):
        model.forget(SECRET)
        model.learn_one("n9", name, model.clock + 1)
    assert list(models[0].to_networkx().in_edges(SECRET, "count")) == [("n9", SECRET, 1)]
    assert behaviour(models[0])[1:4] == behaviour(models[1])[1:4]


def test_waiting_messages_of_a_forgotten_id_are_never_learned():
    model, clean = learned(chatter(40)), learned(chatter(40))
    model.learn_many([SECRET, "n1", "n2"], ["n1", "n2", SECRET], 100)
    clean.learn_one("n1", "n2", 100)
    for one in (model, clean):
        one.learn_one("n3", "gone", 100)
        one.freeze()
        one.forget_many([SECRET, "gone"])
    assert behaviour(model) == behaviour(clean)


def test_any_spelling_is_forgotten_and_an_unknown_id_changes_nothing():
    model = learned([(1, 2, 0), ("1", 3, 1), (2, 3, 2)])
    before = behaviour(model)
    assert model.forget("01") is False
    assert behaviour(model) == before
    assert model.forget("1 ") is True
    assert (model.ids.names, model.ids.number(1)) == ([2, 3], -1)
    model.learn_one(2, "ana@example.org", 3)
    assert model.forget_many(["Ana <Ana@Example.org>", "nobody", 3]) == 2
    assert model.ids.names == [2]


@pytest.mark.parametrize("how", ["on request", "by retention"])
def test_a_forgotten_senders_group_mail_leaves_no_tag_on_its_recipients(how):
    rows = [(SECRET, dst, time) for time in (0, 1) for dst in "abc"] + [("x", d, 90) for d in "cab"]
    model = learned([*rows, ("x", "y", 91)], retention=100)
    [tag] = set(model.inspect().graph.mailings[1:4, 0])
    assert np.count_nonzero(model.inspect().graph.mailings) == 9
    model.forget(SECRET) if how == "on request" else model.learn_one("x", "y", 130)
    assert model.inspect().graph.mailings[:3, 0].tolist() == [tag] * 3
    assert np.count_nonzero(model.inspect().graph.mailings) == 3


def test_a_bipartite_graph_forgets_one_side():
    model = learned([(1, 1, 0), (2, 1, 1), (1, 2, 2)], "bipartite")
    with pytest.raises(ValueError, match="side must be"):
        model.forget(1)
    model.forget(1, side="dst")
    assert (model.n_nodes, model.n_links) == (3, 1)
    assert [who for who, _ in model.recommend(1)] == [2]


@every_kind
def test_a_model_that_forgot_everyone_goes_on(kind, tmp_path):
    model = learned(chatter(40), kind)
    for side in ("src", "dst"):
        model.forget_many(list(model.ids.names), side)
    model.save(tmp_path / "model")
    model = LinkPredictor.load(tmp_path / "model", allow_pickle=True)
    assert (model.n_nodes, model.n_links, model.recommend("n1")) == (0, 0, [])
    model.learn_many(["a", "a"], "b", [1000, 1001])
    assert model.recommend("a")[0][0] == "b"


def test_retention_drops_idle_links_and_nodes_within_a_quarter_more():
    model = learned([("a", "b", 0), ("a", SECRET, 0), ("b", "c", 50)], retention=100)
    model.learn_one("a", "c", 100)
    assert (model.n_nodes, model.n_links) == (4, 4)
    model.learn_one("a", "c", 125)
    assert set(model.to_networkx().edges) == {("b", "c"), ("a", "c")}
    assert SECRET.encode() not in pickle.dumps(model)


def test_retention_can_be_set_changed_and_lifted_on_a_trained_model(tmp_path):
    model = learned([("a", "b", 0), ("b", "c", 80), ("c", "d", 150)])
    model.retention = "100s"
    model.save(tmp_path / "model")
    model = LinkPredictor.load(tmp_path / "model")
    model.learn_one("c", "d", 150)
    assert model.n_links == 3
    model.learn_one("c", "d", 160)
    assert set(model.to_networkx().edges) == {("b", "c"), ("c", "d")}
    model.retention = None
    model.learn_one("c", "d", 400)
    assert (model.n_links, model.clone().retention) == (2, None)
    with pytest.raises(ValueError, match="retention must be"):
        model.retention = "soon"


def test_an_expiry_never_splits_a_timestamp():
    model = LinkPredictor(retention="0.001s")
    first, second = model.process_many("a", ["b", "b"], 8e15)
    assert first == second


def test_memory_levels_off_under_turnover():
    random, model, sizes = np.random.default_rng(0), new_model(retention=2000), []
    for times in np.arange(60_000).reshape(12, -1):
        model.learn_many(*(times // 10 + random.integers(0, 100, (2, len(times)))), times)
        sizes.append(len(pickle.dumps(model)))
    assert model.n_nodes < 400
    assert max(sizes[6:]) < 1.05 * max(sizes[:3])


def test_scores_stay_probabilities_as_ids_are_forgotten():
    model = new_model()
    for start in range(0, 600, 20):
        rows = chatter(600)[start : start + 20]
        scores = model.process_many(*columns(rows))
        model.forget(rows[-1][start // 20 % 2])
        assert ((scores >= 0) & (scores <= 1)).all()
