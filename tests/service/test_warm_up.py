"""The service never compiles while it serves. Run as a program, this tries all that it can do."""

import gc
import math
import subprocess
import sys
from pathlib import Path

from fastapi.testclient import TestClient
from numba.core.dispatcher import Dispatcher

from streamlp.service.http.access import Access
from streamlp.service.http.api import make_app
from streamlp.service.state.shard import Forget
from streamlp.service.warm_up import warm_up
from tests.service.expected import message, replay_of
from tests.service.in_process import catch_up, remove, teams

QUERIES = ["recommend?", "recommend?new_only=true&reasons=true&", "score?", "explain?"]
QUERIES += [f"{query}alongside=7&among=2&exclude=3&" for query in QUERIES] + ["recipients?dst=7&"]


def signatures():
    kernels = (one for one in gc.get_objects() if isinstance(one, Dispatcher))
    return {f"{one.__module__}.{one.__name__}{kind}" for one in kernels for kind in one.signatures}


def learn(here, session, *records):
    here.send(*(record | {"team": "a"} for record in records))
    catch_up(session)
    session.drain()
    session.save()


def ask(graph):
    client = TestClient(make_app(replay_of(graph), Access(0)), base_url="http://localhost")
    for query in QUERIES:
        for pair in ("src=1&dst=2", "src=nobody&dst=1", "src=1&dst=1&time=2e9"):
            client.get(f"/{query}{pair}").raise_for_status()
    people = ["/ids", "/ids?q=1", "/person?id=1", "/person?id=2&side=dst", "/person?id=nobody"]
    for path in ("/status", "/metrics", "/incidents?account=1", *people):
        client.get(path).raise_for_status()


def serve(folder, model):
    here = teams(folder, model=model)
    with here.session(top_k=3) as session:
        learn(here, session, message(1, 2, 0))
        graph = session.shard.graphs["a"]
        graph.quality.time_share = math.inf
        learn(here, session, *(message(i % 3, [i % 4, 7], 1 + i // 2, weight=2) for i in range(8)))
        ask(graph)
    with here.session(retention="1000s") as session:  # which loads the graph
        learn(here, session, *(message(i % 70, i * i % 1501, 10 + i) for i in range(2500)))
        ask(graph := session.shard.graphs["a"])
        for time in (1e9, 2600, 1):  # a leap, a rewind and a late message
            learn(here, session, message(1, 2, time))
        assert (graph.counts.early, graph.counts.late) == (1, 1)
        assert remove(session, Forget("a", "1", "src")) == [True]


def test_no_kernel_is_compiled_or_loaded_after_the_warm_up(tmp_path):
    """In a process of its own, where no other test has used a kernel."""
    command = [sys.executable, "-m", "tests.service.test_warm_up", tmp_path]
    ended = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[2])
    assert (ended.returncode, ended.stdout) == (0, ""), ended.stderr


if __name__ == "__main__":
    warm_up(MEASURED := "default, aa")
    warm = signatures()
    assert warm
    for number, model in enumerate(
        [{"features": MEASURED}, {"directed": False, "self_links": True}, {"bipartite": True}]
    ):
        serve(Path(sys.argv[1], str(number)), model)
    print(*(signature[:200] for signature in sorted(signatures() - warm)), sep="\n", end="")
