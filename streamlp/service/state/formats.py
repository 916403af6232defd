"""Steps as the journal and the checkpoints hold them, and the number of that format.

1  has no number.
2  holds a record with several recipients once, and adds `epochs`, `moved`, `retention` and
   `tombstones`.
"""

from typing import TypeVar

import msgspec

from streamlp.service.state.messages import Id, Message
from streamlp.service.state.redating import Move
from streamlp.service.state.shard import Forget, Step
from streamlp.service.state.tombstones import Tombstone
from streamlp.stream.spelling import canonical

FORMAT = 2

# A `Message`, or one for each of a list of recipients, which are numbered from the fourth field.
_Row = tuple[float, int, int, int | None, Id, Id | list[Id], float]
Content = TypeVar("Content")


class StoredStep(msgspec.Struct, omit_defaults=True):
    format: int = 1
    positions: dict[int, int] = {}
    epochs: dict[int, tuple[int, int]] = {}
    rejected: int = 0
    arrived: dict[str, list[_Row]] = {}
    moved: dict[str, list[Move]] = {}
    forgotten: list[Forget] = []
    tombstones: list[Tombstone] = []
    retention: str | None = None
    released: dict[str, int] = {}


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


def pack(step: Step) -> StoredStep:
    fields = msgspec.structs.asdict(step)
    fields["arrived"] = {key: _rows(messages) for key, messages in step.arrived.items()}
    return StoredStep(FORMAT, **fields)


def unpack(stored: StoredStep) -> Step:
    fields = {name: getattr(stored, name) for name in Step.__struct_fields__}
    fields["arrived"] = {key: _messages(rows) for key, rows in stored.arrived.items()}
    step = Step(**fields)
    if stored.format == 1:
        for messages in step.arrived.values():
            messages[:] = [m._replace(src=_visible(m.src), dst=_visible(m.dst)) for m in messages]
        for forget in step.forgotten:
            forget.id = str(_visible(forget.id))
    return step


def _rows(messages: list[Message]) -> list[_Row]:
    rows: list[_Row] = []
    recipients: list[Id] = []
    follower = None  # the place of the message that would go on with the last row
    for message in messages:
        if message.recipient is None:
            rows.append(message[:7])
            follower = None
            continue
        time, partition, offset, index, src, dst, weight, _ = message
        if (partition, offset, index) != follower:
            recipients = []
            rows.append((time, partition, offset, index, src, recipients, weight))
        recipients.append(dst)
        follower = (partition, offset, message.recipient + 1)
    return rows


def _messages(rows: list[_Row]) -> list[Message]:
    messages = []
    for time, partition, offset, first, src, dst, weight in rows:
        recipients = enumerate(dst, first or 0) if isinstance(dst, list) else [(first, dst)]
        messages += [Message(time, partition, offset, i, src, to, weight) for i, to in recipients]
    return messages


def _visible(id: Id) -> Id:
    """Format 1 may hold an id of invisible blanks, which a model refuses. Its escape stands in."""
    return id if canonical(str(id)) else str(id).encode("unicode_escape").decode()
