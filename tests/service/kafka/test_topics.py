"""Topics that someone else has made, with settings that would lose records."""

import pytest
from kafka import TopicPartition

from streamlp.service.kafka.clients import ensure_topic
from streamlp.service.kafka.failures import plain_errors, riding_out_trouble
from streamlp.service.kafka.journal import Journal, first_entry
from streamlp.service.kafka.outputs import Output
from streamlp.service.kafka.topics import JOURNAL_CONFIGS, own_topic
from streamlp.service.settings import Topics
from streamlp.service.state.folder import Checkpoint
from streamlp.service.state.shard import JournalEntry


@pytest.mark.parametrize(
    ("key", "value"),
    [("retention.ms", "60000"), ("retention.bytes", "9999"), ("cleanup.policy", "compact,delete")],
)
def test_a_journal_that_would_lose_entries_is_refused(deploy, key, value):
    kafka = deploy()
    ensure_topic(kafka.admin, kafka.output, 1, JOURNAL_CONFIGS | {key: value})
    with pytest.raises(ValueError, match=f"has {key}={value}, .*set {key}={JOURNAL_CONFIGS[key]}$"):
        own_topic(kafka.admin, kafka.output, 1, JOURNAL_CONFIGS)


def test_a_compacted_output_is_named_at_the_start_and_if_it_is_only_met_later(deploy):
    kafka = deploy()
    ensure_topic(kafka.admin, kafka.output, 1, {"cleanup.policy": "compact"})
    service = kafka.serve()

    topics = Topics(kafka.topic, f"{kafka.topic}-other", "rejected")
    ensure_topic(kafka.admin, topics.journal, 1)
    journal = Journal(kafka.cluster, topics, 0)
    journal.append(JournalEntry(), [Output(kafka.output, [b"{}"], None, 0)])
    named = pytest.raises(ConnectionError, match=r"cleanup\.policy must be delete")
    with named, plain_errors(), riding_out_trouble():
        journal.end()
    journal.close()

    assert service.end(None) == 1
    assert f"the topic {kafka.output} has cleanup.policy=compact" in service.log


def test_a_journal_that_has_expired_is_refused_only_if_an_entry_is_gone(deploy):
    kafka = deploy()
    topics = Topics(kafka.topic, kafka.output, "rejected")
    ensure_topic(kafka.admin, topics.journal, 1)
    for _ in range(4):  # in the place of two entries, each with the marker of its commit
        kafka.producer.send(topics.journal, b"").get()
    kafka.admin.delete_records({TopicPartition(topics.journal, 0): 4})
    prober = kafka.reader().consumer
    assert first_entry(prober, topics, 0, Checkpoint(3, {}, JournalEntry())) == 4
    with pytest.raises(ValueError, match="once had a retention"):
        first_entry(prober, topics, 0, Checkpoint(1, {}, JournalEntry()))
