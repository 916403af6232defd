"""The part of the predictor that raises alerts, and tells of their incidents."""

from typing import Any

import numpy as np

from streamlp.alerts import surprise
from streamlp.alerts.reasons import causes, reasons
from streamlp.alerts.signs import is_of_destination
from streamlp.compiled import Array
from streamlp.graph.schema import NONE
from streamlp.model.ids import Id, Side
from streamlp.model.learner import WATCH, Learner
from streamlp.model.lists import check_count
from streamlp.stream import checks
from streamlp.stream.times import Time, seconds
from streamlp.utils.locking import locked
from streamlp.utils.table import Table, with_gaps


class Watching(Learner):
    @property
    def n_alerts(self) -> int:
        return self._detector.n_alerts

    def watch_one(self, src: Id, dst: Id, time: Time, weight: float = 1.0) -> dict[str, Any]:
        """`watch_many` for one message: its row, as a dict."""
        return next(self.watch_many([src], [dst], [seconds(time)], [weight]).records())

    def watch_many(self, src: Any, dst: Any = None, time: Any = None, weight: Any = None) -> Table:
        """`process_many`, which also says how odd each message is, and flags the oddest.

        The table has score, surprise, anomaly and alert, and of an alert its cause, its reason
        and its incident's number.
        """
        verdicts = self._learn(src, dst, time, weight, WATCH)
        is_alert = verdicts["incident"] > 0
        evidence = verdicts["evidence"][is_alert]
        return Table(
            score=verdicts["score"].copy(),
            surprise=surprise(verdicts["score"]),
            anomaly=verdicts["anomaly"].copy(),
            alert=is_alert,
            cause=with_gaps(causes(evidence), is_alert),
            reason=with_gaps(reasons(evidence), is_alert),
            incident=verdicts["incident"].copy(),
        )

    @locked
    def incidents(
        self,
        account: Id | None = None,
        side: Side | None = None,
        k: int | None = None,
        numbers: Any = None,
        since: Time | None = None,
    ) -> Table:
        """The alerts of `watch_many`, grouped by account and episode, oddest first.

        `account`, `side` and `numbers` pick some of them, `since` those with an alert at that time
        or later, and `k` is the most to give.
        """
        if side not in ("src", "dst", None):
            raise ValueError(f'side must be "src" or "dst", not {side!r}')
        if k is not None:
            check_count(k, "k")
        found = self._detector.incidents
        if numbers is not None:
            found = self._detector.numbered(_whole_numbers(numbers))
        if since is not None:
            found = found[found["end"] >= seconds(since)]
        if account is not None:
            ends: list[Side] = [side] if side else ["src", "dst"]
            found = found[np.isin(found["account"], [self.ids.number(account, e) for e in ends])]
        if side:
            found = found[_sides(found) == side]
        found = found[np.argsort(-found["anomaly"], kind="stable")[:k]]
        return Table(
            incident=found["number"].copy(),
            account=self._names(found["account"]),
            cause=causes(found["evidence"]),
            reason=np.array(reasons(found["evidence"]), object),
            **{name: found[name].copy() for name in ("anomaly", "alerts", "start", "end")},
            side=_sides(found),
            partner=self._names(found["partner"]),
        )

    def _names(self, nodes: Array) -> list[Id]:
        return [None if node == NONE else self.ids.name(node) for node in nodes.tolist()]


def _sides(incidents: Array) -> Array:
    return np.where(is_of_destination(incidents["evidence"]["sign"]), "dst", "src").astype(object)


def _whole_numbers(given: Any) -> Array:
    numbers = np.asarray(*checks.columns(numbers=given))
    if numbers.size and numbers.dtype.kind not in "iu":
        raise ValueError(f"numbers must be those of incidents, such as [1, 2], not {given!r}")
    return numbers
