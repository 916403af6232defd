"""Measures again every figure in docs/papers.md and docs/horizon.md, and rewrites them in place.

    STREAMLP_DATA=folder python -m replay.papers [a] [b] [online] [horizon]

The folder holds CollegeMsg.txt.gz, dblp-coauthors.tsv.gz and email-Eu-core-temporal.txt.gz.
"""

import argparse
import os
from collections.abc import Callable
from pathlib import Path

from replay.tables import DOCS, markdown_table, rewrite
from streamlp import LinkPredictor, evaluate, read_log
from streamlp.classifiers.named import STANDS_FOR
from streamlp.cli.progress import with_progress
from streamlp.evaluation.metrics import Estimate
from streamlp.evaluation.ranks import ranking_cost
from streamlp.evaluation.results import MODEL
from streamlp.parallel.jobs import Mapper, spread
from streamlp.studies.a import study_a
from streamlp.studies.b import study_b
from streamlp.studies.findings import Cell, Findings

COLLEGE, DBLP = "CollegeMsg.txt.gz", "dblp-coauthors.tsv.gz"
_ONLINE_MESSAGES, _ONLINE_RANKED = 20_000, 500
_HORIZONS = [
    ("CollegeMsg", COLLEGE, "7d", True),
    ("email-Eu-core", "email-Eu-core-temporal.txt.gz", "7d", True),
    ("DBLP", DBLP, "1y", False),
]


def _data(name: str) -> Path:
    return Path(os.environ["STREAMLP_DATA"], name)


def _interval(estimate: Estimate) -> str:
    return f"{estimate.value:.3f} ({estimate.low:.3f}–{estimate.high:.3f})"


def markdown(findings: Findings) -> str:
    def text(cell: Cell) -> str:
        figure = f"**{cell.text}**" if cell.is_best else cell.text
        return f"{figure} ({cell.aside})" if cell.aside else figure

    parts = [" ".join([findings.summary, *findings.notes])]
    for table in (findings.claim_table, *findings.tables):
        rows = ([label, *map(text, cells)] for label, cells in table.rows.items())
        parts += [f"### {table.title}", markdown_table(table.headings, rows), table.note]
    return "\n\n".join(parts)


def _online_row(name: str | None) -> list[str]:
    messages = read_log(_data(COLLEGE)).messages().take(slice(_ONLINE_MESSAGES))
    model, nodes = LinkPredictor(classifier=name), len({*messages.src, *messages.dst})
    # A budget for each, such that all rank the same sample.
    result = evaluate(messages, model, budget=_ONLINE_RANKED * ranking_cost(model, nodes) / 1e6)
    estimates = result.estimates[MODEL]
    figures = [f"{result.facts['scored']:,}", *(_interval(estimates[m]) for m in ("mrr", "auc"))]
    return [f"`{name}`" if name else "Built-in", *figures]


def _online(mapper: Mapper) -> str:
    return markdown_table(
        ["Classifier", "Ranked", "MRR", "AUC"], mapper(_online_row, [None, *STANDS_FOR])
    )


def _horizon_row(run: tuple[str, str, str, bool]) -> list[str]:
    name, file, horizon, directed = run
    model = LinkPredictor(directed=directed)
    result = evaluate(_data(file), model, protocol="horizon", horizon=horizon)
    figures = [
        f"{_interval(result.estimates[MODEL][metric])} / "
        f"{result.rivals[result.best_rival(metric)][metric]:.3f}"
        for metric in ("auc", "ap", "two_step_auc")
    ]
    facts = result.facts
    shares = " / ".join(f"{100 * facts[key]:.2g}%" for key in ("predicted_share", "linked_share"))
    return [f"{name}, {horizon}", f"{facts['scored']:,} ({facts['linked']:,})", *figures, shares]


def _horizon(mapper: Mapper) -> str:
    headings = ["Stream", "Pairs (linked)", "AUC", "AP", "AUC, two steps", "Expected / linked"]
    return markdown_table(headings, mapper(_horizon_row, _HORIZONS))


SECTIONS: dict[str, tuple[str, Callable[[Mapper], str]]] = {
    "a": ("papers.md", lambda run: markdown(study_a(_data(COLLEGE), mapper=with_progress(run)))),
    "b": ("papers.md", lambda run: markdown(study_b(_data(DBLP), mapper=with_progress(run)))),
    "online": ("papers.md", _online),
    "horizon": ("horizon.md", _horizon),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(SECTIONS))
    sections = parser.parse_args().sections
    if unknown := set(sections) - set(SECTIONS):
        parser.error(f"no section is called {unknown.pop()}")
    with spread() as workers:
        for section in sections:
            page, measure = SECTIONS[section]
            rewrite(DOCS / page, section, measure(workers.map))


if __name__ == "__main__":
    main()
