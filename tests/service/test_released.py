"""What the first release stored, in format 1, opens whole.

released/format-1.tar.xz was written by that release, from simulated messages. It holds a backfill
and, for two services that were killed with entries in the journal and messages waiting, the state
folder and the records of the topics.
"""

import json
import shutil

import pytest
from kafka import TopicPartition

from streamlp import LinkPredictor
from streamlp.parallel.backfills import Backfill
from streamlp.service.kafka.clients import ensure_topic
from streamlp.service.kafka.parsing import RecordFormat
from streamlp.service.kafka.topics import JOURNAL_CONFIGS
from tests.service.expected import message
from tests.service.in_process import TOPICS, InProcess


def restore_folder(killed, state, topic, output, topic_id):
    """Gives the killed service's records, and the journal offset of its checkpoint."""
    shutil.copytree(killed / "state", state)
    purpose = json.loads((state / "service.json").read_text())
    purpose |= {"--topic": topic, "--output-topic": output, "the input topic's id": topic_id}
    (state / "service.json").write_text(json.dumps(purpose))
    (checkpoint,) = state.rglob("checkpoint.json")
    covered = json.loads(checkpoint.read_text())["journal_offset"]
    return json.loads((killed / "topics.json").read_text()), covered


def revive(kafka, killed):
    """Puts a killed service's folder and topics in place, and gives the topics' records."""
    topic_id = ensure_topic(kafka.admin, kafka.topic, 1).id
    topics, covered = restore_folder(killed, kafka.state, kafka.topic, kafka.output, topic_id)
    kafka.send(*(value.encode() for _, _, value in topics["input"]))
    ensure_topic(kafka.admin, name := f"{kafka.output}.journal", 1, JOURNAL_CONFIGS)
    for _, key, value in [(0, "", "")] * covered + topics["journal"]:
        kafka.producer.send(name, value.encode(), key.encode(), partition=0)
    kafka.producer.flush()
    kafka.admin.delete_records({TopicPartition(name, 0): covered})
    return topics


def assert_whole(new, topics, later, models):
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
    assert sorted(p["offset"] for p in old + new) == [offset for offset, _ in expected]
    scores = dict(expected)
    # The snapshots may have been learned on another kind of processor.
    assert [p["score"] for p in new] == pytest.approx([scores[p["offset"]] for p in new], rel=1e-3)


@pytest.mark.parametrize("name", ["one-graph", "many-graphs"])
def test_a_folder_and_its_journal_open_whole_in_memory(released, tmp_path, name):
    if name == "one-graph":
        here, later = InProcess(tmp_path), message("p1", 7, 20_000)
        models = {"": LinkPredictor(retention="30d")}
    else:
        filled, keys = released / "backfill", ["zo\u00eb", " north ", "cafe\u0301"]
        here = InProcess(tmp_path, format=RecordFormat(graph="graph"), snapshot=filled)
        later = message("p1", "p2", 20_000, graph=" north ")
        models = {key: LinkPredictor.load(Backfill(filled).snapshot(key)) for key in keys}
    topics, covered = restore_folder(
        released / name, here.state, TOPICS.input, TOPICS.output, here.topic.id
    )
    journal = TopicPartition(TOPICS.journal, 0)
    for _, key, value in [(0, "", "")] * covered + topics["journal"]:
        here.kafka.append(journal, value.encode(), key.encode())
    here.kafka.delete_records({journal: covered})
    here.send(*(value.encode() for _, _, value in topics["input"]), later)

    shard = here.finish()
    assert_whole(here.predictions(), topics, later, models)
    assert {key: graph.counts.messages for key, graph in shard.graphs.items()} == {
        key: model.n_messages for key, model in models.items()
    }
    assert json.loads((here.state / "service.json").read_text())["format"] == 2


def test_one_graph_goes_on_and_keeps_its_retention(deploy, released):
    kafka = deploy()
    topics = revive(kafka, released / "one-graph")
    kafka.send(later := message("p1", 7, 20_000))
    service = kafka.serve().ready()
    kafka.reader().at_least(2)
    status = service.status()
    assert (status["graph"]["messages"], status["rejected"]) == (73, 1)
    assert service.end() == 0

    assert_whole(kafka.reader().everything(), topics, later, {"": LinkPredictor(retention="30d")})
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
    assert_whole(kafka.reader().everything(), topics, later, models | {"north": models[" north "]})
