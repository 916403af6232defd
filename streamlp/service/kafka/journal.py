"""A shard's journal in Kafka. Each entry is written in one transaction with its outputs."""

import time
from collections.abc import Iterator
from contextlib import closing, suppress

import msgspec
from kafka import OffsetAndMetadata, TopicPartition, errors

from streamlp.service.kafka.background import Background
from streamlp.service.kafka.interface import Clients, Consumer
from streamlp.service.kafka.outputs import Output
from streamlp.service.kafka.topics import Topics
from streamlp.service.state.folder import Checkpoint
from streamlp.service.state.formats import decode, pack, unpack
from streamlp.service.state.shard import JournalEntry

TRANSACTION_SECONDS = 60

_PIECE = 200_000  # bytes; an entry takes as many records as it needs
_LAST_PIECE = b"end"
_FENCED = (errors.ProducerFencedError, errors.InvalidProducerEpochError)


class Superseded(ValueError):
    """Another replica has taken the shard over."""

    def __init__(self) -> None:
        super().__init__("another replica has taken over, so this one has stopped")


class Journal:
    """Opening it ends the previous writer's transaction, and stops that writer for good."""

    def __init__(self, clients: Clients, topics: Topics, shard: int) -> None:
        self._clients = clients
        self._topics = topics
        self._place = TopicPartition(topics.journal, shard)
        self._producer = clients.producer(
            transactional_id=f"{topics.group}.{shard}",
            transaction_timeout_ms=TRANSACTION_SECONDS * 1000,
            # A transaction begun just after another is often told to try again.
            retry_backoff_ms=10,
        )
        self._writer = Background(timeout=TRANSACTION_SECONDS)
        self._writer.start(self._producer.init_transactions)

    def append(self, entry: JournalEntry, outputs: list[Output]) -> None:
        """Starts to commit an entry, once the one before it is committed."""
        self._writer.start(self._commit, entry, outputs)

    def end(self) -> int:
        """Waits until every entry is committed, and returns the offset after the last."""
        return int(self._writer.wait())

    def check(self) -> None:
        """Raises what `end` would, without waiting."""
        self._writer.check()

    def entries(self, start: int) -> Iterator[JournalEntry]:
        """The committed entries from an offset on."""
        # Appending first gives the reading a known last record to reach.
        self.append(JournalEntry(), [])
        end = self.end()
        source = f"the journal {self._topics.journal}"
        pieces = []
        with closing(self._clients.consumer()) as consumer:
            consumer.assign([self._place])
            consumer.seek(self._place, start)
            while start < end:
                batch = consumer.poll(timeout_ms=TRANSACTION_SECONDS * 1000).get(self._place)
                if not batch:
                    raise TimeoutError("the journal could not be read")
                for record in batch:
                    if record.offset >= end:
                        raise Superseded
                    pieces.append(record.value)
                    if record.key == _LAST_PIECE:
                        yield unpack(decode(b"".join(pieces), JournalEntry, source))
                        pieces.clear()
                start = batch[-1].offset + 1

    def close(self) -> None:
        with suppress(errors.KafkaTimeoutError):  # of records whose transaction is lost anyway
            self._producer.close(timeout=0)

    def _commit(self, entry: JournalEntry, outputs: list[Output]) -> int:
        producer, began = self._producer, time.time()
        offsets = {
            TopicPartition(self._topics.input, partition): OffsetAndMetadata(offset)
            for partition, offset in entry.positions.items()
        }
        try:
            producer.begin_transaction()
            outputs = outputs + self._pieces(entry)
            sent = [record for output in outputs for record in producer.send_many(*output)]
            if offsets:  # only for tools that watch a group's lag: recovery goes by the journal
                producer.send_offsets_to_transaction(offsets, self._topics.group)
            producer.flush()
            for record in sent:
                if not record.succeeded():  # which a flush does not raise for
                    record.get()
            producer.commit_transaction()
        except errors.KafkaError as error:
            fenced = any(isinstance(cause, _FENCED) for cause in (error, *error.args))
            # The brokers also fence a writer whose transaction takes too long.
            if fenced and time.time() - began < TRANSACTION_SECONDS:
                raise Superseded from None
            raise
        return int(sent[-1].get().offset) + 1

    def _pieces(self, entry: JournalEntry) -> list[Output]:
        (topic, shard), stored = self._place, msgspec.json.encode(pack(entry))
        starts = range(0, len(stored), _PIECE)
        *pieces, last = (stored[at : at + _PIECE] for at in starts)
        firsts = [Output(topic, pieces, None, shard)] if pieces else []
        return [*firsts, Output(topic, [last], _LAST_PIECE, shard)]


def first_entry(prober: Consumer, topics: Topics, shard: int, saved: Checkpoint | None) -> int:
    """The offset from which to repeat the journal. `prober` reads uncommitted.

    Refuses a state folder that this journal does not continue, before any writer is stopped.
    """
    place = TopicPartition(topics.journal, shard)
    first, end = prober.beginning_offsets([place])[place], prober.end_offsets([place])[place]
    # At the checkpoint's own offset lies no entry, but the marker of the last commit.
    if (saved.journal_offset + 1 < first) if saved else (end > 0):
        expired = (
            f". Or else {topics.journal} once had a retention, which has deleted entries: then"
            " start afresh, with a new --state and --output-topic"
        )
        raise ValueError(
            f"{topics.output} has been written from another state folder, or from a later state of"
            " this one: give that folder as --state, or choose a new --output-topic"
            + (expired if saved else "")
        )
    if saved and saved.journal_offset > end:
        raise ValueError(
            f"the topic {topics.journal} lacks entries that the state folder has seen: it has been"
            " deleted or has lost data. Start afresh, with a new --state and --output-topic"
        )
    return int(max(first, saved.journal_offset)) if saved else 0
