"""The `who-else` protocol: hide one recipient of a group message, or add a wrong one."""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamlp.evaluation import metrics
from streamlp.evaluation.feed import Watcher, timestamps
from streamlp.evaluation.metrics import Estimate, Floats, Metrics
from streamlp.evaluation.next_message import FEWEST_RANKED
from streamlp.evaluation.parts import Part, find_part
from streamlp.evaluation.ranks import ranking_cost
from streamlp.evaluation.results import MODEL, Evaluation, training_note
from streamlp.io.reading import MessageLog
from streamlp.model.ids import text_of
from streamlp.model.predictor import LinkPredictor
from streamlp.stream.messages import Messages, whole_timestamps

MOST_ASKED = 10  # recipients of a message that is asked about
RANKERS = (MODEL, "co_recipients", "next_message")
# The simple count: of half-lives from 5 to 80 groups, the best on two validation parts.
_COUNTED, _HALF_LIFE, _MOST_COUNTED = 200, 10, 100

_PER_RANKER = (np.float64, (len(RANKERS),))
_ANSWER = np.dtype(
    [
        ("rank", *_PER_RANKER),  # of the hidden recipient; infinite for one never seen before
        ("wrong_found", *_PER_RANKER),  # NaN if the sender has no other contact
        ("top_probability", np.float64),
        ("top_was_right", np.bool_),
    ]
)


class _Group(NamedTuple):
    row: int  # of its first message
    time: float
    sender: str
    recipients: list[str]


class _CoRecipients:
    """Counts who was on the sender's group messages, sent or received, beside the typed."""

    def __init__(self, bipartite: bool) -> None:
        self._bipartite = bipartite
        self._of: dict[str, deque[set[str]]] = defaultdict(lambda: deque(maxlen=_COUNTED))

    def add(self, group: _Group) -> None:
        if len(group.recipients) <= _MOST_COUNTED:
            members = {*group.recipients} if self._bipartite else {group.sender, *group.recipients}
            for name in [group.sender] if self._bipartite else members:
                self._of[name].appendleft(members)

    def counts(self, sender: str, typed: list[str]) -> dict[str, float]:
        counts: dict[str, float] = defaultdict(float)
        for rank, members in enumerate(self._of[sender]):
            if shared := len(members.intersection(typed)):
                for name in members:
                    counts[name] += shared * 0.5 ** (rank / _HALF_LIFE)
        return counts


def who_else(
    model: LinkPredictor,
    log: MessageLog,
    part: str,
    frozen: bool,
    seed: int,
    budget: float,
    watcher: Watcher,
) -> Evaluation:
    if not budget > 0:
        raise ValueError(f"the budget must be a positive number of millions, not {budget}")
    scored, start = find_part(part, log.time_quantile), model.clock
    askable, first_row, candidates = 0, 0, set()
    for batch in _batches(log, scored):
        candidates.update(batch.dst.tolist())
        in_part = batch.take(scored.rows(batch.time))
        first_row += batch.size - in_part.size
        askable += sum(_is_askable(group, start) for group in _groups(in_part, model.bipartite))
    affordable = budget * 1e6 / ranking_cost(model, max(len(candidates), model.n_nodes))
    share = max(affordable, FEWEST_RANKED) / max(askable, 1)

    random, count, answers = np.random.default_rng(seed), _CoRecipients(model.bipartite), []
    for batch in _batches(log, scored):
        groups, wanted = deque(_groups(batch, model.bipartite)), np.zeros(batch.size, np.bool_)
        for group in groups:
            is_askable = group.time > scored.after and _is_askable(group, start)
            wanted[group.row] = is_askable and random.random() < share
        stops = wanted.copy()
        stops[scored.rows(batch.time)][:1] |= frozen
        for time, rows in timestamps(model, batch, stops, watcher):
            if frozen and not model.frozen:
                model.close_timestamp()
                model.freeze()
            while groups and groups[0].time < time:
                count.add(groups.popleft())
            for group in groups:
                if group.row >= rows.stop:
                    break
                if wanted[group.row]:
                    answers.append(_answer(model, count, group, random.random(2)))
        for group in groups:
            count.add(group)
    return _summary(np.array(answers, _ANSWER), askable, first_row, part, frozen)


def _batches(log: MessageLog, part: Part) -> Iterator[Messages]:
    """Whole timestamps, up to the end of the part."""
    for batch in whole_timestamps(log.batches()):
        yield batch.take(slice(part.rows(batch.time).stop))
        if batch.time[-1] >= part.until:
            return


def _groups(batch: Messages, bipartite: bool) -> Iterator[_Group]:
    is_tied = np.r_[False, batch.time[1:] == batch.time[:-1], False]
    rows = np.flatnonzero(is_tied[1:] | is_tied[:-1])
    turns: dict[tuple[float, str], dict[str, int]] = defaultdict(dict)
    ends = (map(text_of, column[rows].tolist()) for column in (batch.src, batch.dst))
    for row, time, src, dst in zip(rows.tolist(), batch.time[rows].tolist(), *ends, strict=True):
        if bipartite or src != dst:
            turns[time, src].setdefault(dst, row)
    for (time, src), rows_of in turns.items():
        if len(rows_of) > 1:
            yield _Group(min(rows_of.values()), time, src, list(rows_of))


def _is_askable(group: _Group, clock: float) -> bool:
    return len(group.recipients) <= MOST_ASKED and group.time >= clock


def _answer(
    model: LinkPredictor, count: _CoRecipients, group: _Group, draws: Floats
) -> NDArray[Any]:
    nodes, logits = model.standings(group.sender, group.time)
    nodes, logits = np.sort(nodes), logits[nodes.argsort()]  # a forget can leave them out of order
    view = model.inspect()
    sender, recipients = view.number(group.sender), view.numbers(group.recipients, "dst")

    def scores(typed: list[str], places: NDArray[Any]) -> Floats:
        """As [ranker, place], for places among `nodes` in ascending order."""
        counts, counted, asked = (
            count.counts(group.sender, typed),
            np.zeros(len(places)),
            nodes[places],
        )
        numbers = view.numbers(list(counts), "dst")
        is_asked = np.isin(numbers, asked)
        counted[asked.searchsorted(numbers[is_asked])] = np.array([*counts.values()])[is_asked]
        further = view.further_scores(sender, view.numbers(typed, "dst"), group.time, asked)
        return np.array([further, counted, logits[places]])

    answer = np.array((np.inf, np.nan, np.nan, False), _ANSWER)
    typed = list(group.recipients)
    hidden = view.number(typed.pop(int(draws[0] * len(typed))), "dst")
    is_other = (nodes != sender) & ~np.isin(nodes, recipients)
    if len(places := np.flatnonzero(is_other | (nodes == hidden))):
        table, is_hidden = scores(typed, places), nodes[places] == hidden
        answer["top_probability"] = table[0].max()
        answer["top_was_right"] = is_hidden[table[0].argmax()]
        if is_hidden.any():
            answer["rank"] = metrics.tied_ranks(table[:, is_hidden.argmax()], table[:, ~is_hidden])

    contacts = np.flatnonzero(is_other & view.rival_scores(sender, group.time, nodes)[1])
    if len(contacts) and np.isin(recipients, nodes).all():
        places = np.append(nodes.searchsorted(recipients), contacts[int(draws[1] * len(contacts))])
        names = [*group.recipients, text_of(view.name(nodes[places[-1]]))]
        each = [scores(names[:i] + names[i + 1 :], places[i : i + 1]) for i in range(len(names))]
        is_lowest = np.hstack(each) == np.hstack(each).min(axis=1, keepdims=True)
        answer["wrong_found"] = is_lowest[:, -1] / is_lowest.sum(axis=1)  # a tie is a guess
    return answer


def _summary(
    answers: NDArray[Any], askable: int, first_row: int, part: str, frozen: bool
) -> Evaluation:
    unseen = metrics.mean(np.isinf(answers["rank"][:, 0]))
    facts = {
        "scored": len(answers),
        "scored_of": askable,
        "scored_from": first_row,
        "frozen": frozen,
        "unseen_destination_share": unseen,
    }
    sample = "all" if len(answers) == askable else f"a seeded sample of {len(answers):,} of the"
    notes = [
        f"Hid one recipient in {sample} {askable:,} {part} messages with 2 to {MOST_ASKED} "
        f"recipients, and ranked it among all known destinations. {training_note(frozen)}",
        f"{unseen:.1%} of them were never seen before, which counts as a miss for everyone. "
        "Wrong found is how often another contact of the sender, once added, scored lowest.",
    ]
    if not len(answers):
        notes = [
            f"Nothing was ranked: the {part} part holds no message with 2 to {MOST_ASKED} "
            "recipients. Those are rows with one sender and one time."
        ]
    estimates = {ranker: _estimates(answers, column) for column, ranker in enumerate(RANKERS)}
    return Evaluation("who-else", part, estimates, facts, notes)


def _estimates(answers: NDArray[Any], column: int) -> dict[str, Estimate]:
    found, stated = answers["wrong_found"][:, column], answers["top_probability"]

    def measure(rows: NDArray[Any]) -> Metrics:
        figures = metrics.ranking_metrics(answers["rank"][rows, column])
        figures["wrong_found"] = metrics.mean(found[rows & ~np.isnan(found)])
        if RANKERS[column] == MODEL:
            rows = rows & ~np.isnan(stated)
            figures["ece"] = metrics.calibration(stated[rows], answers["top_was_right"][rows]).error
        return figures

    return metrics.with_intervals(measure, len(answers), support={"wrong_found": ~np.isnan(found)})
