"""Journal entries as they are stored, in Kafka and in checkpoints, and the number of that format.

1  has no number.
2  holds a record with several recipients once, and adds a message's `stated` time and an entry's
   `epochs`, `moved`, `retention`, `tombstones` and `deleted`, and a checkpoint's `resting`.
"""

from typing import TypeVar

import msgspec
from msgspec.structs import replace

from streamlp.service.state.messages import Id, Message, per_recipient
from streamlp.service.state.shard import JournalEntry
from streamlp.stream.spelling import canonical

FORMAT = 2
Content = TypeVar("Content")


class _Numbered(msgspec.Struct):
    format: int = 1


def decode(content: bytes, kind: type[Content], source: object) -> Content:
    """JSON with a `format` field. That is read first, as a newer format may differ in any way."""
    try:
        number = msgspec.json.decode(content, type=_Numbered).format
        if number <= FORMAT:
            return msgspec.json.decode(content, type=kind)
    except ValueError as error:
        raise ValueError(f"{source} is damaged: {error}") from None
    raise ValueError(
        f"{source} is from a newer streamlp: its format is {number}, and this release reads up to"
        f" {FORMAT}. Upgrade streamlp"
    )


def pack(entry: JournalEntry) -> JournalEntry:
    arrived = {key: _per_record(messages) for key, messages in entry.arrived.items()}
    return replace(entry, format=FORMAT, arrived=arrived)


def unpack(stored: JournalEntry) -> JournalEntry:
    arrived = {
        key: [message for record in records for message in per_recipient(record)]
        for key, records in stored.arrived.items()
    }
    if stored.format == 1:
        for messages in arrived.values():
            messages[:] = [m._replace(src=_visible(m.src), dst=_visible(m.dst)) for m in messages]
        for forget in stored.forgotten:
            forget.id = str(_visible(forget.id))
    return replace(stored, arrived=arrived)


def _per_record(messages: list[Message]) -> list[Message]:
    """Undoes `per_recipient`, for each unbroken run of a record's recipients."""
    records: list[Message] = []
    follower = None  # the place of the message that would go on with the last run
    for message in messages:
        if message.recipient is None:
            records.append(message)
            follower = None
            continue
        if (message.partition, message.offset, message.recipient) != follower:
            records.append(message._replace(dst=[]))
        records[-1].dst.append(message.dst)
        follower = (message.partition, message.offset, message.recipient + 1)
    return records


def _visible(id: Id) -> Id:
    """Format 1 may hold an id of invisible blanks, which a model refuses. Its escape stands in."""
    return id if canonical(str(id)) else str(id).encode("unicode_escape").decode()
