"""Input records as messages, or the cause for which they become dead letters."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from streamlp.service.state.messages import ONLY_GRAPH, Message, per_recipient
from streamlp.stream.checks import LEAST_WEIGHT, MOST_WEIGHT
from streamlp.stream.messages import REQUIRED_FIELDS
from streamlp.stream.spelling import BLANKS
from streamlp.stream.times import SECONDS_PER_UNIT, TIME_LIMIT, parse_time

LARGEST_RECORD = 256 * 1024  # bytes
LONGEST_ID = 1000  # characters
MOST_RECIPIENTS = 10_000

_INVISIBLE = "".join(blank for blank in BLANKS if not blank.isspace())
_NOT_BLANK = rf"[^\s{_INVISIBLE}]"
# These refuse all that the model would, so a message that is taken in can always be learned.
_CheckedId = Annotated[str, Meta(min_length=1, max_length=LONGEST_ID, pattern=_NOT_BLANK)] | int
_CheckedIds = Annotated[list[_CheckedId], Meta(min_length=1, max_length=MOST_RECIPIENTS)]
_CheckedWeight = Annotated[float, Meta(ge=LEAST_WEIGHT, le=MOST_WEIGHT)]


@dataclass(frozen=True)
class RecordFormat:
    """The names of the fields of a JSON record, and how to read its time."""

    src: str = "src"
    dst: str = "dst"
    time: str | None = "time"  # None: the record's own Kafka timestamp
    weight: str = "weight"
    graph: str | None = None
    time_unit: str = "s"
    future_margin: float = 300.0

    def __post_init__(self) -> None:
        if self.time_unit not in SECONDS_PER_UNIT:
            units = ", ".join(SECONDS_PER_UNIT)
            raise ValueError(f"--time-unit must be one of {units}, not {self.time_unit!r}")
        if len(set(self._names.values())) < len(self._names):
            raise ValueError(f"each field needs a name of its own, not {self._names}")

    @property
    def _names(self) -> dict[str, str]:
        roles = (*REQUIRED_FIELDS, "graph", "weight")
        return {role: name for role in roles if (name := getattr(self, role)) is not None}

    @cached_property
    def _decode(self) -> Callable[[bytes], Any]:
        types: dict[str, tuple[Any, ...]] = {
            "src": (_CheckedId,),
            "dst": (_CheckedId | _CheckedIds,),
            "time": (float | str,),
            "graph": (_CheckedId,),
            "weight": (_CheckedWeight | None, None),
        }
        fields: list[Any] = [(role, *types[role]) for role in self._names]
        return msgspec.json.Decoder(msgspec.defstruct("Record", fields, rename=self._names)).decode

    def parse(self, record: Any, now: float) -> tuple[str, list[Message]]:
        """A Kafka record's graph key and messages. A ValueError says why it has none."""
        if record.value is None:
            raise ValueError("the record has no value")
        if len(record.value) > LARGEST_RECORD:
            raise ValueError(f"the record is larger than {LARGEST_RECORD:,} bytes")
        try:
            fields = self._decode(record.value)
        except RecursionError:
            raise ValueError("the JSON is nested too deeply") from None

        time = record.timestamp / 1000 if self.time is None else fields.time
        if self.time is not None and (type(time) is str or self.time_unit != "s"):
            time = parse_time(time, self.time_unit)
        if time > now + self.future_margin:
            raise ValueError(
                f"the time, {time:.0f} s, is more than {self.future_margin:g} s ahead of the clock:"
                " check the sender's clock, and --time-unit"
            )
        if not abs(time) < TIME_LIMIT:
            raise ValueError(f"the time is not a finite number within ±9e15 seconds: {time}")
        graph = ONLY_GRAPH if self.graph is None else str(fields.graph)
        src, dst, weight = fields.src, fields.dst, fields.weight or 1.0
        message = Message(time, record.partition, record.offset, None, src, dst, weight)
        return graph, per_recipient(message) if type(dst) is list else [message]
