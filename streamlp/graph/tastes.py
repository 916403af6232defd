"""Tastes: a small online factorisation of who links to whom.

Every node has a vector as a sender and one as a destination. Each new link pulls the two
together, and pushes the sender away from one recent destination that it did not choose. Their
product sees what shared neighbours cannot, such as two groups that write only to each other.
"""

import math

import numpy as np

from streamlp.compiled import inline
from streamlp.graph.records import TASTES, Graph
from streamlp.quickmath import uniform

_AS_SENDER, _AS_DESTINATION = 0, 1
_SPREAD = 0.5
_RATE = 0.2
_SHRINK = 0.02


@inline
def start_tastes(graph: Graph, node: int) -> None:
    for role in range(2):
        for i in range(TASTES):
            draw = uniform(graph.nodes[node].key, role * TASTES + i)
            graph.tastes[node, role, i] = _SPREAD * (draw - 0.5)


@inline
def affinity(graph: Graph, sender: int, destination: int) -> np.float32:
    likes, offers = graph.tastes[sender, _AS_SENDER], graph.tastes[destination, _AS_DESTINATION]
    total = np.float32(0)
    for i in range(len(likes)):
        total += likes[i] * offers[i]
    return total


@inline
def adjust_tastes(graph: Graph, sender: int, destination: int, linked: bool) -> None:
    """One step of logistic regression on both vectors."""
    error = linked - 1 / (1 + math.exp(-affinity(graph, sender, destination)))
    pull, keep = np.float32(_RATE * error), np.float32(1 - _RATE * _SHRINK)
    likes, offers = graph.tastes[sender, _AS_SENDER], graph.tastes[destination, _AS_DESTINATION]
    for i in range(len(likes)):
        likes[i], offers[i] = keep * likes[i] + pull * offers[i], keep * offers[i] + pull * likes[i]
