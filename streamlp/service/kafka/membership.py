"""The consumer group, which only says which partitions are this replica's.

Safety does not rest on it: whoever opens a shard stops that shard's previous owner.
"""

import time
from contextlib import suppress

from kafka import errors
from kafka.coordinator.assignors.sticky.sticky_assignor import StickyPartitionAssignor
from kafka.structs import MemberState

from streamlp.service.kafka.clients import KafkaCluster
from streamlp.service.kafka.topics import Topics

# Brokers refuse a timeout outside their limits without naming them. By default they take the first.
_SESSION_SECONDS = (6, 10, 20, 45, 120, 300)
_SETTLING_SESSIONS = 1.5  # a rebalance may wait for one session of a dead member


class Membership:
    def __init__(self, cluster: KafkaCluster, topics: Topics) -> None:
        self._cluster = cluster
        self._topics = topics
        self._session, *self._untried = _SESSION_SECONDS
        self._join()

    def shards(self) -> set[tuple[int, ...]] | None:
        """None while the group has not settled."""
        try:
            self._member.poll(timeout_ms=200, max_records=1)
        except errors.InvalidSessionTimeoutError:
            if not self._untried:
                raise
            self._session = self._untried.pop(0)
            self.close()
            self._join()
            return None
        places = self._member.assignment()
        with suppress(KeyError):  # the group has moved on meanwhile
            self._member.pause(*places)  # each shard reads its partition for itself
            if self._member.group_metadata().state == MemberState.STABLE:
                self._settled = time.monotonic()
                return {(place.partition,) for place in places}
        # The client never finishes a rebalance that new metadata began, if a poll ends midway.
        if time.monotonic() - self._settled > _SETTLING_SESSIONS * self._session:
            self.close()
            self._join()
        return None

    def close(self) -> None:
        self._member.close(autocommit=False, timeout_ms=2000)

    def _join(self) -> None:
        self._member = self._cluster.consumer(
            group_id=self._topics.group,
            partition_assignment_strategy=[StickyPartitionAssignor],
            session_timeout_ms=1000 * self._session,
            heartbeat_interval_ms=500,
            metadata_max_age_ms=5000,  # so that new partitions are soon noticed
            auto_offset_reset="latest",
        )
        self._member.subscribe([self._topics.input])
        self._settled = time.monotonic()
