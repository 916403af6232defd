"""Where each person stands in the picture of someone's neighbourhood."""

import math
import zlib
from dataclasses import dataclass

import networkx as nx

from streamlp.model.ids import Side
from streamlp.model.people.surroundings import Surroundings

_SPRING_ROUNDS = 30


@dataclass
class Dot:
    id: str
    side: Side
    x: float  # from -1 to 1
    y: float
    is_predicted: bool  # among the likely next or new contacts of the first


@dataclass
class Link:
    a: int  # positions among the dots
    b: int
    messages: int


@dataclass
class Picture:
    dots: list[Dot]  # the person first, in the middle
    links: list[Link]


def picture_of(around: Surroundings) -> Picture:
    """A ring, where no label can hide another. Springs put those who are in touch side by side."""
    order = _ring_order(around)
    places = {0: (0.0, 0.0)} | dict(zip(order, _ring(len(order)), strict=True))
    dots = [
        Dot(one.id, one.side, *places[position], is_predicted=position in around.predicted)
        for position, one in enumerate(around.people)
    ]
    return Picture(dots, [Link(*link) for link in around.links])


def _ring_order(around: Surroundings) -> list[int]:
    # Each starts from a place that its id decides, so the picture changes little as time passes.
    turns = [math.tau * zlib.crc32(one.id.encode()) / 2**32 for one in around.people]
    start = {position: (math.cos(turn), math.sin(turn)) for position, turn in enumerate(turns)}
    graph = nx.empty_graph(range(1, len(turns)))
    graph.add_weighted_edges_from((a, b, math.log1p(count)) for a, b, count in around.links if a)
    places = nx.spring_layout(graph, pos=start, iterations=_SPRING_ROUNDS, seed=0)
    return sorted(places, key=lambda position: math.atan2(*places[position]) % math.tau)


def _ring(count: int) -> list[tuple[float, float]]:
    """Down the right and up the left, at even heights, so that each label has a line to itself."""
    places = []
    for sign, size in ((1, count - count // 2), (-1, count // 2)):
        heights = [sign * ((2 * line + 1) / size - 1) for line in range(size)]
        places += [(sign * math.sqrt(1 - y * y), y) for y in heights]
    return places
