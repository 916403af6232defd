"""A simulated community of any size, for demonstrations, tests and benchmarks.

People reply, write in bursts, keep up with friends and recent contacts, meet their contacts'
contacts, and join over time. They are busier by day than by night, and some far busier
than others.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from streamlp.compiled import Array, Record, inline, kernel, record
from streamlp.compiled.arithmetic import scramble, uniform
from streamlp.graph.schema import MESSAGE
from streamlp.stream.messages import Messages
from streamlp.stream.times import DAY

DEFAULT_MESSAGES = 30_000
MESSAGES_PER_NODE = 30
MOST_NODES = 100_000_000
MOST_MESSAGES = 2_000_000_000
MOST_TURNOVER = 0.25

_START = 1_767_600_000.0  # 2026-01-05 08:00 UTC
_SENT_PER_DAY = 0.5  # by the average person
_FOUNDERS = 2
_CIRCLE = 25  # people who join together know each other
_FRIENDS = 4
_CONTACTS = 12
_REMEMBERED = 2**16  # messages
_NOBODY = -1

# Who sends, and to whom, as running shares.
_REPLY, _SAME_AGAIN, _SAME_SENDER = 0.35, 0.40, 0.55
_CONTACT, _FRIEND, _TRIANGLE, _POPULAR = 0.35, 0.75, 0.92, 0.98

_STATE = record(
    seed="u8", draws="i8", sent="i8", joined="i8", time="f8", filling="f8", turnover="f8"
)


class _Community(NamedTuple):
    state: Array  # one _STATE
    contacts: Array  # [person % size, rank], newest first: a newcomer takes the oldest one's row
    recent: Array  # [message number % _REMEMBERED]


def simulate(
    n_messages: int = DEFAULT_MESSAGES,
    n_nodes: int | None = None,
    *,
    seed: int = 0,
    turnover: float = 0.0,
) -> Messages:
    """Messages in time order, between people numbered from 0, at whole seconds.

    The community grows to `n_nodes` people (by default one per 30 messages) over the stream.
    With `turnover` it fills early instead, and then that share of its people is replaced each
    simulated day, in which a person sends half a message on average.

    >>> messages = simulate(1000, 50)
    >>> messages.size, len(set(messages.src) | set(messages.dst))
    (1000, 50)
    """
    batches = simulate_batches(n_messages, n_nodes, seed=seed, turnover=turnover, size=n_messages)
    return next(batches)


def simulate_batches(
    n_messages: int = DEFAULT_MESSAGES,
    n_nodes: int | None = None,
    *,
    seed: int = 0,
    turnover: float = 0.0,
    size: int = 65_536,
) -> Iterator[Messages]:
    """The messages of `simulate`, `size` at a time, in memory that depends only on `n_nodes`."""
    if not 1 <= n_messages <= MOST_MESSAGES:
        raise ValueError(f"the number of messages must be 1 to {MOST_MESSAGES:,}, not {n_messages}")
    if n_nodes is None:
        n_nodes = max(n_messages // MESSAGES_PER_NODE, min(n_messages + 1, 20))
    most = min(n_messages + 1, MOST_NODES)
    if not _FOUNDERS <= n_nodes <= most:
        raise ValueError(f"{n_messages:,} messages can connect 2 to {most:,} nodes, not {n_nodes}")
    if not 0 <= turnover <= MOST_TURNOVER:
        raise ValueError(f"turnover is a daily share from 0 to {MOST_TURNOVER}, not {turnover}")
    if size < 1:
        raise ValueError(f"a batch holds at least one message, not {size}")

    state = np.zeros(1, _STATE)
    state[["seed", "joined", "time", "turnover"]] = (seed % 2**64, _FOUNDERS, _START, turnover)
    state["filling"] = min(n_messages, 5 * n_nodes) if turnover else n_messages
    contacts = np.full((n_nodes, _CONTACTS), _NOBODY, np.int32)
    community = _Community(state, contacts, np.zeros(_REMEMBERED, MESSAGE))
    return (_batch(community, min(size, left)) for left in range(n_messages, 0, -size))


def _batch(community: _Community, size: int) -> Messages:
    made = np.empty(size, MESSAGE)
    _talk(community, made)
    src, dst = made["src"].astype(np.int64), made["dst"].astype(np.int64)
    return Messages(src, dst, np.floor(made["time"]), np.ones(size))


@kernel
def _talk(community: _Community, made: Array) -> None:
    state = community.state[0]
    for message in made:
        daylight = 1 - 0.8 * math.cos(2 * math.pi * (state.time / DAY - 0.125))
        per_day = max(_population(community), 100) * _SENT_PER_DAY * daylight
        state.time -= math.log(1 - _draw(community)) * DAY / per_day

        if state.sent == 0:
            src, dst = 0, 1
        elif _someone_joins(community):
            src, dst = _welcome(community)
        else:
            src, dst = _converse(community)
        _remember(community, src, dst)
        _remember(community, dst, src)
        message.src, message.dst, message.time = src, dst, state.time
        community.recent[state.sent % _REMEMBERED] = message
        state.sent += 1


@inline
def _someone_joins(community: _Community) -> bool:
    state, size = community.state[0], len(community.contacts)
    if state.joined < size:
        return state.joined < size * ((state.sent + 1) / state.filling) ** 0.7
    return _draw(community) < state.turnover / _SENT_PER_DAY


@inline
def _welcome(community: _Community) -> tuple[int, int]:
    state = community.state[0]
    newcomer = state.joined
    state.joined += 1
    for rank in range(_CONTACTS):
        community.contacts[newcomer % len(community.contacts), rank] = _NOBODY
    host = _destination(community, newcomer)
    return (newcomer, host) if _draw(community) < 0.7 else (host, newcomer)


@inline
def _converse(community: _Community) -> tuple[int, int]:
    kind, earlier = _draw(community), _recent_message(community)
    src, dst = int(earlier.src), int(earlier.dst)
    if kind >= _SAME_SENDER or not (_is_here(community, src) and _is_here(community, dst)):
        src = _active_person(community)
    elif kind < _SAME_AGAIN:
        return (dst, src) if kind < _REPLY else (src, dst)
    return src, _destination(community, src)


@inline
def _destination(community: _Community, src: int) -> int:
    while True:
        kind = _draw(community)
        if kind < _CONTACT:
            dst = _contact(community, src)
        elif kind < _FRIEND:
            dst = _friend(community, src)
        elif kind < _TRIANGLE:
            dst = _contact(community, _contact(community, src))
        elif kind < _POPULAR:
            dst = _recent_message(community).dst
        else:
            dst = _active_person(community)
        if dst != src and _is_here(community, dst):
            return dst


@inline
def _recent_message(community: _Community) -> Record:
    """A message of about the last day, the latest ones far more often."""
    sent = community.state[0].sent
    reach = min(sent, _REMEMBERED, max(30, _population(community) // 2))
    return community.recent[(sent - int(reach ** _draw(community))) % _REMEMBERED]


@inline
def _active_person(community: _Community) -> int:
    state = community.state[0]
    while True:
        person = state.joined - 1 - int(_draw(community) * _population(community))
        if _draw(community) < 0.02 + uniform(scramble(state.seed, -1), person) ** 6:
            return person


@inline
def _friend(community: _Community, person: int) -> int:
    """One of a few lasting friends from the person's circle, the best one most often."""
    closeness = int(_draw(community) ** 3 * _FRIENDS)
    seed = scramble(community.state[0].seed, -2 - closeness)
    return person - person % _CIRCLE + int(uniform(seed, person) * _CIRCLE)


@inline
def _contact(community: _Community, person: int) -> int:
    if not _is_here(community, person):
        return _NOBODY
    rank = int(_draw(community) ** 2 * _CONTACTS)
    return community.contacts[person % len(community.contacts), rank]


@inline
def _remember(community: _Community, person: int, contact: int) -> None:
    contacts, moving = community.contacts[person % len(community.contacts)], contact
    for rank in range(_CONTACTS):
        contacts[rank], moving = moving, contacts[rank]
        if moving == contact:
            break


@inline
def _population(community: _Community) -> int:
    return min(community.state[0].joined, len(community.contacts))


@inline
def _is_here(community: _Community, person: int) -> bool:
    joined = community.state[0].joined
    return joined - _population(community) <= person < joined


@inline
def _draw(community: _Community) -> float:
    state = community.state[0]
    state.draws += 1
    return uniform(state.seed, state.draws)
