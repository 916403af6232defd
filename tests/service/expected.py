"""What an undisturbed run gives, straight from the model."""

import os
from functools import cache

from streamlp import LinkPredictor, read_log
from streamlp.service.live_replay import LiveReplay
from streamlp.service.state.live_graph import LiveGraph

TOKEN = "a-token-for-tests"
AUTHORISED = {"Authorization": f"Bearer {TOKEN}"}
WITH_TOKEN = os.environ | {"STREAMLP_TOKEN": TOKEN}


def undisturbed(messages, model=None):
    watched = (model or LinkPredictor()).watch_many(*messages)
    judged = (watched[name] for name in ("score", "anomaly", "cause", "alert"))
    return list(zip(messages.src, messages.dst, messages.time, *judged, strict=True))


def graph_of(messages=None, model=None, **settings):
    """A graph in service that has learned these messages, and flagged a tenth of them."""
    graph = LiveGraph(model or LinkPredictor(**settings), 0.1)
    if messages is not None:
        graph.learn(messages)
    return graph


def replay_of(graph, file=None):
    """A backend that serves the graph. Its own log is never played."""
    return LiveReplay(graph, _unplayed_log(), "a test", None, file)


@cache
def _unplayed_log():
    return read_log({"src": ["a"], "dst": ["b"], "time": [1.7e9]})


def verdicts(predictions):
    names = ("src", "dst", "time", "score", "anomaly", "cause", "alert")
    return [tuple(prediction[name] for name in names) for prediction in predictions]


def message(src, dst, time, **more):
    return {"src": src, "dst": dst, "time": time, **more}


def halves(messages):
    """Cut between two timestamps."""
    cut = int(messages.time.searchsorted(messages.time[messages.size // 2]))
    return messages.take(slice(cut)), messages.take(slice(cut, None))


def files_with(text, folder):
    return [f for f in folder.rglob("*") if f.is_file() and text.encode() in f.read_bytes()]
