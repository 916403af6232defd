"""`streamlp replay` without `--port`: scoring the log, and showing and writing the results."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from streamlp.alerts.detector import MOST_INCIDENTS
from streamlp.cli.display import command_line, print_json
from streamlp.cli.progress import progress_bar
from streamlp.cli.replaying import Outputs, Start
from streamlp.cli.results import print_run
from streamlp.evaluation.feed import Watcher
from streamlp.evaluation.protocols import PUBLISHED, needs_self_links
from streamlp.evaluation.run import Run
from streamlp.io.reading import MessageLog
from streamlp.io.writing import Writes, table_writer
from streamlp.parallel.jobs import spread
from streamlp.stream.messages import Messages
from streamlp.utils.formatting import counted
from streamlp.utils.table import Table

if TYPE_CHECKING:
    from streamlp.evaluation.loss_monitor import LossMonitor

_PREDICTION_COLUMNS = {
    "src": "VARCHAR",
    "dst": "VARCHAR",
    "time": "DOUBLE",
    "score": "DOUBLE",
    "surprise": "DOUBLE",
    "alert": "BOOLEAN",
    "anomaly": "DOUBLE",
    "cause": "VARCHAR",
    "reason": "VARCHAR",
    "incident": "BIGINT",
}
_INCIDENT_COLUMNS = {
    "incident": "BIGINT",
    "account": "VARCHAR",
    "cause": "VARCHAR",
    "reason": "VARCHAR",
    "anomaly": "DOUBLE",
    "alerts": "BIGINT",
    "start": "DOUBLE",
    "end": "DOUBLE",
    "side": "VARCHAR",
    "partner": "VARCHAR",
}
_as_text = np.frompyfunc(lambda id: id if id is None else str(id), 1, 1)


def replay_scored(
    start: Start,
    outputs: Outputs,
    scoring: dict[str, Any],
    scheduler: str | None,
    workers: int | None,
    as_json: bool,
) -> None:
    protocol, writes = scoring["protocol"], Writes()
    if outputs.save and scoring["frozen"] is None and protocol in PUBLISHED:
        raise ValueError(
            f"--protocol {protocol} freezes the classifier, so the saved model would never learn "
            "again: add --learning, or --frozen if that is what you want"
        )
    if scheduler is None and workers in (None, 1):
        run = _run(start, scoring, outputs, writes)
    elif protocol == "next":
        with spread(scheduler, workers) as pool:
            sharing = {"mapper": pool.map, "segments": pool.size}
            run = _run(start, scoring | sharing, outputs, writes)
    else:
        raise ValueError("--scheduler and --workers share out the ranking of --protocol next only")
    if as_json:
        print_json(run.as_dict())
    else:
        print_run(run)
    writes.raise_failures()


def _run(start: Start, scoring: dict[str, Any], outputs: Outputs, writes: Writes) -> Run:
    """Replays the log and writes the outputs."""
    model, log = start.open()
    if not start.resume and needs_self_links(scoring["protocol"], log):
        model = model.clone({"self_links": True})
    monitor = _monitor(log) if outputs.need_scores else None
    labels = {"name": start.name, "command": command_line(), "is_simulated": start.file is None}
    with ExitStack() as stack:
        path = outputs.predictions
        write = path and stack.enter_context(
            table_writer(path, _PREDICTION_COLUMNS, fail_at_end=True)
        )

        def on_scores(batch: Messages, watched: Table) -> None:
            assert monitor
            monitor.update(batch, watched)
            if write:
                src, dst = _as_text((batch.src, batch.dst))
                write({"src": src, "dst": dst, "time": batch.time} | watched)

        with progress_bar("Replaying", log.size) as advance:
            watcher = Watcher(on_scores if monitor else None, advance)
            finished = Run.of(log, model, monitor, scoring | {"watcher": watcher}, **labels)
        if path:
            with writes.of(path):
                stack.close()
    snapshot = None
    if outputs.save:
        is_resumed = start.resume and start.resume.resolve() == outputs.save.resolve()
        with writes.of(outputs.save):
            if writes.failures and is_resumed:
                raise ValueError("it is kept as it was, so that the predictions can be made again")
            model.save(outputs.save)
            snapshot = outputs.save

    # Only now, so that a saved model takes further messages of its last timestamp as if unbroken.
    model.close_timestamp()
    if outputs.incidents:
        with writes.of(outputs.incidents):
            _write_incidents(finished, outputs.incidents)
    if outputs.report:
        from streamlp.report.replay import replay_page

        writes.text(outputs.report, replay_page(finished, snapshot))
    return finished


def _monitor(log: MessageLog) -> "LossMonitor":
    from streamlp.evaluation.loss_monitor import LossMonitor

    return LossMonitor(log.size)


def _write_incidents(run: Run, path: Path) -> None:
    incidents = run.incidents()
    ids = {name: _as_text(incidents[name]) for name in ("account", "partner")}
    with table_writer(path, _INCIDENT_COLUMNS) as write:
        write(incidents | ids)
    if run.monitor and (dropped := len(run.monitor.incidents) - incidents.n_rows):
        cause = "the retention" if run.model.retention else f"the limit of {MOST_INCIDENTS:,}"
        print(f"Left out: {counted(dropped, 'older incident')}, past {cause}.", file=sys.stderr)
