"""`streamlp replay`: run a message log through the predictor, and say how well it did."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument

from streamlp.cli.options import shared
from streamlp.cli.options.reading import SOURCE_HELP, Reading, with_reading_options
from streamlp.cli.options.scoring import with_scoring_options
from streamlp.cli.options.shared import in_panel


@with_reading_options
@with_scoring_options
@shared.with_model_options
def replay(
    *,
    file: Annotated[
        list[str] | None,
        Argument(metavar="FILE", help=SOURCE_HELP, show_default="a simulated community"),
    ] = None,
    as_json: Annotated[bool, in_panel("Output", "Print one JSON object.", "--json")] = False,
    report: Annotated[
        Path | None, in_panel("Output", shared.REPORT_HELP, metavar="FILE.html")
    ] = None,
    predictions: Annotated[
        Path | None,
        in_panel(
            "Output", "Write each message's score to .csv, .jsonl or .parquet.", metavar="FILE"
        ),
    ] = None,
    incidents: Annotated[
        Path | None,
        in_panel("Output", "Write the alerts, grouped by account and ranked.", metavar="FILE"),
    ] = None,
    alerts: Annotated[
        float | None,
        in_panel(
            "Output",
            "Flag about this share of the messages, the oddest, and look for drift.",
            metavar="SHARE",
            show_default="0.01 for --report, --predictions and --incidents",
        ),
    ] = None,
    save: Annotated[
        Path | None,
        in_panel("Output", "Save the model; with --alerts, its incidents too.", metavar="FILE"),
    ] = None,
    scoring: dict[str, Any],
    settings: dict[str, Any],
    resume: Annotated[
        Path | None, in_panel("Resuming", "Start from a saved model.", metavar="SNAPSHOT")
    ] = None,
    overlap: Annotated[
        Literal["skip", "learn"] | None,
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
    reading: Reading,
) -> None:
    """Replay a message log, predicting each message before learning it, beside simple rivals."""
    from streamlp.cli.replaying import Outputs, Start

    outputs = Outputs(report, predictions, save, incidents, wants_alerts=alerts is not None)
    outputs.check(file, resume)
    if alerts is not None:
        settings["alert_budget"] = alerts
    start = Start(file, reading, settings, resume, overlap, allow_pickle)
    if port is None and speed is None:
        from streamlp.cli.scored import replay_scored

        return replay_scored(start, outputs, scoring, scheduler, workers, as_json)
    from streamlp.cli.live import replay_live

    is_usual = (scoring["protocol"], scoring["part"]) == ("next", "test")
    scores = as_json or scoring["frozen"] or "budget" in scoring or not is_usual
    is_spread = workers or scheduler is not None
    replay_live(start, outputs, port, speed, wants_scores=bool(scores or is_spread))
