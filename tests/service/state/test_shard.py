import math

import pytest

from streamlp import LinkPredictor
from streamlp.service.state.live_graph import LiveGraph
from streamlp.service.state.messages import Message
from streamlp.service.state.ordering import WatermarkSettings
from streamlp.service.state.shard import Forget, JournalEntry, Shard
from streamlp.service.state.skew import Skew, SkewWatch

BEHIND = {0: -math.inf, 1: -math.inf}


def new_shard(**watermarks):
    return Shard(lambda _: LiveGraph(LinkPredictor()), WatermarkSettings(**watermarks))


def sent(src, dst, time, partition=0):
    return Message(time, partition, 0, None, src, dst, 1.0)


def test_the_graphs_of_a_partition_share_its_capacity():
    shard = new_shard(capacity=10)
    shard.receive(JournalEntry({0: 1}, arrived={key: [sent("a", "b", 1.0)] * 4 for key in "wxyz"}))
    assert shard.full_partitions() == {0}
    due = shard.due({0: -math.inf})
    assert due == {"w": 4, "x": 4}
    shard.repeat(JournalEntry(released=due))
    assert (shard.held, shard.full_partitions(), shard.due({0: -math.inf})) == (8, set(), {})


@pytest.mark.parametrize(("id", "was_there", "held"), [("ANA@X.org", True, 0), ("an", False, 1)])
def test_an_id_that_only_waits_is_there_in_any_spelling(id, was_there, held):
    shard = new_shard()
    entry = JournalEntry(
        arrived={"": [sent("Ana <ana@x.org>", "b", 1.0)]}, forgotten=[Forget("", id)]
    )
    assert (shard.receive(entry), shard.held) == ([was_there], held)


def test_retention_holds_for_every_graph_from_its_entry_on():
    shard = new_shard()
    shard.repeat(JournalEntry(arrived={"old": [sent("a", "b", 0.0)]}, released={"old": 1}))
    shard.unsaved.clear()
    shard.repeat(JournalEntry(retention="10s"))
    assert shard.unsaved == {"old"}
    later = {key: [sent("c", "d", 99.0)] for key in ["old", "new"]}
    shard.repeat(JournalEntry(arrived=later, released=dict.fromkeys(later, 1)))
    assert [(g.model.retention, g.counts.nodes) for g in shard.graphs.values()] == [("10s", 2)] * 2
    assert shard.summary().retention == "10s"
    shard.repeat(JournalEntry(retention="none"))
    assert [graph.model.retention for graph in shard.graphs.values()] == [None, None]


@pytest.mark.parametrize(("ahead", "skew"), [(602.0, Skew(600.0, 1)), (4.0, None)])
def test_skew_is_how_far_the_awaited_partition_is_behind(ahead, skew):
    shard = new_shard()
    shard.receive(JournalEntry({0: 1, 1: 1}, arrived={"": [sent(1, 2, ahead), sent(1, 2, 2.0, 1)]}))
    assert shard.skew(BEHIND) == skew


def test_skew_is_reported_only_while_one_partition_stays_behind(caplog):
    watch = SkewWatch()
    for second in range(10):
        watch.note(Skew(600, second % 2), 5, now=second)
    assert (watch.lasting, caplog.text) == (None, "")
    for second in range(10, 20):
        watch.note(Skew(600, 1), 5, now=second)
    assert (watch.lasting, len(caplog.records)) == (Skew(600, 1), 1)
    watch.note(None, 0, now=20)
    assert watch.lasting is None
