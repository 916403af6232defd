"""Keeping a forgotten id from coming back with records that were written, but not yet read."""

import hashlib
from collections.abc import Mapping

from msgspec import Struct

from streamlp.model.ids import Side, text_of
from streamlp.service.state.messages import Id, Message


class Tombstone(Struct):
    graph: str
    digest: str  # of the id, which must not be stored
    sides: list[Side]
    ends: dict[int, int]  # where the partitions with unread records ended at the forget

    def covers(self, message: Message) -> bool:
        return message.offset < self.ends.get(message.partition, 0) and any(
            digest_of(getattr(message, side)) == self.digest for side in self.sides
        )

    def is_passed(self, positions: Mapping[int, int]) -> bool:
        return all(positions.get(partition, 0) >= end for partition, end in self.ends.items())


def digest_of(id: Id) -> str:
    return hashlib.sha256(text_of(id).encode()).hexdigest()


def uncovered(
    arrived: dict[str, list[Message]], tombstones: list[Tombstone]
) -> dict[str, list[Message]]:
    arrived = dict(arrived)
    for tombstone in tombstones:
        if messages := arrived.get(tombstone.graph):
            arrived[tombstone.graph] = [m for m in messages if not tombstone.covers(m)]
    return {key: messages for key, messages in arrived.items() if messages}
