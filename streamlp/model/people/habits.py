"""How much one person writes, when, and in what way."""

import math
from dataclasses import dataclass

import numpy as np

from streamlp.model.inspector import Inspector

_THURSDAY = 3  # which time 0 was


@dataclass
class Habits:
    first_seen: float
    contacts: int
    sent: int
    received: int
    last_sent: float | None
    last_received: float | None
    replies: float  # the recent share of their turns that answered whoever last wrote to them,
    repeats: float  # that went where they last wrote,
    novelty: float  # and of their messages that made a new link
    by_hour: list[int]  # fading counts of the hours in which they sent, by the hour of the UTC day,
    by_weekday: list[int]  # and by the day, from Monday
    step: float  # in seconds
    contacts_by_step: list[int]  # how many they were in touch with, up to the step of `time`


def habits_of(view: Inspector, number: int, time: float) -> Habits:
    graph = view.graph
    node, step_length = graph.nodes[number], float(graph.totals["step_length"][0])
    sent, received = node["sent"], node["received"]
    ring, now = graph.step_degrees[number].tolist(), math.floor(time / step_length)
    steps = range(now - len(ring) + 1, now + 1)
    return Habits(
        first_seen=float(node["born"]),
        contacts=int(node["degree"]),
        sent=int(sent["count"]),
        received=int(received["count"]),
        last_sent=float(sent["last"]) if sent["count"] else None,
        last_received=float(received["last"]) if received["count"] else None,
        replies=float(node["replies"]),
        repeats=float(node["repeats"]),
        novelty=float((sent if sent["count"] else received)["novelty"]),
        by_hour=graph.habits["by_hour"][number].tolist(),
        by_weekday=np.roll(graph.habits["by_weekday"][number], _THURSDAY).tolist(),
        step=step_length,
        contacts_by_step=[ring[step % len(ring)] if step <= node["step"] else 0 for step in steps],
    )
