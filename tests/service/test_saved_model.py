"""What `streamlp explore` does to its file."""

import signal

import pytest

from replay.broker.harness import Command
from streamlp import LinkPredictor
from streamlp.service.http.backend import NotReady
from streamlp.service.saved_model import SavedModel
from streamlp.snapshot import read_notes
from tests.service.expected import WITH_TOKEN, files_with

NOTES = {"source": "march.csv", "alerts": "a note of the user's own"}


@pytest.fixture
def model():
    model = LinkPredictor()
    model.learn_many(["ana", "secret", "bo", "ana"], ["bo", "ana", "cy", "cy"], [1, 2, 3, 3])
    return model


@pytest.fixture
def file(model, tmp_path):
    model.save(tmp_path / "model", NOTES)
    return tmp_path / "model"


def test_the_command_changes_the_file_for_a_forget_alone(model, file, tmp_path):
    saved = file.read_bytes()
    explore = Command(
        ["explore", file, "--time-zone", "europe/berlin"], tmp_path / "log", WITH_TOKEN, forked=True
    )
    try:
        assert explore.ready().http.get("/person?id=secret").json()["known"]
        assert explore.status()["calendar"] == {"kind": "dates", "zone": "Europe/Berlin"}
        assert explore.http.post("/replay", json={"paused": True}).status_code == 422
        assert not explore.http.post("/forget", json={"id": "nobody"}).json()["known"]
        assert file.read_bytes() == saved
        assert explore.http.post("/forget", json={"id": "secret"}).json()["known"]
        assert files_with("secret", tmp_path) == []
    finally:
        assert explore.end(signal.SIGINT) == 0
    assert read_notes(file) == NOTES

    # Its last timestamp is still open, as it is in a model that forgot the id itself.
    model.forget("secret")
    later = (["cy", "ana"], ["ana", "bo"], [3, 4])
    assert (LinkPredictor.load(file).process_many(*later) == model.process_many(*later)).all()


def test_an_unknown_time_zone_is_refused(streamlp, file):
    code, _, err = streamlp("explore", file, "--time-zone", "Berlin")
    assert code == 1 and "such as Europe/Berlin, not 'Berlin'" in err


def test_a_forget_keeps_what_was_saved_over_the_file_meanwhile(model, file):
    explored = SavedModel(file)
    model.learn_one("di", "late secret", 9)
    model.save(file, {"source": "april.csv"})
    assert explored.forget("", "late secret", None)
    assert (LinkPredictor.load(file).knows("di"), read_notes(file)) == (
        True,
        {"source": "april.csv"},
    )
    assert files_with("late secret", file.parent) == []


def test_an_id_that_the_notes_mention_is_not_said_to_be_gone(model, file):
    model.save(file, notes := {"checked": [{"by": "Ana (in May)"}], "boring": True})
    explored = SavedModel(file)
    assert explored.forget("", "bo", None)
    with pytest.raises(ValueError, match="notes mention it"):
        explored.forget("", "ana", None)
    assert (LinkPredictor.load(file).knows("ana"), read_notes(file)) == (False, notes)


def test_an_id_stays_on_show_if_the_file_cannot_be_written(file, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    explored, saved = SavedModel(file), file.read_bytes()
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(NotReady, match=r"nothing is forgotten.*No space left"):
        explored.forget("", "secret", None)
    assert (explored.graph("").model.knows("secret"), file.read_bytes()) == (True, saved)
