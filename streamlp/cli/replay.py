"""`streamlp replay`: run a message log through the predictor, and say how well it did."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument

from streamlp.cli.options import shared
from streamlp.cli.options.reading import SOURCE_HELP, Reading, with_reading_options
from streamlp.cli.options.shared import in_panel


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


Horizon = Annotated[
    str | None,
    in_panel(
        "Evaluation",
        "For --protocol horizon: will an unlinked pair link within this long?",
        metavar="PERIOD",
        show_default="7d",
    ),
]
Frozen = Annotated[
    bool | None,
    in_panel(
        "Evaluation",
        "Whether the classifier stops learning: at 70% under dyglib and tgb, else for the part.",
        "--frozen/--learning",
        show_default="frozen under dyglib and tgb",
    ),
]
Budget = Annotated[
    float | None,
    in_panel(
        "Evaluation",
        "Candidates that next may score before it ranks only a sample; inf ranks everything.",
        metavar="MILLIONS",
        show_default="200",
    ),
]


@with_reading_options
def replay(
    reading: Reading,
    file: Annotated[
        str | None,
        Argument(metavar="[FILE]", help=SOURCE_HELP, show_default="a simulated community"),
    ] = None,
    as_json: Annotated[bool, in_panel("Output", "Print one JSON object.", "--json")] = False,
    report: Annotated[
        Path | None, in_panel("Output", "Write a self-contained page.", metavar="FILE.html")
    ] = None,
    predictions: Annotated[
        Path | None,
        in_panel(
            "Output", "Write each message's score to .csv, .jsonl or .parquet.", metavar="FILE"
        ),
    ] = None,
    alerts: Annotated[
        float | None,
        in_panel(
            "Output",
            "Flag this share of the messages, the most surprising, and look for drift.",
            metavar="SHARE",
            show_default="0.01 for --report and --predictions",
        ),
    ] = None,
    save: Annotated[
        Path | None, in_panel("Output", "Save the trained model.", metavar="FILE")
    ] = None,
    protocol: Annotated[Protocol, in_panel("Evaluation", "What is measured.")] = Protocol.next,
    horizon: Horizon = None,
    part: Annotated[
        Part, in_panel("Evaluation", "Score the last 15%, or the 15% before it and stop there.")
    ] = Part.test,
    frozen: Frozen = None,
    budget: Budget = None,
    undirected: shared.Undirected = False,
    bipartite: shared.Bipartite = False,
    self_links: shared.SelfLinks = False,
    seed: shared.Seed = None,
    features: shared.Features = None,
    classifier: shared.Classifier = None,
    retention: shared.Retention = None,
    resume: Annotated[
        Path | None, in_panel("Resuming", "Start from a saved model.", metavar="SNAPSHOT")
    ] = None,
    overlap: Annotated[
        Overlap | None,
        in_panel("Resuming", "Skip the messages up to the snapshot's time, or learn them as late."),
    ] = None,
    allow_pickle: Annotated[
        bool,
        in_panel("Resuming", "Trust a snapshot that holds a river classifier.", "--allow-pickle"),
    ] = False,
    workers: Annotated[
        int | None,
        in_panel("Workers", "Processes that share the ranking.", min=1, show_default="1"),
    ] = None,
    scheduler: shared.Scheduler = None,
    port: Annotated[
        int | None,
        in_panel("Live", "Serve the live page and the API, in place of scoring.", min=0, max=65535),
    ] = None,
    speed: Annotated[
        float | None, in_panel("Live", "Seconds of the log to a second, as in 3600.")
    ] = None,
) -> None:
    """Replay a message log, predicting each message before learning it, beside simple rivals."""
    from streamlp.cli import replaying
    from streamlp.cli.display import print_run
    from streamlp.io.writing import Writes

    outputs = replaying.Outputs(report, predictions, save, alerts)
    outputs.check(file, resume)
    scoring = replaying.scoring_options(protocol.value, part.value, frozen, budget, outputs)
    scoring |= replaying.horizon_option(protocol.value, horizon)
    others = {"seed": seed, "features": features, "classifier": classifier, "retention": retention}
    given = shared.given_settings(undirected, bipartite, self_links, **others)
    start = replaying.Start(file, reading, given, resume, overlap, allow_pickle)
    if port is not None or speed is not None:
        from streamlp.cli.live import replay_live

        scores = as_json or frozen or budget or (protocol, part) != (Protocol.next, Part.test)
        is_spread = workers or scheduler is not None
        return replay_live(start, outputs, port, speed, wants_scores=bool(scores or is_spread))
    writes = Writes()
    with replaying.shared_ranking(protocol.value, scheduler, workers) as sharing:
        model, log = start.open(keeps_self_messages=protocol in (Protocol.dyglib, Protocol.tgb))
        run = replaying.run(start, model, log, scoring | sharing, outputs, writes)
    if as_json:
        print(json.dumps(run.as_dict(), indent=2))
    else:
        print_run(run)
    writes.raise_failures()
