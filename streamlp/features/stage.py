"""The one path that every message and every query takes: describe, wait, rehearse, apply.

A message waits until its timestamp is closed. Only then are its training rows written and, after
those of all the others at that timestamp, is it applied to the graph. So no row sees its own time.
"""

from typing import NamedTuple

from streamlp.block import Blocks, room
from streamlp.compiled import Array, Record, inline, kernel, prefetch, record
from streamlp.features.lessons import LESSON_ROOM, rehearse
from streamlp.features.questions import SAMPLE_ROOM, ask_about_destinations, ask_about_sender
from streamlp.features.viewpoint import Viewpoint
from streamlp.graph.mailings import note_mailing
from streamlp.graph.records import Graph
from streamlp.graph.update import apply

MOST_WAITING = 100_000  # a timestamp with more messages is closed in parts

# What to do with each message; the flags combine.
DESCRIBE = 1  # write its row
NORMALISE = 2  # and a sample that makes its logit a probability
DESCRIBE_SENDER = 4  # likewise for the model of who sends next
KEEP = 8  # learn it

PROGRESS = record(
    waiting="i8",
    rehearsed="i8",  # waiting messages whose training rows are written
    frozen="?",
    owed="i8",  # waiting messages that came before the freeze, and are still to be learned from
    pauses="?",  # hand rows over before the graph moves on, so that Python can add columns
)


class Stage(NamedTuple):
    graph: Graph
    viewpoint: Viewpoint
    waiting: Array  # the messages of the newest timestamp
    progress: Array  # one PROGRESS


@kernel
def advance(stage: Stage, messages: Array, first: int, job: int, blocks: Blocks) -> int:
    """Work through messages in time order until a block is full, and return the next position."""
    progress = stage.progress[0]
    while first < len(messages):
        _fetch_ends(stage.graph, messages[first])
        is_later = progress.waiting and messages[first].time > stage.waiting[0].time
        is_full = job & KEEP and progress.waiting == MOST_WAITING
        if (is_later or is_full) and not _close(stage, blocks):
            break
        stop = first + 1
        if job & DESCRIBE:
            most = min(room(blocks.destinations), room(blocks.senders)) - SAMPLE_ROOM
            if most < 1:
                break
            if job & KEEP:
                most = min(most, MOST_WAITING - progress.waiting)
            stop = _end_of_turn(messages, first, min(first + most, len(messages)))
            graph, view, turn = stage.graph, stage.viewpoint, messages[first:stop]
            ask_about_destinations(graph, view, turn, first, job & NORMALISE, blocks.destinations)
            if job & DESCRIBE_SENDER:
                ask_about_sender(graph, view, turn, first, blocks.senders)
        if job & KEEP:
            for position in range(first, stop):
                stage.waiting[progress.waiting] = messages[position]
                progress.waiting += 1
        first = stop
    return first


@inline
def _fetch_ends(graph: Graph, message: Record) -> None:
    for node in (message.src, message.dst):
        prefetch(graph.nodes, node)
        prefetch(graph.contacts, node)
        prefetch(graph.contact_pairs, node)
        prefetch(graph.signatures, node)
        prefetch(graph.step_degrees, node)


@inline
def _end_of_turn(messages: Array, first: int, limit: int) -> int:
    """Where the run of messages with one sender and one time ends. They share a sample."""
    for position in range(first + 1, limit):
        message = messages[position]
        if message.src != messages[first].src or message.time != messages[first].time:
            return position
    return limit


@inline
def _close(stage: Stage, blocks: Blocks) -> bool:
    """Learn the waiting messages. False if the blocks must be emptied before it can go on."""
    progress = stage.progress[0]
    while progress.rehearsed < (progress.owed if progress.frozen else progress.waiting):
        if min(room(blocks.destinations), room(blocks.senders)) < LESSON_ROOM:
            return False
        tick = stage.graph.totals[0].messages + progress.rehearsed
        rehearse(stage.graph, stage.viewpoint, stage.waiting[progress.rehearsed], tick, blocks)
        progress.rehearsed += 1
    if progress.pauses and blocks.destinations.fill[0].rows:
        return False
    for position in range(progress.waiting):
        apply(stage.graph, stage.waiting[position])
    for position in range(progress.waiting):
        note_mailing(stage.graph, stage.waiting[position])
    progress.waiting = progress.rehearsed = progress.owed = 0
    return True
