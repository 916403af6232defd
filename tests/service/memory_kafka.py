"""A Kafka in memory: streamlp/service/kafka/interface.py, and enough to create topics.

It has offsets, transactions with their markers, fencing and deleted records, but no groups.
"""

import json
import time
from collections import defaultdict
from dataclasses import dataclass, field
from threading import RLock
from types import SimpleNamespace

from kafka import TopicPartition, errors


@dataclass
class Transaction:
    state: str = "open"  # or "committed", "aborted", or "marker" for the record that ends one
    places: set = field(default_factory=set)


@dataclass
class Record:
    topic: str
    partition: int
    offset: int
    key: bytes | None
    value: bytes | None
    transaction: Transaction
    timestamp: int = 0
    leader_epoch: int = 0


COMMITTED, MARKER = Transaction("committed"), Transaction("marker")


class MemoryKafka:
    """Stands in for a `KafkaCluster`, and is its own admin client."""

    brokers = "memory"

    def __init__(self, fetch=500):
        self.fetch = fetch  # the most records of one partition that a poll gives
        self.lock = RLock()
        self.topics = {}
        self.logs = defaultdict(list)
        self.firsts = defaultdict(int)
        self.writers = {}  # by transactional id, the only producer that is not fenced

    def admin(self):
        return self

    def consumer(self, isolation_level="read_committed"):
        return Consumer(self, isolation_level == "read_committed")

    def producer(self, transactional_id, **_):
        return Producer(self, transactional_id)

    def append(self, place, value, key=None, transaction=COMMITTED):
        with self.lock:
            log = self.logs[place]
            log.append(Record(*place, len(log), key, value, transaction))
            return log[-1]

    def readable(self, topic):
        """The values that a `read_committed` reader of the whole topic gets."""
        places = [TopicPartition(topic, p) for p in range(self.topics[topic]["num_partitions"])]
        ends = self.consumer().end_offsets(places)
        records = (r for p in places for r in self.logs[p][self.firsts[p] : ends[p]])
        return [json.loads(r.value) for r in records if r.transaction.state == "committed"]

    def delete_records(self, before, timeout_ms=None):
        for place, offset in before.items():
            self.firsts[place] = max(self.firsts[place], offset)

    def create_topics(self, wanted, raise_errors=True):
        self.topics |= wanted
        return {"topics": [{"error_code": 0}]}

    def describe_topics(self, names):
        (name,) = names
        if name not in self.topics:
            return [{"error_code": errors.UnknownTopicOrPartitionError.errno}]
        partitions = range(self.topics[name]["num_partitions"])
        return [{"error_code": 0, "topic_id": f"id of {name}", "partitions": partitions}]

    def describe_configs(self, resources, config_filter):
        configs = self.topics[name := resources[0].name]["configs"]
        return {"topic": {name: {key: {"value": value} for key, value in configs.items()}}}

    def wait_for_topics(self, names):
        pass

    def close(self):
        pass


class Consumer:
    def __init__(self, kafka, only_committed):
        self._kafka, self._only_committed = kafka, only_committed
        self._positions, self._paused = {}, set()

    def assign(self, partitions):
        self._positions = dict.fromkeys(partitions)

    def pause(self, *partitions):
        self._paused |= set(partitions)

    def resume(self, *partitions):
        self._paused -= set(partitions)

    def seek(self, partition, offset):
        self._positions[partition] = offset

    def position(self, partition, timeout_ms):
        return self._positions[partition]

    def poll(self, timeout_ms, max_records=5000):
        batches = {}
        for place, end in self.end_offsets(sorted(self._positions.keys() - self._paused)).items():
            log, start = self._kafka.logs[place], self._positions[place]
            if not self._kafka.firsts[place] <= start <= len(log):
                raise errors.OffsetOutOfRangeError({place: start})
            wanted = [r for r in log[start:end] if r.transaction.state == "committed"]
            if batch := wanted[: min(self._kafka.fetch, max_records)]:
                batches[place] = batch
            self._positions[place] = batch[-1].offset + 1 if batch != wanted else max(start, end)
        if timeout_ms and not batches:
            time.sleep(0.002)
        return batches

    def beginning_offsets(self, partitions):
        return {place: self._kafka.firsts[place] for place in partitions}

    def end_offsets(self, partitions, timeout_ms=None):
        """For a `read_committed` reader, a partition ends where an open transaction begins."""
        with self._kafka.lock:
            ends = {}
            for place in partitions:
                log = self._kafka.logs[place]
                open_at = (r.offset for r in log if r.transaction.state == "open")
                ends[place] = next(open_at, len(log)) if self._only_committed else len(log)
            return ends

    def close(self):
        pass


class Producer:
    def __init__(self, kafka, transactional_id):
        self._kafka, self._id = kafka, transactional_id
        self._transaction = None

    def init_transactions(self):
        with self._kafka.lock:
            if previous := self._kafka.writers.get(self._id):
                previous.abort_transaction()
            self._kafka.writers[self._id] = self

    def begin_transaction(self):
        self._transaction = Transaction()

    def send(self, topic, value, key=None, *, partition):
        with self._kafka.lock:
            self._refuse_if_fenced()
            self._transaction.places.add(place := TopicPartition(topic, partition))
            record = self._kafka.append(place, value, key, self._transaction)
        return SimpleNamespace(succeeded=lambda: True, get=lambda: record)

    def send_many(self, topic, values, key, partition):
        return [self.send(topic, value, key, partition=partition) for value in values]

    def send_offsets_to_transaction(self, offsets, group):
        self._refuse_if_fenced()

    def flush(self):
        pass

    def commit_transaction(self):
        self._end("committed")

    def abort_transaction(self):
        self._end("aborted")

    def close(self, timeout):
        """Leaves a transaction open, as a killed process does."""

    def _end(self, state):
        with self._kafka.lock:
            self._refuse_if_fenced()
            if transaction := self._transaction:
                transaction.state, self._transaction = state, None
                for place in transaction.places:
                    self._kafka.append(place, None, None, MARKER)

    def _refuse_if_fenced(self):
        if self._kafka.writers[self._id] is not self:
            raise errors.ProducerFencedError
