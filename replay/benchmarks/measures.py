"""The measures' batch form beside NetworKit and networkx, on one thread. Ours looks up the ids."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import networkit
import networkx as nx
import numpy as np

from replay.benchmarks import Result, best_seconds
from streamlp import LinkPredictor, read_log
from streamlp.simulation import simulate
from streamlp.stream.messages import Messages


def run(quick: bool) -> Iterator[Result]:
    networkit.setNumberOfThreads(1)
    college = Path(os.environ.get("STREAMLP_DATA", ""), "CollegeMsg.txt.gz")
    if college.exists():
        yield from _compare("CollegeMsg", read_log(college).messages(), quick)
    size = 50_000 if quick else 1_000_000
    yield from _compare(f"{size:,} simulated messages", simulate(size), quick)


def _compare(name: str, messages: Messages, quick: bool) -> Iterator[Result]:
    model = LinkPredictor()
    model.freeze()
    model.learn_many(*messages)
    graph = nx.Graph(model.to_networkx().edges)
    ids, size = np.array(list(graph), object), 100_000
    ends = np.random.default_rng(0).integers(len(ids), size=(2, size))
    ends[1] = np.where(ends[0] == ends[1], (ends[1] + 1) % len(ids), ends[1])
    src, dst = ids[ends].tolist()

    theirs = networkit.nxadapter.nx2nk(graph)  # the index does not keep its graph alive
    index, pairs = (
        networkit.linkprediction.AdamicAdarIndex(theirs),
        list(map(tuple, ends.T.tolist())),
    )
    ours = partial(model.measures_many, src, dst, names="aa,ra,jc,cn")
    assert np.isclose(ours()["aa"].sum(), sum(score for _, score in index.runOn(pairs)))
    yield Result(
        f"aa, ra, jc and cn of {size:,} pairs: {name}",
        size / best_seconds(ours, 5),
        "pairs/s",
        "NetworKit, aa alone",
        size / best_seconds(lambda: index.runOn(pairs), 5),
    )

    every_local = partial(model.measures_many, src, dst, names="local")
    yield Result(f"all local measures: {name}", size / best_seconds(every_local, 2), "pairs/s")
    few = 2 if quick else 5

    def pageranks() -> None:
        for x, y in zip(src[:few], dst[:few], strict=True):
            for start in (x, y):
                nx.pagerank(graph, personalization={start: 1}, tol=1e-12, max_iter=1000)

    for measure in ("katz", "katz_gf", "katz_gf_t", "rwr", "neumann"):
        count = few if measure == "rwr" else 10 * few
        seconds = best_seconds(
            partial(model.measures_many, src[:count], dst[:count], names=measure)
        )
        result = Result(f"{measure}: {name}", count / seconds, "pairs/s")
        if measure == "rwr":
            peer = "networkx, PageRank from each end"
            result = result._replace(peer=peer, theirs=few / best_seconds(pageranks, 1))
        yield result
