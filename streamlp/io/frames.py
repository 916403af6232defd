"""A whole table or log, given to a model in place of its columns."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamlp.io.reading import MessageLog, read_log
from streamlp.io.reading.columns import choose_columns
from streamlp.io.reading.options import Options
from streamlp.io.reading.tables import with_index
from streamlp.stream import checks
from streamlp.stream.messages import Messages

_SAMPLE_ROWS = 20


def in_time_order(source: Any, bipartite: bool, take: Callable[..., NDArray[Any]]) -> NDArray[Any]:
    """Calls `take(src, dst, time, weight)` on sorted batches. Its scores, in the source's order."""
    if isinstance(source, MessageLog):
        source.check_kinds(bipartite)
        return np.concatenate(
            [take([], [], [], None), *(take(*batch) for batch in source.batches())]
        )
    messages = _messages(source, bipartite)
    order = np.argsort(messages.time, kind="stable")
    scores = take(*messages.take(order))
    if len(scores):
        scores[order] = scores.copy()
    return scores


def _messages(table: Any, bipartite: bool) -> Messages:
    """One for each row, read as if the columns had been given.

    `read_log` would guess the unit of times and repair wrong ones, batch by batch, and may make
    several messages of a row, or none.
    """
    table = table._asdict() if isinstance(table, Messages) else with_index(table)
    if (headings := checks.headings(table)) is None:
        raise ValueError(
            f"give src, dst and time, or one table or log, not a {type(table).__name__}: "
            "read_log makes a log of files and of rows"
        )
    sample = list(zip(*(_head(table[heading]) for heading in headings), strict=False))
    with _pointing_to_read_log():
        chosen = choose_columns(list(map(str, headings)), sample, Options())
    names = {role: [headings[at] for at in found] for role, found in chosen.positions.items()}
    given = {role: table[first] for role, (first, *_) in names.items()}
    columns = dict(zip(given, checks.columns(**given), strict=True))
    src, dst, time = (_array(columns[role]) for role in ("src", "dst", "time"))
    if len(time) and chosen.two_kinds and not bipartite:
        read_log(table).check_kinds(bipartite)
    if len(time) and (isinstance(time[0], str) or names["time"][1:]):
        time = _parsed([table[name] for name in names["time"]])
    weight = checks.weight_array(columns["weight"]) if "weight" in names else np.ones(len(time))
    return Messages(src, dst, checks.time_array(time), weight)


@contextmanager
def _pointing_to_read_log() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        cause = str(error).removeprefix("list: ")
        raise ValueError(f"{cause}. Such options go to read_log(table, ...)") from None


def _head(column: Any) -> list[str]:
    return [] if checks.is_scalar(column) else list(map(str, islice(column, _SAMPLE_ROWS)))


def _array(column: Any) -> NDArray[Any]:
    return np.fromiter(column, object, len(column)) if isinstance(column, list) else column


def _parsed(parts: list[Any]) -> NDArray[np.float64]:
    """Times as text, or as a date and a clock, read by the rules for files."""
    texts = [" ".join(map(str, cells)) for cells in zip(*parts, strict=True)]
    with _pointing_to_read_log():
        rows, _, times, _ = read_log([(i, i, text) for i, text in enumerate(texts)]).messages()
    return times[np.argsort(rows.astype(np.int64))]
