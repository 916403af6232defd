import pytest

from streamlp import LinkPredictor
from streamlp.service.state import model_holder
from streamlp.service.state.folder import MODEL_SETTINGS, StateFolder
from streamlp.service.state.live_graph import LiveGraph
from streamlp.service.state.messages import Message
from streamlp.service.state.ordering import WatermarkSettings
from streamlp.service.state.shard import Forget, JournalEntry, Shard


def shard_with(*keys):
    shard = Shard(lambda _: LiveGraph(LinkPredictor()), WatermarkSettings())
    held = [Message(1.5, 0, 0, None, 1, "01", 1.0)]
    shard.receive(JournalEntry({0: 1}, arrived=dict.fromkeys(keys, held)))
    return shard


def save(folder, shard, offset):
    return folder.write(folder.cut(shard, offset))


def test_the_next_owner_gets_the_checkpoint_and_the_last_one_can_no_longer_write(tmp_path):
    shard = shard_with("../a", "b")
    first = StateFolder(tmp_path).take(0, "http://first")
    saved = save(first, shard, 5)
    second = StateFolder(tmp_path).take(0, "http://second")
    assert second.checkpoint == saved
    assert StateFolder(tmp_path).address(0) == "http://second"

    assert first.taken_over
    with pytest.raises(FileNotFoundError):
        save(first, shard_with("c"), 3)
    assert sorted(tmp_path.rglob("*.snapshot")) == sorted(
        second.path / name for name in saved.snapshots.values()
    )


def test_only_changed_graphs_are_saved_again(tmp_path):
    folder, shard = StateFolder(tmp_path).take(0, None), shard_with("a", "b")
    before = save(folder, shard, 1).snapshots
    shard.repeat(JournalEntry(released={"b": 1}))
    after = save(folder, shard, 2).snapshots
    assert (before["a"] == after["a"], before["b"] == after["b"]) == (True, False)
    assert len(list(folder.path.glob("*.snapshot"))) == 2


@pytest.mark.parametrize("largest_copied", [0, 100])
def test_a_checkpoint_has_the_graphs_as_they_were_at_its_cut(tmp_path, monkeypatch, largest_copied):
    monkeypatch.setattr(model_holder, "_LARGEST_COPIED", largest_copied)
    folder, shard = StateFolder(tmp_path).take(0, None), shard_with(*"abcd")
    shard.repeat(JournalEntry(released=dict.fromkeys("abcd", 1)))
    expected = shard.graphs["a"].model.recommend(1)
    cut, later = folder.cut(shard, 1), [Message(9.0, 0, 1, None, 1, "new", 1.0)]
    shard.repeat(JournalEntry(arrived={"a": later}, released={"a": 1}))
    shard.repeat(JournalEntry(forgotten=[Forget("b", "01")], deleted=["c"], retention="1s"))
    saved = folder.write(cut)

    assert (saved.rest.retention, shard.unsaved) == (None, {"a", "b", "d"})
    for key in "abcd":
        model = LinkPredictor.load(folder.snapshot(key))
        assert (model.recommend(1), model.retention) == (expected, None)
        assert saved.resting[key].counts.messages == model.n_messages == 1


def test_a_missing_snapshot_is_named_at_the_start(tmp_path):
    folder = StateFolder(tmp_path).take(0, None)
    save(folder, shard_with("a"), 1)
    folder.snapshot("a").unlink()
    with pytest.raises(ValueError, match=r"-1\.snapshot is missing"):
        StateFolder(tmp_path).take(0, None)


def test_a_damaged_checkpoint_is_refused_by_name(tmp_path):
    folder = StateFolder(tmp_path).take(0, None)
    (folder.path / "checkpoint.json").write_text('{"journal_')
    with pytest.raises(ValueError, match=r"checkpoint\.json is damaged"):
        StateFolder(tmp_path).take(0, None)


def test_a_folder_keeps_to_its_first_settings(tmp_path):
    StateFolder(tmp_path).check_purpose({"--topic": "a"})
    with pytest.raises(ValueError, match="made with --topic 'a', not 'b'"):
        StateFolder(tmp_path).check_purpose({"--topic": "b"})


def test_other_model_settings_are_refused_in_words(tmp_path):
    StateFolder(tmp_path).check_purpose({MODEL_SETTINGS: {}})
    with pytest.raises(ValueError, match="settings at their defaults, not directed=False: go"):
        StateFolder(tmp_path).check_purpose({MODEL_SETTINGS: {"directed": False}})


def test_a_graph_keeps_its_first_partition(tmp_path):
    one, other = StateFolder(tmp_path), StateFolder(tmp_path)
    assert (one.home("a"), one.settle("a", 3), other.settle("a", 1), other.home("a")) == (
        *(None, 3, 3, 3),
    )
