"""How well `rate` matches the messages that come, printed as Markdown tables.

    STREAMLP_DATA=folder python -m replay.rates [--part validation] [--streams ...] [--write]

Rates are integrated over time by importance sampling, and summed over a sample of the senders and
pairs in which each has a known chance. Messages are counted in full. docs/activity.md has more.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from replay.benchmarks.streams import real_streams
from replay.records import STREAMS
from replay.tables import DOCS, markdown_table, rewrite
from streamlp import LinkPredictor
from streamlp.compiled import Array
from streamlp.evaluation.parts import find_part
from streamlp.stream.messages import Messages
from streamlp.stream.times import DAY, HOUR

TIMED_STREAMS = ("CollegeMsg", "Enron", "Wikipedia", "email-Eu-core", "MathOverflow")
EDGES = np.array([0.001, 0.01, 0.1, 1, 10])  # of the buckets, in messages a day
PROBES, MOST_DAYS, TIMES_A_DAY = 1500, 40, 12
FRESHEST = 40  # senders or pairs that every sample holds; the chance of the others falls by rank
LEAST_MESSAGES = 30  # in a bucket that is shown


@dataclass
class Tally:
    """Messages that came and that were expected, by day or by bucket."""

    came: Array
    expected: Array

    @classmethod
    def of(cls, size: int) -> "Tally":
        return cls(np.zeros(size), np.zeros(size))


def _buckets() -> dict[str, Tally]:
    return {kind: Tally.of(len(EDGES) + 1) for kind in ("senders", "pairs")}


@dataclass
class Calibration:
    hours: Tally  # of the whole stream, over the days that were measured
    buckets: dict[str, Tally] = field(default_factory=_buckets)


class Units:
    """A stream's senders, or its directed pairs. Each is known from its first message on."""

    def __init__(self, messages: Messages, kind: str) -> None:
        self.messages, self.kind = messages, kind
        src, dst = (np.unique(ids, return_inverse=True)[1] for ids in messages[:2])
        codes = src if kind == "senders" else src * (dst.max() + 1) + dst
        _, self.first, self.of_row = np.unique(codes, return_index=True, return_inverse=True)
        self.latest, self.learned = np.full(len(self.first), -1), 0

    def known_among(self, rows: slice) -> Array:
        units = self.of_row[rows]
        return units[self.first[units] < rows.start]

    def sample(self, learned: int, size: int, random: np.random.Generator) -> tuple[Array, Array]:
        """Some that are known after so many messages, and how many each stands for."""
        self.latest[self.of_row[self.learned : learned]] = np.arange(self.learned, learned)
        self.learned = learned
        rows = np.sort(self.latest[self.latest >= 0])[::-1]
        chances = np.minimum(size / np.arange(1, len(rows) + 1), 1)
        is_drawn = random.random(len(rows)) < chances
        return self.of_row[rows[is_drawn]], 1 / chances[is_drawn]

    def rates(self, model: LinkPredictor, units: Array, time: float) -> Array:
        src, dst = (ids[self.first[units]] for ids in self.messages[:2])
        rates = model.rate_many(src, dst, time)
        return rates if self.kind == "pairs" else rates / model.score_many(src, dst, time)


def _add(counts: Array, rates: Array, amounts: Array | float) -> None:
    np.add.at(counts, EDGES.searchsorted(rates), amounts)


def _learning(model: LinkPredictor, messages: Messages, times: Array) -> Iterator[int]:
    """Yields how many messages come before each time, when the model has learned just those."""
    for stop in messages.time.searchsorted(times).tolist():
        if stop > model.n_messages:
            model.learn_many(*messages.take(slice(model.n_messages, stop)))
            model.close_timestamp()
        yield stop


def _hourly(messages: Messages, start: float, days: int) -> Array:
    return np.diff(messages.time.searchsorted(start + HOUR * np.arange(24 * days + 1))) * 1.0


def as_it_goes(model: LinkPredictor, messages: Messages, start: float, days: int) -> Calibration:
    """Each rate is asked of a model that has learned every earlier message."""
    random, end = np.random.default_rng(0), start + days * DAY
    stamps = np.unique(messages.time[(messages.time >= start) & (messages.time < end)])
    result = Calibration(Tally(_hourly(messages, start, days), np.zeros(24 * days)))
    units = [Units(messages, kind) for kind in result.buckets]

    # Time is cut at every message and hour. A piece is probed at one moment, and the chance that
    # its senders and pairs are asked about is half by its length, and half the same for all.
    cuts = np.union1d(stamps, start + HOUR * np.arange(24 * days + 1))
    lengths = np.diff(cuts)
    probes = cuts[:-1] + lengths * random.uniform(1e-3, 1 - 1e-3, len(lengths))
    chances = np.minimum(PROBES / 2 * (lengths / (end - start) + 1 / len(lengths)), 1)
    is_asked = random.random(len(lengths)) < chances
    for piece, learned in enumerate(_learning(model, messages, probes)):
        time, length = probes[piece], lengths[piece] / DAY
        [rate] = model.inspect().messages_per_day(probes[piece : piece + 1])
        result.hours.expected[int((time - start) // HOUR)] += rate * length
        coming = slice(learned, messages.time.searchsorted(cuts[piece + 1], "right"))
        for some in units:
            tally = result.buckets[some.kind]
            if is_asked[piece]:
                drawn, stands_for = some.sample(learned, FRESHEST, random)
                rates = some.rates(model, drawn, time)
                _add(tally.expected, rates, rates * stands_for * length / chances[piece])
            if len(real := some.known_among(coming)):
                _add(tally.came, some.rates(model, real, cuts[piece + 1]), 1)
    return result


def ahead(model: LinkPredictor, messages: Messages, start: float, days: int) -> Calibration:
    """Each day's rates are all asked at the midnight before it."""
    random, midnights = np.random.default_rng(0), start + DAY * np.arange(days)
    result = Calibration(Tally(_hourly(messages, start, days), np.zeros(24 * days)))
    units = [Units(messages, kind) for kind in result.buckets]
    for day, learned in enumerate(_learning(model, messages, midnights)):
        hours = midnights[day] + HOUR * (np.arange(24) + 0.5)
        result.hours.expected[24 * day :][:24] = model.inspect().messages_per_day(hours) / 24
        times = midnights[day] + DAY / TIMES_A_DAY * (np.arange(TIMES_A_DAY) + random.random())
        coming = slice(learned, messages.time.searchsorted(midnights[day] + DAY))
        for some in units:
            drawn, stands_for = some.sample(learned, 10 * FRESHEST, random)
            asked, tally = np.r_[drawn, some.known_among(coming)], result.buckets[some.kind]
            rates = np.mean([some.rates(model, asked, time) for time in times], axis=0)
            _add(tally.expected, rates[: len(drawn)], rates[: len(drawn)] * stands_for)
            _add(tally.came, rates[len(drawn) :], 1)
    return result


WAYS = {"as it goes": as_it_goes, "a day ahead": ahead}


def measure(messages: Messages, model: LinkPredictor, part: str) -> dict[str, Calibration]:
    """Over the part's first whole days."""
    rows = find_part(part, partial(np.quantile, messages.time)).rows(messages.time)
    start = (messages.time[rows.start] // DAY + 1) * DAY
    days = min(int((messages.time[rows.stop - 1] - start) // DAY), MOST_DAYS)
    if not model.bipartite:
        messages = messages.take(messages.src != messages.dst)
    return {name: way(model.clone(), messages, start, days) for name, way in WAYS.items()}


def _stream_cells(hours: Tally) -> list[str]:
    came, expected = (counts.reshape(-1, 24).sum(axis=1) for counts in (hours.came, hours.expected))
    quietest = np.argsort(hours.expected)[: len(hours.came) // 3]
    return [
        f"{len(came)}",
        f"{came.sum() / expected.sum():.2f}",
        f"{abs(came - expected).sum() / came.sum():.0%}",
        *(f"{one[quietest].sum() / one.sum():.1%}" for one in (hours.expected, hours.came)),
    ]


def _bucket_cells(tally: Tally) -> list[str]:
    return [
        f"{came / expected:.2f}" if expected and max(came, expected) >= LEAST_MESSAGES else "–"
        for came, expected in zip(tally.came, tally.expected, strict=True)
    ]


def tables(results: dict[str, dict[str, Calibration]]) -> dict[str, str]:
    runs = [([name, way], one) for name, both in results.items() for way, one in both.items()]
    headings = ["Days", "Came / expected", "A day's error", "Quiet hours: expected", "Came"]
    buckets = [f"Under {EDGES[0]:g}", *(f"From {edge:g}" for edge in EDGES)]
    whole = [[*keys, *_stream_cells(one.hours)] for keys, one in runs]
    return {"stream": markdown_table(["Stream", "Asked", *headings], whole)} | {
        kind: markdown_table(
            ["Stream", "Asked", *buckets],
            [[*keys, *_bucket_cells(one.buckets[kind])] for keys, one in runs],
        )
        for kind in ("senders", "pairs")
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--streams", nargs="+", choices=TIMED_STREAMS, default=TIMED_STREAMS)
    parser.add_argument("--part", choices=["test", "validation"], default="test")
    parser.add_argument("--write", action="store_true", help="put the tables in docs/activity.md")
    options = parser.parse_args()
    results = {
        name: measure(messages, model, options.part)
        for name, messages, model in real_streams(*options.streams)
    }
    if missing := [STREAMS[name].file for name in options.streams if name not in results]:
        parser.error(f"the folder that STREAMLP_DATA names lacks {', '.join(missing)}")
    for section, table in tables(results).items():
        print(f"### {section.capitalize()}\n\n{table}\n")
        if options.write:
            rewrite(DOCS / "activity.md", section, table)


if __name__ == "__main__":
    main()
