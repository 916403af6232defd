"""STREAMLP_DATA=folder python -m replay.benchmarks [TOPIC ...] [--quick]"""

import argparse
from importlib import import_module

from replay.benchmarks import Result
from streamlp import LinkPredictor
from streamlp.simulation import simulate

TOPICS = (
    *("learning", "queries", "growth", "memory", "commands"),
    *("measures", "evaluation", "reading", "service"),
)


def main() -> None:
    parser = argparse.ArgumentParser(description="Times streamlp beside its peers.")
    parser.add_argument("topics", nargs="*", help=f"of {', '.join(TOPICS)}; by default, all")
    parser.add_argument("--quick", action="store_true", help="small inputs only")
    arguments = parser.parse_args()
    if unknown := set(arguments.topics) - set(TOPICS):
        parser.error(f"no such topic: {', '.join(unknown)}")

    model = LinkPredictor()  # so that no timing includes compiling
    model.process_many(*simulate(500))
    model.recommend(0)
    model.explain(0, 1)
    for topic in arguments.topics or TOPICS:
        print(f"\n### {topic.capitalize()}\n")
        print("| Work | streamlp | Peer | Peer's figure | Ratio | Target |\n" + "|---" * 6 + "|")
        for result in import_module(f"replay.benchmarks.{topic}").run(arguments.quick):
            print(f"| {' | '.join(_cells(result))} |", flush=True)


def _cells(result: Result) -> list[str]:
    cells = [result.work, f"{_figure(result.ours)} {result.unit}".strip(), result.peer, "", ""]
    if result.theirs:
        cells[3:] = _figure(result.theirs), _figure(result.ours / result.theirs)
    return [*cells, result.target]


def _figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 100 else f"{value:.3g}"


if __name__ == "__main__":
    main()
