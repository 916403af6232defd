"""`streamlp study`: rerun either paper's study, on its data or one's own."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from streamlp.cli.options.reading import Reading, Source, with_reading_options
from streamlp.cli.options.shared import AsJson, Scheduler, Workers

study = Typer(help="Rerun the study of paper A or B on a log.", no_args_is_help=True)

Report = Annotated[Path | None, Option(help="Write a self-contained page.", metavar="FILE.html")]
Seed = Annotated[int, Option(help="The same seed gives the same numbers.")]


@study.command("a")
@with_reading_options
def paper_a(
    reading: Reading,
    file: Source,
    undirected: Annotated[bool, Option("--undirected", help="Links have no direction.")] = False,
    samples: Annotated[
        int | None,
        Option(help="The most links to sample.", min=1, show_default="the paper's formula"),
    ] = None,
    seed: Seed = 0,
    workers: Workers = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
    report: Report = None,
) -> None:
    """Recency and weights as features of six classifiers. The paper's data is collegemsg."""
    from streamlp.cli.studying import run_study
    from streamlp.studies.a import study_a

    options = {"directed": not undirected, "samples": samples, "seed": seed}
    run_study(study_a, options, file, reading, workers, scheduler, as_json, report)


@study.command("b")
@with_reading_options
def paper_b(
    reading: Reading,
    file: Source,
    split: Annotated[
        str | None,
        Option(
            help="The first time to predict: a year, an ISO date or seconds, as the log has them.",
            metavar="TIME",
            show_default="2005 for years that cover it, else as late as possible",
        ),
    ] = None,
    step: Annotated[
        str | None,
        Option(help="As in 30d.", metavar="PERIOD", show_default="a year, or equal parts"),
    ] = None,
    known: Annotated[int, Option(help="Steps before the split that are known.", min=1)] = 5,
    predicted: Annotated[int, Option(help="Steps after it to predict.", min=1)] = 2,
    largest_clique: Annotated[
        int, Option(help="Leave out larger cliques within a step; 0 keeps them.", min=0)
    ] = 10,
    seed: Seed = 0,
    workers: Workers = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
    report: Report = None,
) -> None:
    """Node guidance and moving averages, by ROC. The paper's data is DBLP co-authorship."""
    from streamlp.cli.studying import run_study, time_of
    from streamlp.studies.b import study_b

    options = {
        "split": None if split is None else time_of(split),
        "step": step,
        "known": known,
        "predicted": predicted,
        "largest_clique": largest_clique,
        "seed": seed,
    }
    run_study(study_b, options, file, reading, workers, scheduler, as_json, report)
