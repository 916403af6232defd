"""What is remembered of group messages, and the rows that are read from it."""

import pickle
import zipfile

import numpy as np
import pytest

from streamlp import LinkPredictor, snapshot
from streamlp.groups.memory import MOST_RECIPIENTS, REMEMBERED
from streamlp.groups.rows import FEATURES, MOST_CANDIDATES
from streamlp.model.loop import MOST_WAITING
from streamlp.snapshot import SnapshotError
from tests.groups import naive
from tests.groups.naive import groups_of, office
from tests.streams import columns, learned


def remembered(model):
    model.close_timestamp()
    arrays = model._engine.groups.arrays()
    runs = np.split(arrays["memory_nodes"], arrays["memory_sizes"].cumsum())[:-1]
    named = ([model.ids.name(node) for node in run] for run in runs)
    times = arrays["memory_times"].tolist()
    return [(time, src, set(dst)) for time, (src, *dst) in zip(times, named, strict=True)]


@pytest.mark.parametrize("kind", ["directed", "undirected", "bipartite", "self_links"])
@pytest.mark.parametrize("typed", [{"n1"}, {"n3", "n4"}, {"n6", "n7", "n12", "stranger"}])
def test_rows_match_the_reference(kind, typed):
    rows = [(src, dst, 900 * time, weight) for src, dst, time, weight in office(500)]
    model, bipartite = learned(rows, kind), kind == "bipartite"
    model.close_timestamp()
    groups, now = groups_of(rows, bipartite), model.clock + 60
    expected = naive.features(groups, ("src", "n0") if bipartite else "n0", typed, now, bipartite)
    numbers = model.ids.numbers(list(typed), "dst")
    company = model._engine.groups.company(model.ids.number("n0"), numbers, now)
    assert sorted(map(model.ids.name, company.nodes[1:])) == sorted(expected)
    for node, row in zip(company.nodes[1:], company.rows[1:], strict=True):
        wanted = [expected[model.ids.name(node)][name] for name in FEATURES]
        assert row.tolist() == pytest.approx(wanted, rel=1e-4)


def test_only_each_nodes_last_groups_are_kept():
    rows = office(2500, teams=2)
    groups, model = groups_of(rows), learned(rows)
    kept = set()
    for name in model.ids.names:
        own = [i for i, (_, src, dst) in enumerate(groups) if name in {src, *dst}]
        kept.update(own[-REMEMBERED:])
    assert remembered(model) == [groups[i] for i in sorted(kept)]
    assert len(kept) < len(groups) / 3


def test_memory_levels_off():
    model, sizes = LinkPredictor(), []
    for start in range(0, 40_000, 2000):
        model.learn_many("a", ["b", "c"] * 1000, start + np.arange(2000) // 2)
        sizes.append(len(pickle.dumps(model._engine.groups)))
    assert max(sizes[10:]) <= 1.2 * max(sizes[:10])


def test_a_stream_without_groups_holds_nothing_of_them(tmp_path):
    rows = [("a", "b", 1), ("a", "b", 1), ("a", "a", 1), ("c", "b", 1), ("b", "d", 1)]
    model = learned(rows, "undirected")
    model.close_timestamp()
    model.save(tmp_path / "model")
    assert model._engine.groups is None
    assert not [name for name in zipfile.ZipFile(tmp_path / "model").namelist() if "group" in name]


def test_a_mass_mailing_is_not_remembered():
    model = LinkPredictor()
    for time, size in enumerate([MOST_RECIPIENTS, MOST_RECIPIENTS + 1, MOST_WAITING + 2]):
        model.learn_many("boss", np.arange(size) % 5000, time)
    # The last is closed in two parts, of which the second has two recipients.
    assert [len(dst) for *_, dst in remembered(model)] == [MOST_RECIPIENTS, 2]


def test_candidates_are_bounded_and_the_newest_come_first():
    model = LinkPredictor()
    model.learn_many("boss", np.arange(1000), np.arange(1000) // 50)
    model.close_timestamp()
    nodes = model._engine.groups.company(0, model.ids.numbers([999], "dst"), 30).nodes[1:]
    assert len(nodes) == MOST_CANDIDATES
    assert set(range(500, 999)) <= set(map(model.ids.name, nodes))
    assert {dst for dst, _ in model.recommend("boss", 49, alongside=999)} == set(range(950, 999))


def test_forgetting_takes_an_id_out_of_its_groups_and_drops_those_it_sent():
    model = learned(rows := office())
    model.close_timestamp()
    model.forget("n3")
    assert remembered(model) == groups_of([row for row in rows if "n3" not in row])
    model.forget_many(model.ids.names)
    assert remembered(model) == model.recommend("n0", alongside="n1") == []


def test_retention_drops_old_groups_even_if_every_link_lives():
    rows = [("a", "b", 0), ("a", "c", 0), ("a", "b", 80), ("a", "c", 81), ("a", "b", 99)]
    model = learned(rows, retention=100)
    assert remembered(model) == [(0, "a", {"b", "c"})]
    model.learn_many("a", ["b", "c"], 130)
    assert remembered(model) == [(130, "a", {"b", "c"})]


def test_a_rewind_moves_groups_back():
    model = learned(office(100))
    end = model.clock
    model.learn_many("n0", ["n1", "n2"], 4e9)
    model.close_timestamp()
    model.learn_one("n0", "n1", end + 1)
    time, *group = remembered(model)[-1]
    assert (model.n_early, group) == (1, ["n0", {"n1", "n2"}])
    assert end <= time <= end + 1


def test_a_frozen_model_remembers_but_does_not_learn():
    model = learned(office(100))
    model.freeze()
    before = remembered(model), pickle.dumps(model._engine.groups.network.arrays())
    model.learn_many(*columns([(a, b, 1000 + time, w) for a, b, time, w in office(100, seed=1)]))
    assert len(remembered(model)) > len(before[0])
    assert pickle.dumps(model._engine.groups.network.arrays()) == before[1]


@pytest.mark.parametrize("name", ["nodes", "sizes"])
def test_a_snapshot_whose_groups_do_not_add_up_is_refused(name, tmp_path):
    learned(office()).save(path := tmp_path / "model")
    with snapshot.reading(path) as contents:
        contents.arrays[f"groups/memory_{name}"][0] = 99
    snapshot.write(path, contents)
    with pytest.raises(SnapshotError, match="group messages do not add up"):
        LinkPredictor.load(path)
