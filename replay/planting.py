"""Attacks of each kind, planted at seeded places in a real stream."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from streamlp.compiled import Array

MINUTE, DAY = 60.0, 86400.0
ORDINARY = -1  # in place of an attack's number
_UNTOUCHED = 0.3  # the share of the stream that comes before any attack
_TRIES = 100
_REGULAR, _ONCE_ACTIVE = 30, 10  # messages that an account must have had


class Stream(NamedTuple):
    """Ids are numbers from 0. In a bipartite stream no number is on both sides."""

    src: Array
    dst: Array
    time: Array


class Attack(NamedTuple):
    kind: str
    account: int
    messages: Stream


class Scene:
    """The stream up to the moment of an attack."""

    def __init__(self, stream: Stream, stop: int, taken: set[int], random: np.random.Generator):
        self.src, self.dst, self.time = (column[:stop] for column in stream)
        self.now, self.taken, self.random = self.time[-1], taken, random
        # Both an eighth of the messages and a month, or in a short stream a third of its time.
        month = min(30 * DAY, (stream.time[-1] - stream.time[0]) / 3)
        since = min(self.time[-len(stream.time) // 8], self.now - month)
        self.lately = slice(self.time.searchsorted(since), None)

    def account(self, ends: Array, least: int, is_dormant: bool = False) -> int:
        """One that has been at this end of so many messages, and of none or some lately."""
        counts = np.bincount(ends)
        is_active = np.bincount(ends[self.lately], minlength=len(counts)) > 0
        fits = np.flatnonzero((counts >= least) & (is_active != is_dormant))
        return self.random.choice(np.setdiff1d(fits, list(self.taken)))

    def contacts(self, accounts: Array | int) -> Array:
        both = self.dst[np.isin(self.src, accounts)], self.src[np.isin(self.dst, accounts)]
        return _ids(np.r_[*both, accounts])

    def as_usual(self, sender: int, size: int) -> Array:
        """Destinations drawn from the sender's own past messages."""
        return self.random.choice(self.dst[self.src == sender], size)

    def messages(self, src: Array | int, dst: Array | int, seconds: float) -> Stream:
        src, dst = np.broadcast_arrays(src, dst)
        return Stream(src, dst, self.now + 1 + np.sort(self.random.random(len(src))) * seconds // 1)


def _ids(ends: Array) -> Array:
    return np.flatnonzero(np.bincount(ends))


def burst(scene: Scene, size: float, pace: float) -> tuple[int, Stream]:
    sender = scene.account(scene.src, _REGULAR)
    usual = scene.as_usual(sender, round(200 * size))
    return sender, scene.messages(sender, usual, 10 * MINUTE * pace)


def fan_out(scene: Scene, size: float, pace: float) -> tuple[int, Stream]:
    sender = scene.account(scene.src, _REGULAR)
    strangers = scene.random.permutation(np.setdiff1d(_ids(scene.dst), scene.contacts(sender)))
    return sender, scene.messages(sender, strangers[: round(40 * size)], 2 * MINUTE * pace)


def flood(scene: Scene, size: float, pace: float) -> tuple[int, Stream]:
    victim = scene.account(scene.dst, _REGULAR)
    senders = scene.random.choice(
        np.setdiff1d(_ids(scene.src), [victim, *scene.taken]), round(200 * size)
    )
    return victim, scene.messages(senders, victim, 10 * MINUTE * pace)


def waking(scene: Scene, size: float, pace: float) -> tuple[int, Stream]:
    sender = scene.account(scene.src, _ONCE_ACTIVE, is_dormant=True)
    usual = scene.as_usual(sender, round(20 * size))
    return sender, scene.messages(sender, usual, 30 * MINUTE * pace)


def unlikely_destination(scene: Scene, size: float, pace: float) -> tuple[int, Stream]:
    """To the known id that has the fewest contacts in common with the sender."""
    sender = scene.account(scene.src, _REGULAR)
    near = scene.contacts(sender)
    strangers = scene.random.permutation(np.setdiff1d(_ids(scene.dst), near))
    ties = np.r_[scene.dst[np.isin(scene.src, near)], scene.src[np.isin(scene.dst, near)]]
    stranger = strangers[np.bincount(ties, minlength=strangers.max() + 1)[strangers].argmin()]
    return sender, scene.messages(sender, np.array([stranger]), 0)


KINDS: dict[str, Callable[[Scene, float, float], tuple[int, Stream]]] = {
    "burst": burst,
    "fan-out": fan_out,
    "flood": flood,
    "waking": waking,
    "unlikely destination": unlikely_destination,
}


def plant(
    stream: Stream, seed: int, each: int = 10, size: float = 1.0, pace: float = 1.0
) -> tuple[Stream, Array, list[Attack]]:
    """The stream with `each` attacks of every kind, each message's attack, and the attacks.

    `size` multiplies an attack's messages, and `pace` the time that it takes.
    """
    random, attacks = np.random.default_rng(seed), []
    real = Stream(*(column[stream.src != stream.dst] for column in stream))
    # Floods come last, so that their senders include no account that is to be dormant.
    for kind in sorted(list(KINDS) * each, key="flood".__eq__):
        for share in random.uniform(_UNTOUCHED, 1, _TRIES):
            scene = Scene(real, int(len(real.time) * share), {a.account for a in attacks}, random)
            with suppress(ValueError):  # no account fits at that moment
                attacks.append(Attack(kind, *KINDS[kind](scene, size, pace)))
                break
        else:
            raise ValueError(f"the stream has too few accounts that suit a {kind} attack")
    parts = [stream, *(attack.messages for attack in attacks)]
    labels = np.repeat(np.arange(ORDINARY, len(attacks)), [len(part.time) for part in parts])
    planted = Stream(*map(np.concatenate, zip(*parts, strict=True)))
    order = planted.time.argsort(kind="stable")
    return Stream(*(column[order] for column in planted)), labels[order], attacks
