"""How one model's ids and times are put into words."""

from collections.abc import Sequence

from streamlp.graph.schema import NONE
from streamlp.model.ids import Id, Ids, Side
from streamlp.stream.times import DAY, HOUR, coarse_gap
from streamlp.utils.formatting import counted

_UNITS = {"year": 365 * DAY, "month": 30 * DAY, "day": DAY, "hour": HOUR, "minute": 60, "second": 1}
_SLACK = 1.1  # February is a month too


class Voice:
    """`timestamps` are the stream's latest. A model that `drops` old links cannot say "never"."""

    def __init__(self, ids: Ids, bipartite: bool, timestamps: Sequence[float], drops: bool) -> None:
        self.ids, self._bipartite = ids, bipartite
        self.on_record = " on record" if drops else ""
        self._grain = _unit_of(_SLACK * coarse_gap(timestamps))

    def name(self, id: Id, side: Side) -> str:
        """The id as first given, with its side if a bipartite graph has it on the other too."""
        number, other = self.ids.number(id, side), "dst" if side == "src" else "src"
        name = str(id if number == NONE else self.ids.name(number))
        if self._bipartite and self.ids.number(id, other) != NONE:  # type: ignore[arg-type]
            return f"{'sender' if side == 'src' else 'destination'} {name}"
        return name

    def is_now(self, age: float) -> bool:
        return age < _UNITS[self._grain]

    def ago(self, age: float) -> str:
        if not self.is_now(age):
            return f"{span(age)} ago"
        return "just now" if self._grain == "second" else f"within the last {self._grain}"


def span(seconds: float) -> str:
    """Rounded down.

    >>> span(250)
    '4 minutes'
    """
    unit = _unit_of(seconds)
    return counted(seconds // _UNITS[unit], unit)


def _unit_of(seconds: float) -> str:
    return next((unit for unit, length in _UNITS.items() if seconds >= length), "second")
