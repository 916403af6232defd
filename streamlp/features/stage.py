"""The one path that every message and every query takes: describe, wait, rehearse, apply.

A message waits until its timestamp is closed. Only then are its training rows written and, after
those of all the others at that timestamp, is it applied to the graph. So no row sees its own time.
"""

import math
from typing import NamedTuple

import numpy as np

from streamlp.block import LEARN, SAMPLE, SCORE, Block, room
from streamlp.compiled import Array, Record, inline, kernel, prefetch, record
from streamlp.features.activity import (
    describe_node,
    describe_pair,
    describe_sender,
    describe_stream,
    fetch_ahead,
)
from streamlp.features.rivals import assess, draw, most_drawn
from streamlp.features.viewpoint import Viewpoint, enter, leave, look_at
from streamlp.graph.links import is_known
from streamlp.graph.mailings import note_mailing
from streamlp.graph.records import NONE, Graph
from streamlp.graph.update import apply
from streamlp.quickmath import scramble, uniform

MOST_WAITING = 100_000  # a timestamp with more messages is closed in parts

# What to do with each message; the flags combine.
DESCRIBE = 1  # write its row
NORMALISE = 2  # and a sample that makes its logit a probability
DESCRIBE_SENDER = 4  # likewise for the model of who sends next
KEEP = 8  # learn it

LEAST_EFFORT, MOST_EFFORT = 16.0, 160.0
_SENDER_EFFORT = 0.5
_SENDER_LESSONS = 4096  # who sends next is learned from every message at first, then from a share
_LEAST_SENDER_SHARE = 1 / 8
_ROWS_AHEAD = 8
_LEARNING_ROOM = most_drawn(1) + 1
SAMPLE_ROOM = most_drawn(MOST_EFFORT) + 1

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


class Blocks(NamedTuple):
    destinations: Block
    senders: Block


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
            _ask(stage, messages[first:stop], first, job, blocks)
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
        if min(room(blocks.destinations), room(blocks.senders)) < _LEARNING_ROOM:
            return False
        _rehearse(stage, progress.rehearsed, blocks)
        progress.rehearsed += 1
    if progress.pauses and blocks.destinations.fill[0].rows:
        return False
    for position in range(progress.waiting):
        apply(stage.graph, stage.waiting[position])
    for position in range(progress.waiting):
        note_mailing(stage.graph, stage.waiting[position])
    progress.waiting = progress.rehearsed = progress.owed = 0
    return True


@inline
def _rehearse(stage: Stage, position: int, blocks: Blocks) -> None:
    """Write the training rows of one waiting message."""
    graph, view, message = stage.graph, stage.viewpoint, stage.waiting[position]
    totals = graph.totals[0]
    tick = totals.messages + position
    seed = scramble(totals.seed, tick)
    src, dst = np.int64(message.src), np.int64(message.dst)
    if not totals.directed and uniform(seed, -1) < 0.5:
        src, dst = dst, src
    if src != dst or totals.self_links:
        enter(graph, view, src, message.time)
        block = blocks.destinations
        size = _draw_lesson(graph, view, dst, 1.0, seed, block)
        if size:
            _describe_destinations(graph, view, _add_group(block, view, LEARN, size), block)
        leave(graph, view)
    if uniform(seed, -2) < max(_SENDER_LESSONS / (tick + 1), _LEAST_SENDER_SHARE):
        look_at(view, message.time, 0)
        block = blocks.senders
        size = _draw_lesson(graph, view, src, _SENDER_EFFORT, ~seed, block)
        if size:
            _describe_senders(graph, view, _add_group(block, view, LEARN, size), block)


@inline
def _draw_lesson(
    graph: Graph, view: Viewpoint, real: int, effort: float, seed: np.uint64, block: Block
) -> int:
    """Put the real node and its rivals next in the block. Their number, or 0 without a rival."""
    candidates = block.candidates[block.fill[0].rows :]
    assess(graph, view, real if is_known(graph, real) else NONE, candidates[0])
    size = 1 + draw(graph, view, effort, seed, candidates[1:])
    for position in range(1, size):
        if candidates[position].node == candidates[0].node:
            size -= 1
            candidates[position] = candidates[size]
            break
    for position in range(size):
        candidates[position].prominence *= effort
    return size if size > 1 else 0


@inline
def _ask(stage: Stage, turn: Array, query: int, job: int, blocks: Blocks) -> None:
    """Write the rows that score one sender's messages at one time."""
    graph, view, src, time = stage.graph, stage.viewpoint, np.int64(turn[0].src), turn[0].time
    enter(graph, view, src, time)
    block = blocks.destinations
    if job & NORMALISE:
        _describe_destinations(graph, view, _add_sample(graph, view, block), block)
    group = _add_queries(graph, view, block, query, len(turn))
    for i in range(len(turn)):
        dst = np.int64(turn[i].dst)
        assess(
            graph, view, dst if is_known(graph, dst) else NONE, block.candidates[group.start + i]
        )
    _describe_destinations(graph, view, group, block)
    leave(graph, view)

    if job & DESCRIBE_SENDER:
        look_at(view, time, 0)
        block = blocks.senders
        _describe_senders(graph, view, _add_sample(graph, view, block), block)
        group = _add_queries(graph, view, block, query, len(turn))
        for row in range(group.start, group.stop):
            assess(graph, view, src if is_known(graph, src) else NONE, block.candidates[row])
        _describe_senders(graph, view, group, block)


@inline
def _add_group(block: Block, view: Viewpoint, kind: int, size: int) -> Record:
    fill = block.fill[0]
    group = block.groups[fill.groups]
    group.kind, group.start, group.stop = kind, fill.rows, fill.rows + size
    group.sender, group.time = view.moment[0].sender, view.moment[0].time
    fill.rows += size
    fill.groups += 1
    return group


@inline
def _add_queries(graph: Graph, view: Viewpoint, block: Block, query: int, size: int) -> Record:
    group = _add_group(block, view, SCORE, size)
    group.query = query
    group.unknown_share = 1 / (20 + math.sqrt(graph.pools[view.moment[0].pool].size))
    return group


@inline
def _add_sample(graph: Graph, view: Viewpoint, block: Block) -> Record:
    sender, totals = view.moment[0].sender, graph.totals[0]
    # Recent contacts are summed exactly, so the effort follows what is likely to lie beyond them.
    stray = 1.0 if sender == NONE else graph.nodes[sender].strays
    effort = max(LEAST_EFFORT, MOST_EFFORT * min(1.0, stray))
    seed = scramble(totals.seed if sender == NONE else graph.nodes[sender].key, ~totals.messages)
    size = draw(graph, view, effort, seed, block.candidates[block.fill[0].rows :])
    group = _add_group(block, view, SAMPLE, size)
    group.effort = effort
    return group


@inline
def _copy_first_row(block: Block, group: Record) -> None:
    first = block.values[group.start]
    for row in range(group.start + 1, group.stop):
        values = block.values[row]
        for column in range(len(values)):
            values[column] = first[column]


@inline
def _clear(values: Array) -> None:
    for column in range(len(values)):
        values[column] = 0


@kernel
def _describe_destinations(graph: Graph, view: Viewpoint, group: Record, block: Block) -> None:
    for row in range(group.start, min(group.start + _ROWS_AHEAD, group.stop)):
        fetch_ahead(graph, view, block.candidates[row])
    _clear(block.values[group.start])
    describe_stream(graph, view, block.rows[group.start])
    describe_sender(graph, view, block.rows[group.start])
    _copy_first_row(block, group)
    for row in range(group.start, group.stop):
        if row + _ROWS_AHEAD < group.stop:
            fetch_ahead(graph, view, block.candidates[row + _ROWS_AHEAD])
        node, pair = np.int64(block.candidates[row].node), block.candidates[row].pair
        if node != NONE:
            describe_node(graph, view, node, block.rows[row])
            if group.sender != NONE:
                describe_pair(graph, view, node, pair, block.rows[row])


@kernel
def _describe_senders(graph: Graph, view: Viewpoint, group: Record, block: Block) -> None:
    _clear(block.values[group.start])
    describe_stream(graph, view, block.rows[group.start])
    _copy_first_row(block, group)
    for row in range(group.start, group.stop):
        if block.candidates[row].node != NONE:
            describe_node(graph, view, np.int64(block.candidates[row].node), block.rows[row])
