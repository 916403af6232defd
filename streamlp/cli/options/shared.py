"""Options that several commands have: the model's settings, and where the work is done."""

from pathlib import Path
from typing import Annotated, Any, NamedTuple

from typer import Option

from streamlp.cli.options.groups import option_group
from streamlp.cli.options.reading import Source


def in_panel(panel: str, text: str, *flags: str, **settings: Any) -> Any:
    return Option(*flags, help=text, rich_help_panel=panel, **settings)


FEATURES_HELP = (
    "default, recencies, all, all-but-recency, local, global or any measure. "
    "Mix them with commas, as in default,wra,alpha=-0.3."
)
CLASSIFIER_HELP = "From river: logistic, bayes, tree, forest, adaboost or gradient-tree."
RETENTION_HELP = "Drop what is idle for this long, as in 90d."
REPORT_HELP = "Write a self-contained page."
# The word for a setting's value None.
UNSET = {"classifier": "built-in", "retention": "none"}

AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]

Undirected = Annotated[bool, in_panel("Model", "Each message counts both ways.", "--undirected")]
Bipartite = Annotated[
    bool, in_panel("Model", "Senders and destinations are different kinds.", "--bipartite")
]
SelfLinks = Annotated[bool, in_panel("Model", "Predict messages to oneself too.", "--self-links")]
Seed = Annotated[
    int | None, in_panel("Model", "The same seed gives the same numbers.", show_default="0")
]

Scheduler = Annotated[
    str | None,
    in_panel("Workers", "Use a Dask cluster, as in tcp://127.0.0.1:8786.", metavar="ADDRESS"),
]
Workers = Annotated[
    int | None,
    in_panel("Workers", "Processes to use here.", min=1, show_default="one per core, up to 8"),
]


class StudyRun(NamedTuple):
    """What either study takes."""

    file: Source
    seed: Annotated[int, Option(help="The same seed gives the same numbers.")] = 0
    workers: Workers = None
    scheduler: Scheduler = None
    as_json: AsJson = False
    report: Annotated[Path | None, Option(help=REPORT_HELP, metavar="FILE.html")] = None


def given_settings(
    undirected: Undirected = False,
    bipartite: Bipartite = False,
    self_links: SelfLinks = False,
    seed: Seed = None,
    features: Annotated[str | None, in_panel("Model", FEATURES_HELP, metavar="NAMES")] = None,
    classifier: Annotated[str | None, in_panel("Model", CLASSIFIER_HELP, metavar="NAME")] = None,
    retention: Annotated[str | None, in_panel("Model", RETENTION_HELP, metavar="PERIOD")] = None,
) -> dict[str, Any]:
    """Arguments of `LinkPredictor`: only those that the user gave."""
    settings = {
        "seed": seed,
        "features": features,
        "classifier": classifier,
        "retention": retention,
        "directed": False if undirected else None,
        "bipartite": bipartite or None,
        "self_links": self_links or None,
    }
    return {name: value for name, value in settings.items() if value is not None}


with_model_options = option_group("settings", given_settings)
