"""Learning from Python, beside networkx + river on the same messages."""

from collections.abc import Iterator

from replay.benchmarks import Result, best_seconds
from replay.benchmarks.baseline import Baseline
from replay.benchmarks.streams import real_streams, simulated
from streamlp import LinkPredictor
from streamlp.stream.messages import Messages

_MOST = 130_000  # messages of each stream, since the peer takes minutes on more
_SPARSE = ("MathOverflow", "DBLP")  # where most messages go beyond the recent contacts
_PEER = "networkx + river (predicts and learns)"


def run(quick: bool) -> Iterator[Result]:
    names = ("CollegeMsg",) if quick else ("CollegeMsg", "Enron", "email-Eu-core", *_SPARSE)
    for name, messages, model in (*real_streams(*names), simulated(5000 if quick else 100_000)):
        yield from _compare(name, messages.take(slice(_MOST)), model)


def _compare(name: str, messages: Messages, model: LinkPredictor) -> Iterator[Result]:
    rows = list(zip(*(column.tolist() for column in messages[:3]), strict=True))
    theirs = len(rows) / best_seconds(lambda: Baseline().learn(rows), 1)

    def process_many() -> None:
        model.clone().process_many(*messages)

    def watch_many() -> None:
        model.clone().watch_many(*messages)

    def process_one() -> None:
        fresh = model.clone()
        for src, dst, time in rows:
            fresh.process_one(src, dst, time)

    def learn_one() -> None:
        fresh = model.clone()
        for src, dst, time in rows:
            fresh.learn_one(src, dst, time)
        fresh.close_timestamp()

    def learn_many() -> None:
        fresh = model.clone()
        fresh.learn_many(*messages)
        fresh.close_timestamp()

    # In turns, so that a slow spell of the machine falls on both.
    turns = [[best_seconds(work, 1) for work in (watch_many, process_many)] for _ in range(5)]
    watching, scoring = (len(rows) / min(lengths) for lengths in zip(*turns, strict=True))
    yield Result(
        f"process_many (predicts and learns): {name}", scoring, "messages/s", _PEER, theirs
    )
    yield Result(
        f"watch_many (and alerts): {name}", watching, "messages/s", "process_many", scoring
    )
    for work, does, repeats in (
        *[(process_one, "predicts and learns", 1)] * (name == "CollegeMsg"),
        (learn_many, "only learns", 5),
        (learn_one, "only learns", 5),
    ):
        ours = len(rows) / best_seconds(work, repeats)
        yield Result(f"{work.__name__} ({does}): {name}", ours, "messages/s", _PEER, theirs)
