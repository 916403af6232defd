"""`streamlp study`: rerun either paper's study, on its data or one's own."""

from typing import Annotated

from typer import Option, Typer

from streamlp.cli.options.groups import option_group
from streamlp.cli.options.reading import Reading, with_reading_options
from streamlp.cli.options.shared import StudyRun

study = Typer(help="Rerun the study of paper A or B on a log.", no_args_is_help=True)


@study.command("a")
@with_reading_options
@option_group("run", StudyRun)
def paper_a(
    *,
    undirected: Annotated[bool, Option("--undirected", help="Links have no direction.")] = False,
    samples: Annotated[
        int | None,
        Option(help="The most links to sample.", min=1, show_default="the paper's formula"),
    ] = None,
    run: StudyRun,
    reading: Reading,
) -> None:
    """Recency and weights as features of six classifiers. The paper's data is collegemsg."""
    from streamlp.cli.studying import run_study
    from streamlp.studies.a import study_a

    run_study(study_a, run, reading, directed=not undirected, samples=samples)


@study.command("b")
@with_reading_options
@option_group("run", StudyRun)
def paper_b(
    *,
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
    run: StudyRun,
    reading: Reading,
) -> None:
    """Node guidance and moving averages, by ROC. The paper's data is DBLP co-authorship."""
    from streamlp.cli.studying import run_study, time_of
    from streamlp.studies.b import study_b

    options = {"step": step, "known": known, "predicted": predicted}
    split_at = None if split is None else time_of(split)
    run_study(study_b, run, reading, split=split_at, largest_clique=largest_clique, **options)
