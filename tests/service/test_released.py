"""What the first release stored, in format 1, opens whole.

released/format-1.tar.xz was written by that release, from simulated messages. It holds a backfill
and, for two services that were killed with steps in the journal and messages waiting, the state
folder and the records of the topics.
"""

import json
import shutil

import pytest
from kafka import TopicPartition

from streamlp import LinkPredictor
from streamlp.parallel.backfills import Backfill
from streamlp.service.kafka.clients import ensure_topic
from streamlp.service.kafka.topics import JOURNAL_CONFIGS
from tests.service.expected import message


def revive(kafka, killed):
    """Puts a killed service's folder and topics in place, and gives the topics' records."""
    topics = json.loads((killed / "topics.json").read_text())
    shutil.copytree(killed / "state", kafka.state)
    purpose = json.loads((kafka.state / "service.json").read_text())
    purpose |= {"--topic": kafka.topic, "--output-topic": kafka.output}
    purpose["the input topic's id"] = ensure_topic(kafka.admin, kafka.topic, 1).id
    (kafka.state / "service.json").write_text(json.dumps(purpose))

    kafka.send(*(value.encode() for _, _, value in topics["input"]))
    ensure_topic(kafka.admin, name := f"{kafka.output}.journal", 1, JOURNAL_CONFIGS)
    (checkpoint,) = kafka.state.rglob("checkpoint.json")
    covered = json.loads(checkpoint.read_text())["journal_offset"]
    for _, key, value in [(0, "", "")] * covered + topics["journal"]:
        kafka.producer.send(name, value.encode(), key.encode(), partition=0)
    kafka.producer.flush()
    kafka.admin.delete_records({TopicPartition(name, 0): covered})
    return topics


def assert_whole(kafka, topics, later, models):
    """Each message has one prediction, old or new, and the new are those of an undisturbed run."""
    expected = []
    for offset, value in [(o, v) for o, _, v in topics["input"]] + [(71, json.dumps(later))]:
        if value != "not json":
            record = json.loads(value)
            model = models[record.get("graph", "")]
            recipients = record["dst"] if isinstance(record["dst"], list) else [record["dst"]]
            scores = model.process_many(record["src"], recipients, record["time"])
            expected += [(offset, score) for score in scores]
    old = topics["predictions"]
    new = kafka.reader().everything()
    assert sorted(p["offset"] for p in old + new) == [offset for offset, _ in expected]
    scores = dict(expected)
    # The snapshots may have been learned on another kind of processor.
    assert [p["score"] for p in new] == pytest.approx([scores[p["offset"]] for p in new], rel=1e-3)


def test_one_graph_goes_on_and_keeps_its_retention(deploy, released):
    kafka = deploy()
    topics = revive(kafka, released / "one-graph")
    kafka.send(later := message("p1", 7, 20_000))
    service = kafka.serve().ready()
    kafka.reader().at_least(2)
    status = service.status()
    assert (status["graph"]["messages"], status["rejected"]) == (73, 1)
    assert service.end() == 0

    assert_whole(kafka, topics, later, {"": LinkPredictor(retention="30d")})
    (snapshot,) = kafka.state.rglob("*.snapshot")
    assert LinkPredictor.load(snapshot).retention == "30d"
    assert json.loads((kafka.state / "service.json").read_text())["format"] == 2


def test_many_graphs_go_on_and_are_found_by_any_spelling(deploy, released):
    kafka, backfill = deploy(), Backfill(released / "backfill")
    topics = revive(kafka, released / "many-graphs")
    kafka.send(later := message("p1", "p2", 20_000, graph="north"))
    service = kafka.serve("--graph-key", "graph", "--from-snapshot", released / "backfill").ready()
    assert {p["offset"]: p["graph"] for p in kafka.reader().at_least(4)}[71] == " north "
    spellings = {"zoe\u0308": "zo\u00eb", "north": " north ", "caf\u00e9": "cafe\u0301"}
    for spelling, key in spellings.items():
        assert service.status(graph=spelling)["graph"]["messages"] > 0
        assert service.status(graph=spelling)["graph"] == service.status(graph=key)["graph"]
    assert service.end() == 0

    models = {key: LinkPredictor.load(backfill.snapshot(key)) for key in spellings.values()}
    assert_whole(kafka, topics, later, models | {"north": models[" north "]})
