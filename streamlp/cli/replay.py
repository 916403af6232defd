"""`streamlp replay`: run a message log through the predictor, and say how well it did."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from streamlp.cli.reading_options import SOURCE_HELP, Reading, with_reading_options


class Protocol(StrEnum):
    next = "next"
    horizon = "horizon"
    dyglib = "dyglib"
    tgb = "tgb"


class Part(StrEnum):
    test = "test"
    validation = "validation"


class Overlap(StrEnum):
    skip = "skip"
    learn = "learn"


def _in(panel: str, text: str, *flags: str, **settings: Any) -> Any:
    return Option(*flags, help=text, rich_help_panel=panel, **settings)


@with_reading_options
def replay(
    reading: Reading,
    file: Annotated[
        str | None,
        Argument(metavar="[FILE]", help=SOURCE_HELP, show_default="a simulated community"),
    ] = None,
    as_json: Annotated[bool, _in("Output", "Print one JSON object.", "--json")] = False,
    report: Annotated[
        Path | None, _in("Output", "Write a self-contained page.", metavar="FILE.html")
    ] = None,
    predictions: Annotated[
        Path | None,
        _in("Output", "Write each message's score to .csv, .jsonl or .parquet.", metavar="FILE"),
    ] = None,
    alerts: Annotated[
        float | None,
        _in(
            "Output",
            "Flag this share of the messages, the most surprising, and look for drift.",
            metavar="SHARE",
            show_default="0.01 for --report and --predictions",
        ),
    ] = None,
    save: Annotated[Path | None, _in("Output", "Save the trained model.", metavar="FILE")] = None,
    protocol: Annotated[Protocol, _in("Evaluation", "What is measured.")] = Protocol.next,
    horizon: Annotated[
        str | None,
        _in(
            "Evaluation",
            "For --protocol horizon: will an unlinked pair link within this long?",
            metavar="PERIOD",
            show_default="7d",
        ),
    ] = None,
    part: Annotated[
        Part, _in("Evaluation", "Score the last 15%, or the 15% before it and stop there.")
    ] = Part.test,
    frozen: Annotated[
        bool | None,
        _in(
            "Evaluation",
            "Whether the classifier stops learning for the scored part.",
            "--frozen/--learning",
            show_default="frozen under dyglib and tgb",
        ),
    ] = None,
    budget: Annotated[
        float | None,
        _in(
            "Evaluation",
            "Candidates that next may score before it ranks only a sample; inf ranks everything.",
            metavar="MILLIONS",
            show_default="200",
        ),
    ] = None,
    undirected: Annotated[
        bool, _in("Model", "Each message counts both ways.", "--undirected")
    ] = False,
    bipartite: Annotated[
        bool, _in("Model", "Senders and destinations are different kinds.", "--bipartite")
    ] = False,
    self_links: Annotated[
        bool, _in("Model", "Predict messages to oneself too.", "--self-links")
    ] = False,
    seed: Annotated[
        int | None, _in("Model", "The same seed gives the same numbers.", show_default="0")
    ] = None,
    features: Annotated[
        str | None,
        _in(
            "Model",
            "default, recencies, all, all-but-recency, local, global or any measure. "
            "Mix them with commas, as in default,wra,alpha=-0.3.",
            metavar="NAMES",
        ),
    ] = None,
    classifier: Annotated[
        str | None,
        _in(
            "Model",
            "From river: logistic, bayes, tree, forest, adaboost or gradient-tree.",
            metavar="NAME",
        ),
    ] = None,
    retention: Annotated[
        str | None, _in("Model", "Drop what is idle for this long, as in 90d.", metavar="PERIOD")
    ] = None,
    resume: Annotated[
        Path | None, _in("Resuming", "Start from a saved model.", metavar="SNAPSHOT")
    ] = None,
    overlap: Annotated[
        Overlap | None,
        _in("Resuming", "Skip the messages up to the snapshot's time, or learn them as late."),
    ] = None,
    allow_pickle: Annotated[
        bool, _in("Resuming", "Trust a snapshot that holds a river classifier.", "--allow-pickle")
    ] = False,
    port: Annotated[
        int | None,
        _in("Live", "Serve the live page and the API, in place of scoring.", min=0, max=65535),
    ] = None,
    speed: Annotated[
        float | None, _in("Live", "Seconds of the log to a second, as in 3600.")
    ] = None,
) -> None:
    """Replay a message log, predicting each message before learning it, beside simple rivals."""
    from streamlp.cli import replaying
    from streamlp.cli.display import print_run

    outputs = replaying.Outputs(report, predictions, save, alerts)
    outputs.check(file, resume)
    scoring = replaying.scoring_options(protocol.value, part.value, frozen, budget, outputs)
    scoring |= replaying.horizon_option(protocol.value, horizon)
    settings = {
        "seed": seed,
        "directed": False if undirected else None,
        "bipartite": bipartite or None,
        "self_links": self_links or None,
        "features": features,
        "classifier": classifier,
        "retention": retention,
    }
    given = {name: value for name, value in settings.items() if value is not None}
    start = replaying.Start(file, reading, given, resume, overlap, allow_pickle)
    if port is not None or speed is not None:
        from streamlp.cli.live import replay_live

        scores = as_json or frozen or budget or (protocol, part) != (Protocol.next, Part.test)
        return replay_live(start, outputs, port, speed, wants_scores=bool(scores))
    model, log = start.open(keeps_self_messages=protocol in (Protocol.dyglib, Protocol.tgb))

    run = replaying.run(start, model, log, scoring, outputs)
    if as_json:
        print(json.dumps(run.as_dict(), indent=2))
    else:
        print_run(run)
