"""The consumer group, which only says which partitions are this copy's.

Safety does not rest on it: whoever opens a shard stops that shard's previous owner.
"""

from contextlib import suppress

from kafka.coordinator.assignors.sticky.sticky_assignor import StickyPartitionAssignor
from kafka.structs import MemberState

from streamlp.service.settings import Settings


class Membership:
    def __init__(self, settings: Settings) -> None:
        self._member = settings.cluster.consumer(
            group_id=settings.topics.group,
            partition_assignment_strategy=[StickyPartitionAssignor],
            session_timeout_ms=6000,  # the least that brokers allow by default
            heartbeat_interval_ms=500,
            metadata_max_age_ms=5000,  # so that new partitions are soon noticed
            auto_offset_reset="latest",
        )
        self._member.subscribe([settings.topics.input])

    def shards(self) -> set[tuple[int, ...]] | None:
        """None while the group has not settled."""
        self._member.poll(timeout_ms=200, max_records=1)
        places = self._member.assignment()
        with suppress(KeyError):  # the group has moved on meanwhile
            self._member.pause(*places)  # each shard reads its partition for itself
            if self._member.group_metadata().state == MemberState.STABLE:
                return {(place.partition,) for place in places}
        return None

    def close(self) -> None:
        self._member.close(autocommit=False, timeout_ms=2000)
