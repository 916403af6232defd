"""STREAMLP_DATA=folder python -m replay.benchmarks [--quick] [--write] [TOPIC ...]"""

import argparse
from importlib import import_module

from replay.benchmarks import Result
from replay.tables import DOCS, markdown_table, rewrite
from streamlp import LinkPredictor
from streamlp.simulation import simulate

TOPICS = (
    *("learning", "queries", "sums", "growth", "memory", "commands"),
    *("measures", "evaluation", "reading", "service"),
)
HEADINGS = ["Work", "streamlp", "Compared with", "Its figure", "Ratio"]


def main() -> None:
    parser = argparse.ArgumentParser(description="Times streamlp beside its peers.")
    parser.add_argument("topics", nargs="*", help=f"of {', '.join(TOPICS)}; by default, all")
    parser.add_argument("--quick", action="store_true", help="small inputs only")
    parser.add_argument("--write", action="store_true", help="rewrite docs/performance.md too")
    arguments = parser.parse_args()
    if unknown := set(arguments.topics) - set(TOPICS):
        parser.error(f"no such topic: {', '.join(unknown)}")

    model = LinkPredictor()  # so that no timing includes compiling
    model.process_many(*simulate(500))
    model.recommend(0)
    model.explain(0, 1)
    for topic in arguments.topics or TOPICS:
        print(f"\n### {topic.capitalize()}\n", flush=True)
        results = import_module(f"replay.benchmarks.{topic}").run(arguments.quick)
        table = markdown_table(HEADINGS, map(_cells, results))
        print(table, flush=True)
        if arguments.write:
            rewrite(DOCS / "performance.md", topic, table)


def _cells(result: Result) -> list[str]:
    work, ours, unit, peer, theirs = result
    compared = [_figure(theirs, unit), _figure(ours / theirs)] if theirs else ["", ""]
    return [work, _figure(ours, unit), peer, *compared]


def _figure(value: float, unit: str = "") -> str:
    digits = f"{float(f'{value:.3g}'):,.0f}" if value >= 100 else f"{value:.3g}"
    return f"{digits} {unit}".strip()


if __name__ == "__main__":
    main()
