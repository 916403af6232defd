"""The topic of incidents."""

import itertools
import signal
from dataclasses import replace

import numpy as np
import pytest

from streamlp import LinkPredictor
from streamlp.service import admission
from streamlp.service.state.shard import Forget
from tests.service import in_process
from tests.service.crashes import crashes
from tests.service.expected import files_with, message
from tests.service.in_process import InProcess, catch_up, remove, teams

pytestmark = pytest.mark.usefixtures("quick_disk")


@pytest.fixture(autouse=True)
def with_the_topic(monkeypatch):
    monkeypatch.setattr(in_process, "TOPICS", replace(in_process.TOPICS, incidents="incidents"))


@pytest.fixture
def attacked(stream):
    """Messages 1,000 to 1,299 are a flood."""
    messages = stream.take(np.arange(2000))
    messages.src[1000:1300], messages.dst[1000:1300] = 900, 901
    messages.time[1000:1300] = np.linspace(messages.time[999], messages.time[999] + 50, 300)
    return messages


def assert_told_once(records, messages):
    """No state of an incident comes twice, and its last record is how it ended."""
    model = LinkPredictor()
    model.watch_many(*messages)
    assert len({(record["incident"], record["alerts"]) for record in records}) == len(records)
    last = {record["incident"]: record for record in records}
    assert last == {row["incident"]: row for row in model.incidents().records()}
    assert 900 in {record["account"] for record in records}


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_crash_at_any_commit_loses_and_doubles_no_incident(tmp_path, attacked, monkeypatch, when):
    monkeypatch.setattr(admission, "ENTRY_MESSAGES", 1150)
    for call in itertools.count(1):
        here = InProcess(tmp_path / str(call), fetch=1150)
        here.play(attacked)
        crashed = crashes(here.finish, when, "commit", call)
        here.finish()
        assert_told_once(here.kafka.readable("incidents"), attacked)
        if not crashed:
            break
    assert call > 2


def test_retention_drops_no_incident_before_it_is_told(tmp_path, stream):
    here = InProcess(tmp_path, fetch=5000, retention="2d")
    here.play(stream)
    here.finish()
    numbers = {one["incident"] for one in here.predictions() if one["alert"]}
    assert {record["incident"] for record in here.kafka.readable("incidents")} == numbers != set()


def test_incidents_name_their_graph_and_go_with_a_forgotten_id(tmp_path):
    here = teams(tmp_path)
    here.send(*(message("mallory", "bo", time, team="red") for time in range(300)))
    assert here.finish().graphs["red"].model.incidents()["account"].tolist() == ["mallory"]
    assert {record["graph"] for record in here.kafka.readable("incidents")} == {"red"}
    with here.session() as session:
        catch_up(session)
        assert session.shard.graphs["red"].model.incidents().n_rows == 1
        remove(session, Forget("red", "mallory"))
    assert here.finish().graphs["red"].model.incidents().n_rows == 0
    assert files_with("mallory", here.state) == []


def test_on_a_real_broker_through_a_kill(deploy, attacked):
    kafka = deploy()
    option = ("--incident-topic", f"{kafka.output}.incidents")
    kafka.play(attacked.take(slice(1150)))
    service = kafka.serve(*option).ready()
    kafka.reader().at_least(1100)
    service.end(signal.SIGKILL)
    kafka.play(attacked.take(slice(1150, None)))
    service = kafka.serve(*option).ready()
    kafka.reader().at_least(attacked.size)
    assert service.end() == 0
    assert_told_once(kafka.reader(".incidents").everything(), attacked)
