"""Measures the figures of `new-contacts` and `in-touch` in docs/horizon.md, and rewrites them.

    STREAMLP_DATA=folder python -m replay.forecasts

docs/evaluation.md lists the files that the folder needs.
"""

import os
from pathlib import Path
from typing import NamedTuple

from replay.tables import DOCS, markdown_table, rewrite
from streamlp import HorizonPredictor, evaluate, read_log
from streamlp.evaluation.results import MODEL, Evaluation, title
from streamlp.parallel.jobs import spread


class Stream(NamedTuple):
    name: str
    file: str
    meeting: str = "14d"  # the horizon of new-contacts,
    talking: str = "7d"  # and that of in-touch
    directed: bool = True
    bipartite: bool = False


STREAMS = [
    Stream("CollegeMsg", "CollegeMsg.txt.gz"),
    Stream("email-Eu-core", "email-Eu-core-temporal.txt.gz"),
    Stream("Enron", "ml_enron.csv.gz"),
    Stream("Wikipedia", "wikipedia.csv.gz", "2d", "2d", bipartite=True),  # it spans one month
    Stream("MathOverflow", "sx-mathoverflow.txt.gz"),
    Stream("AskUbuntu", "sx-askubuntu-a2q.txt.gz"),
    Stream("DBLP", "dblp-coauthors.tsv.gz", "1y", "1y", directed=False),
]


def _evaluated(stream: Stream, protocol: str, horizon: str) -> Evaluation:
    columns = {"columns": "src,dst,time"} if stream.bipartite else {}
    log = read_log(Path(os.environ["STREAMLP_DATA"], stream.file), **columns)
    model = HorizonPredictor(horizon, directed=stream.directed, bipartite=stream.bipartite)
    return evaluate(log, model, protocol=protocol)


def _cells(result: Evaluation, metric: str) -> list[str]:
    own, rival = result.estimates[MODEL][metric], result.best_rival(metric)
    return [
        f"{result.facts['scored']:,}",
        f"{own.value:.3f} ({own.interval})",
        f"{result.rivals[rival][metric]:.3f}, {title(rival)}",
    ]


def _new_contacts(stream: Stream) -> list[str]:
    result = _evaluated(stream, "new-contacts", stream.meeting)
    return [f"{stream.name}, {stream.meeting}", *_cells(result, "recall_at_10")]


def _in_touch(stream: Stream) -> list[str]:
    result = _evaluated(stream, "in-touch", stream.talking)
    shares = (f"{100 * result.facts[key]:.3g}%" for key in ("predicted_share", "talked_share"))
    return [f"{stream.name}, {stream.talking}", *_cells(result, "auc"), " / ".join(shares)]


def main() -> None:
    tables = {
        "new_contacts": (["Lists", "Recall@10", "Best rival"], _new_contacts),
        "in_touch": (["Pairs", "AUC", "Best rival", "Expected / in touch"], _in_touch),
    }
    with spread() as workers:
        for section, (headings, row) in tables.items():
            table = markdown_table(["Stream", *headings], workers.map(row, STREAMS))
            rewrite(DOCS / "horizon.md", section, table)


if __name__ == "__main__":
    main()
