import pytest

from streamlp import LinkPredictor
from streamlp.alerts import AlertBudget
from streamlp.service.state.folder import StateFolder
from streamlp.service.state.live_graph import LiveGraph
from streamlp.service.state.messages import Message
from streamlp.service.state.ordering import WatermarkSettings
from streamlp.service.state.shard import JournalEntry, Shard


def shard_with(*keys):
    shard = Shard(lambda _: LiveGraph(LinkPredictor(), AlertBudget()), WatermarkSettings())
    held = [Message(1.5, 0, 0, None, 1, "01", 1.0)]
    shard.receive(JournalEntry({0: 1}, arrived=dict.fromkeys(keys, held)))
    return shard


def test_the_next_owner_gets_the_checkpoint_and_the_last_one_can_no_longer_write(tmp_path):
    shard = shard_with("../a", "b")
    first = StateFolder(tmp_path).take(0, "http://first")
    saved = first.save(shard, 5)
    second = StateFolder(tmp_path).take(0, "http://second")
    assert second.checkpoint == saved
    assert StateFolder(tmp_path).address(0) == "http://second"

    assert first.taken_over
    with pytest.raises(FileNotFoundError):
        first.save(shard_with("c"), 3)
    assert sorted(tmp_path.rglob("*.snapshot")) == sorted(
        second.path / name for name in saved.snapshots.values()
    )


def test_only_changed_graphs_are_saved_again(tmp_path):
    folder, shard = StateFolder(tmp_path).take(0, None), shard_with("a", "b")
    before = folder.save(shard, 1).snapshots
    shard.repeat(JournalEntry(released={"b": 1}))
    after = folder.save(shard, 2).snapshots
    assert (before["a"] == after["a"], before["b"] == after["b"]) == (True, False)
    assert len(list(folder.path.glob("*.snapshot"))) == 2


def test_a_damaged_checkpoint_is_refused_by_name(tmp_path):
    folder = StateFolder(tmp_path).take(0, None)
    (folder.path / "checkpoint.json").write_text('{"journal_')
    with pytest.raises(ValueError, match=r"checkpoint\.json is damaged"):
        StateFolder(tmp_path).take(0, None)


def test_a_folder_keeps_to_its_first_settings(tmp_path):
    StateFolder(tmp_path).check_purpose({"--topic": "a"})
    with pytest.raises(ValueError, match="made with --topic 'a', not 'b'"):
        StateFolder(tmp_path).check_purpose({"--topic": "b"})


def test_a_graph_keeps_its_first_partition(tmp_path):
    one, other = StateFolder(tmp_path), StateFolder(tmp_path)
    assert (one.home("a"), one.settle("a", 3), other.settle("a", 1), other.home("a")) == (
        *(None, 3, 3, 3),
    )
