"""What needs a broker of its own: logging in, rights, a limit on sessions, and a restart."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import closing

import pytest
from kafka import TopicPartition, admin

from replay.broker import JARS, PASSWORD, USER, local_broker
from replay.broker.harness import wait_for
from streamlp.service.kafka.clients import KafkaCluster, ensure_topic
from streamlp.service.kafka.journal import Journal
from streamlp.service.kafka.topics import JOURNAL_CONFIGS, own_topic, widen_journal
from streamlp.service.settings import Topics
from streamlp.service.state.formats import pack
from streamlp.service.state.shard import JournalEntry
from tests.service.expected import WITH_TOKEN, halves, message, undisturbed, verdicts


@pytest.fixture(scope="module")
def broker(brokers):
    if not JARS.exists():
        pytest.skip("needs the Kafka that `make broker` installs")
    with local_broker(secure=True) as broker:
        yield broker


def login(broker):
    return ["--brokers", broker.secure_address, "--sasl", "plain", "--user", USER]


def grant(kafka, kind, name, *rights):
    resource = admin.ResourcePattern(admin.ResourceType[kind], name)
    allow = admin.ACLPermissionType.ALLOW
    acls = [admin.ACL(f"User:{USER}", "*", admin.ACLOperation[r], allow, resource) for r in rights]
    assert not kafka.admin.create_acls(acls)["failed"]


def grant_what_the_docs_list(kafka, but=frozenset()):
    own = {"WRITE", "DESCRIBE_CONFIGS", "CREATE"}
    for kind, name, rights in [
        ("TOPIC", kafka.topic, {"READ"}),
        ("TOPIC", kafka.output, own),
        ("TOPIC", f"{kafka.output}.rejected", own),
        ("TOPIC", f"{kafka.output}.journal", own | {"READ", "DELETE"}),
        ("GROUP", f"streamlp.{kafka.output}", {"READ"}),
        ("TRANSACTIONAL_ID", f"streamlp.{kafka.output}.0", {"WRITE"}),
    ]:
        grant(kafka, kind, name, *rights - but)


def test_produce_and_serve_with_sasl_over_tls(broker, deploy, tmp_path):
    kafka = deploy(brokers=broker.address)
    grant_what_the_docs_list(kafka)
    grant(kafka, "TOPIC", kafka.topic, "WRITE")
    (tmp_path / "log.csv").write_text("from,to,time\n007,bo,1\nbo,007,2\n")
    (tmp_path / "password").write_text(PASSWORD + "\n")
    options = [*login(broker), "--ca-file", broker.certificate]
    service = kafka.serve(*options, env=os.environ | {"STREAMLP_KAFKA_PASSWORD": PASSWORD})
    produce = ["produce", tmp_path / "log.csv", "--topic", kafka.topic, "--speed", "10"]
    produce += [*options, "--password-file", tmp_path / "password"]
    subprocess.run([sys.executable, "-m", "streamlp", *produce], check=True)

    assert [prediction["src"] for prediction in kafka.reader().at_least(2)] == ["007", "bo"]
    assert service.end() == 0
    assert PASSWORD not in service.log


def test_a_missing_right_is_named(broker, deploy, caplog):
    kafka = deploy(brokers=broker.address)
    grant_what_the_docs_list(kafka, but={"CREATE", "DESCRIBE_CONFIGS"})
    journal = f"{kafka.output}.journal"
    ensure_topic(kafka.admin, journal, 1, JOURNAL_CONFIGS)
    user = KafkaCluster(
        broker.secure_address, True, broker.certificate, None, "PLAIN", USER, PASSWORD
    )
    with closing(user.admin()) as limited:
        with pytest.raises(PermissionError, match=f"topic {kafka.output}: grant it Create"):
            ensure_topic(limited, kafka.output, 1)
        with pytest.raises(PermissionError, match="2 partitions: grant it Alter"):
            widen_journal(limited, journal, 2)
        with pytest.raises(PermissionError, match="no right to the topic unlisted"):
            ensure_topic(limited, "unlisted", 1)
        own_topic(limited, journal, 1, JOURNAL_CONFIGS)
        assert "that needs the right DescribeConfigs" in caplog.text


def test_a_forget_is_not_confirmed_while_the_journal_has_the_id(broker, deploy):
    kafka = deploy(brokers=broker.address)
    grant_what_the_docs_list(kafka, but={"DELETE"})
    kafka.send(message("ana", "secret", 1))
    options = [*login(broker), "--ca-file", broker.certificate]
    service = kafka.serve(*options, env=WITH_TOKEN | {"STREAMLP_KAFKA_PASSWORD": PASSWORD}).ready()
    kafka.reader().at_least(1)
    answer = service.http.post("/forget", json={"id": "secret"})
    assert answer.status_code == 503
    assert "may still be read in the journal" in answer.text

    journal, consumer = TopicPartition(f"{kafka.output}.journal", 0), kafka.reader().consumer
    grant(kafka, "TOPIC", journal.topic, "DELETE")
    marker = consumer.end_offsets([journal])[journal] - 1
    wait_for(lambda: consumer.beginning_offsets([journal])[journal] >= marker)  # with no request
    assert service.http.post("/forget", json={"id": "secret"}).is_success


def test_a_wrong_password_certificate_or_address_is_named(broker, deploy):
    kafka = deploy(brokers=broker.address)
    wrong = os.environ | {"STREAMLP_KAFKA_PASSWORD": "not-the-password"}
    trusted = ["--ca-file", broker.certificate]
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        nowhere = f"127.0.0.1:{deaf.getsockname()[1]}"
        attempts = {
            "check the password": kafka.serve(*login(broker), *trusted, env=wrong),
            "is not trusted; see --ca-file": kafka.serve(*login(broker), env=wrong),
            f"cannot reach Kafka at {nowhere}": kafka.serve("--brokers", nowhere),
        }
        for cause, service in attempts.items():
            assert service.end(None) == 1
            assert cause in service.log
            assert "not-the-password" not in service.log
            assert "Traceback" not in service.log


def test_it_rides_out_a_broker_restart_with_one_graph_or_many(broker, deploy, stream):
    plain, keyed = (deploy(partitions=2, brokers=broker.address) for _ in range(2))
    services = [plain.serve(), keyed.serve("--graph-key", "graph")]
    first, second = halves(stream)
    for service in services:
        service.ready()
    ensure_topic(plain.admin, "other.journal", 1)
    bystander = Journal(plain.cluster, Topics("in", "other", "rejected"), 0)
    assert list(bystander.entries(0)) == [pack(JournalEntry())]
    plain.play(first)
    keyed.play(first, graph="a")
    broker.stop(signal.SIGKILL)  # before the last messages are released
    assert all(service.http.get("/health").is_success for service in services)
    bystander.append(JournalEntry(), [])  # a transaction that begins while the broker is down
    broker.start()
    assert bystander.end() == 3  # two entries, and the marker of the first one's commit
    bystander.close()

    for kafka, service, graph in zip((plain, keyed), services, (None, "a"), strict=True):
        kafka.reader().at_least(first.size)
        kafka.play(second, graph)
        kafka.reader().at_least(stream.size)
        assert service.end() == 0
        assert verdicts(kafka.reader().everything()) == undisturbed(stream)
