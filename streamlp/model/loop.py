"""The one loop that every message and every query goes through: describe, wait, train, apply.

A message waits until its timestamp is closed. Only then are its training examples built and, after
those of all the others at that timestamp, is it applied to the graph. So no row sees its own time.
"""

from typing import NamedTuple

from streamlp.activity.senders import ask_about_sender, build_sender_example
from streamlp.alerts.readings import NO_READINGS, count_arrival
from streamlp.compiled import Array, Record, inline, kernel, prefetch, record, subroutine
from streamlp.compiled.references import by_reference
from streamlp.features.block import Blocks, room
from streamlp.features.context import SenderContext, leave
from streamlp.features.normalising import SAMPLE_ROOM, STALE, calibrate
from streamlp.features.queries import ask_about_destinations
from streamlp.features.thinning import learned_share, next_learned
from streamlp.features.training import TRAINING_ROOM, build_examples
from streamlp.graph.crowds import level
from streamlp.graph.mailings import note_mailing
from streamlp.graph.schema import NONE, Graph
from streamlp.graph.update import apply

MOST_WAITING = 100_000  # a timestamp with more messages is closed in parts

# What to do with each message; the flags combine.
DESCRIBE = 1  # write its row
NORMALISE = 2  # and a sample that makes its logit a probability
DESCRIBE_SENDER = 4  # likewise for the model of who sends next
KEEP = 8  # learn it
CLOSE = 16  # and after the last one, close its timestamp
AS_LOGARITHM = 32  # answer with the logarithm of its probability, which keeps every rank

PROGRESS = record(
    waiting="i8",
    built="i8",  # waiting messages whose training examples are built
    share="f8",  # of the waiting messages that get any; 0 in a model just loaded
    frozen="?",
    calibrates="?",  # whether the normaliser has a regression to teach
    owed="i8",  # waiting messages that came before the freeze, and are still to be learned from
    pauses="?",  # hand rows over before the graph moves on, so that Python can add columns
)


@by_reference
class LoopState(NamedTuple):
    graph: Graph
    context: SenderContext
    waiting: Array  # the messages of the newest timestamp
    waiting_index: Array  # to find repeats among them
    progress: Array  # one PROGRESS
    readings: Array = NO_READINGS  # to write for the messages that are kept, if they are watched


@kernel
def advance(state: LoopState, messages: Array, first: int, job: int, blocks: Blocks) -> int:
    """Work through messages in time order until a block is full, and return the next position."""
    graph, context, progress = state.graph, state.context, state.progress[0]
    while first < len(messages):
        _fetch_ends(graph, messages[first])
        is_later = progress.waiting and messages[first].time > state.waiting[0].time
        is_full = job & KEEP and progress.waiting == MOST_WAITING
        if (is_later or is_full) and not _close(state, blocks):
            break
        stop = first + 1
        if job & DESCRIBE:
            most = min(room(blocks.destinations), room(blocks.senders)) - SAMPLE_ROOM
            if most < 1:
                break
            if job & KEEP:
                most = min(most, MOST_WAITING - progress.waiting)
            stop = _end_of_turn(messages, first, min(first + most, len(messages)))
            turn, with_sample = messages[first:stop], job & NORMALISE
            ask_about_destinations(graph, context, turn, first, with_sample, blocks.destinations)
            if job & DESCRIBE_SENDER:
                ask_about_sender(graph, context, turn, first, blocks.senders)
        if job & KEEP:
            for position in range(first, stop):
                state.waiting[progress.waiting] = messages[position]
                progress.waiting += 1
                waiting = state.waiting[: progress.waiting]
                count_arrival(graph, waiting, state.waiting_index, state.readings, position)
        first = stop
    if job & CLOSE and first == len(messages):
        _close(state, blocks)
    leave(graph, context)
    return first


@inline
def _fetch_ends(graph: Graph, message: Record) -> None:
    for node in (message.src, message.dst):
        prefetch(graph.nodes, node)
        prefetch(graph.contacts, node)
        prefetch(graph.contact_pairs, node)
        prefetch(graph.signatures, node)
        prefetch(graph.step_degrees, node)
        prefetch(graph.volumes, node)


@inline
def _end_of_turn(messages: Array, first: int, limit: int) -> int:
    """Where the run of messages with one sender and one time ends. They share a sample."""
    for position in range(first + 1, limit):
        message = messages[position]
        if message.src != messages[first].src or message.time != messages[first].time:
            return position
    return limit


@subroutine
def _close(state: LoopState, blocks: Blocks) -> bool:
    """Learn the waiting messages. False if the blocks must be emptied before it can go on."""
    progress = state.progress[0]
    if not progress.built or not progress.share:
        progress.share = learned_share(
            state.graph, state.context, state.waiting[: progress.waiting]
        )
    count = progress.owed if progress.frozen else progress.waiting
    while progress.built < count:
        if min(room(blocks.destinations), room(blocks.senders)) < TRAINING_ROOM + SAMPLE_ROOM:
            return False
        tick = state.graph.totals[0].messages + progress.built
        message = state.waiting[progress.built]
        if progress.calibrates and progress.waiting <= STALE:  # or it could never be used
            calibrate(state.graph, state.context, message, tick, blocks.destinations)
        position = next_learned(state.graph, progress.built, count, progress.share)
        if position != NONE:
            message = state.waiting[position]
            build_examples(state.graph, state.context, message, tick, blocks.destinations)
            build_sender_example(state.graph, state.context, message, tick, blocks.senders)
        progress.built += 1
    if progress.pauses and blocks.destinations.fill[0].rows:
        return False
    leave(state.graph, state.context)
    for position in range(progress.waiting):
        apply(state.graph, state.waiting[position])
    if progress.share < 1:
        level(state.graph, state.waiting[: progress.waiting])
    for position in range(progress.waiting):
        note_mailing(state.graph, state.waiting[position], position < progress.built, blocks.copies)
    progress.waiting = progress.built = progress.owed = 0
    return True
