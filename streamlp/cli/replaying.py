"""The work of `streamlp replay`. Whatever can be refused is refused before the replay begins."""

import shlex
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from streamlp.alerts import AlertBudget
from streamlp.cli.options.reading import Reading, open_log
from streamlp.cli.progress import progress_bar
from streamlp.evaluation.feed import Watcher
from streamlp.evaluation.metrics import Floats
from streamlp.evaluation.protocols import evaluate
from streamlp.evaluation.run import Run
from streamlp.io.reading import MessageLog, read_log
from streamlp.io.writing import STANDARD_OUTPUT, Writes, check_writable, table_format, table_writer
from streamlp.model.ids import Id
from streamlp.model.predictor import LinkPredictor
from streamlp.parallel.jobs import spread
from streamlp.simulation import simulate
from streamlp.stream.messages import Messages
from streamlp.stream.times import duration

if TYPE_CHECKING:
    from streamlp.evaluation.loss_monitor import LossMonitor

SIMULATED = "A simulated community"
_PREDICTION_COLUMNS = {
    "src": "VARCHAR",
    "dst": "VARCHAR",
    "time": "DOUBLE",
    "score": "DOUBLE",
    "surprise": "DOUBLE",
    "alert": "BOOLEAN",
}
_as_text = np.frompyfunc(str, 1, 1)


@dataclass(frozen=True)
class Outputs:
    report: Path | None = None
    predictions: Path | None = None
    save: Path | None = None
    alert_share: float | None = None

    @property
    def need_scores(self) -> bool:
        return bool(self.report or self.predictions) or self.alert_share is not None

    def check(self, file: str | None, resume: Path | None) -> None:
        if self.alert_share is not None:
            AlertBudget(self.alert_share)
        if self.predictions:
            table_format(self.predictions)
        taken = {Path(file).resolve(): "the log"} if file else {}
        paths = {"--save": self.save, "--report": self.report, "--predictions": self.predictions}
        for option, path in paths.items():
            if path == STANDARD_OUTPUT:
                raise ValueError(f"{option} needs a file: standard output carries the results")
            if path:
                check_writable(path)
                if path.resolve() in taken:
                    raise ValueError(f"{option} {path} would overwrite {taken[path.resolve()]}")
                taken[path.resolve()] = f"the file of {option}"
            if resume:  # only --save, which came first, may replace it
                taken[resume.resolve()] = "the snapshot"


def scoring_options(
    protocol: str, part: str, frozen: bool | None, budget: float | None, outputs: Outputs
) -> dict[str, Any]:
    """Keywords for `evaluate`."""
    if budget is not None and protocol != "next":
        raise ValueError(f"--budget is for --protocol next: {protocol} scores every message")
    if budget is not None and not budget > 0:
        raise ValueError(f"--budget must be a positive number of millions, not {budget}")
    if outputs.save and frozen is None and protocol in ("dyglib", "tgb"):
        raise ValueError(
            f"--protocol {protocol} freezes the classifier, so the saved model would never learn "
            "again: add --learning, or --frozen if that is what you want"
        )
    options = {"protocol": protocol, "part": part, "frozen": frozen}
    return options if budget is None else options | {"budget": budget}


def horizon_option(protocol: str, horizon: str | None) -> dict[str, Any]:
    """One more keyword for `evaluate`, if it was given."""
    if horizon is None:
        return {}
    if protocol != "horizon":
        raise ValueError("--horizon is for --protocol horizon")
    duration(horizon, "--horizon")
    return {"horizon": horizon}


@contextmanager
def shared_ranking(
    protocol: str, scheduler: str | None, processes: int | None
) -> Iterator[dict[str, Any]]:
    """More keywords for `evaluate`, if others are to do the ranking."""
    if scheduler is None and processes in (None, 1):
        yield {}
        return
    if protocol != "next":
        raise ValueError("--scheduler and --workers share out the ranking of --protocol next only")
    with spread(scheduler, processes) as workers:
        yield {"mapper": workers.map, "segments": workers.size}


@dataclass(frozen=True)
class Start:
    """Where the messages and the model come from. `settings` are those that the user gave."""

    file: str | None
    reading: Reading
    settings: dict[str, Any]
    resume: Path | None = None
    overlap: str | None = None
    allow_pickle: bool = False

    @property
    def name(self) -> str:
        if self.file is None:
            return SIMULATED
        return "Standard input" if self.file == "-" else Path(self.file).resolve().name

    def open(self, keeps_self_messages: bool = False) -> tuple[LinkPredictor, MessageLog]:
        model, log = self._model(), self._log()
        log.check_kinds(model.bipartite)
        if self.resume:
            return model, self._after_snapshot(log, model)
        if keeps_self_messages and any((b.src == b.dst).any() for b in log.batches()):
            model = model.clone({"self_links": True})
        return model, log

    def _model(self) -> LinkPredictor:
        if not self.resume:
            if self.overlap or self.allow_pickle:
                raise ValueError("--overlap and --allow-pickle are for use with --resume")
            return LinkPredictor(**self.settings)
        if self.file is None:
            raise ValueError("--resume needs a FILE of messages to go on with")
        model = LinkPredictor.load(self.resume, allow_pickle=self.allow_pickle)
        for name, value in self.settings.items():
            if name == "retention":
                model.retention = value
            elif getattr(model, name) != value:
                raise ValueError(
                    f"{self.resume} was made with {name}={getattr(model, name)!r}, "
                    f"which cannot change to {value!r}: leave that option out"
                )
        return model

    def _log(self) -> MessageLog:
        if self.file is not None:
            return open_log(self.file, self.reading)
        if self.reading:
            raise ValueError(f"--{next(iter(self.reading)).replace('_', '-')} needs a FILE to read")
        print("No FILE was given, so these messages are simulated.", file=sys.stderr)
        return read_log(simulate())

    def _after_snapshot(self, log: MessageLog, model: LinkPredictor) -> MessageLog:
        if self.overlap is None and log.time_quantile(0) < model.clock:
            raise ValueError(
                f"the log begins before the newest message of {self.resume}: add --overlap skip "
                "if the snapshot has learned those messages, or --overlap learn if it has not"
            )
        if self.overlap != "skip":
            return log
        # The log may have grown within the snapshot's last timestamp, as when times are days.
        learned = Counter(model.inspect().waiting[["src", "dst"]].tolist())

        def is_new(src: Id, dst: Id) -> bool:
            pair = model.inspect().number(src, "src"), model.inspect().number(dst, "dst")
            learned[pair] -= 1
            return learned[pair] < 0

        rest = log.after(model.clock, is_new if learned else None)
        if log.time_quantile(1) < model.clock:  # the snapshot may end on a wrong date
            rest = log.after(model.trusted_time())
        if not rest.size:
            raise ValueError(f"the log holds no message newer than those of {self.resume}")
        print(
            f"Skipped {log.size - rest.size:,} messages up to the snapshot's time", file=sys.stderr
        )
        return rest


def run(
    start: Start,
    model: LinkPredictor,
    log: MessageLog,
    scoring: dict[str, Any],
    outputs: Outputs,
    writes: Writes,
) -> Run:
    """Replays the log and writes the outputs."""
    monitor = _monitor(log, outputs.alert_share, start.resume) if outputs.need_scores else None
    began, n_before, n_late_before = time.perf_counter(), model.n_messages, model.n_late
    with ExitStack() as stack:
        path = outputs.predictions
        write = path and stack.enter_context(
            table_writer(path, _PREDICTION_COLUMNS, fail_at_end=True)
        )

        def on_scores(batch: Messages, scores: Floats) -> None:
            assert monitor
            bits, flags = monitor.update(batch, scores)
            if write:
                columns = (*_as_text((batch.src, batch.dst)), batch.time, scores, bits, flags)
                write(dict(zip(_PREDICTION_COLUMNS, map(np.asarray, columns), strict=True)))

        with progress_bar("Replaying", log.size) as advance:
            watcher = Watcher(on_scores if monitor else None, advance)
            evaluation = evaluate(log, model, watcher=watcher, **scoring)
        if path:
            with writes.of(path):
                stack.close()
    if outputs.save:
        with writes.of(outputs.save):
            if (
                writes.failures
                and start.resume
                and start.resume.resolve() == outputs.save.resolve()
            ):
                raise ValueError("it is kept as it was, so that the predictions can be made again")
            model.save(outputs.save, {"alerts": monitor.alerts.state()} if monitor else None)

    # Only now, so that a saved model takes further messages of its last timestamp as if unbroken.
    model.close_timestamp()
    finished = Run(
        name=start.name,
        is_simulated=start.file is None,
        command=shlex.join(["streamlp", *sys.argv[1:]]),
        log=log,
        model=model,
        evaluation=evaluation,
        monitor=monitor,
        n_learned=model.n_messages - n_before,
        n_late=model.n_late - n_late_before,
        seconds=time.perf_counter() - began,
    )
    if outputs.report:
        from streamlp.report.replay import replay_page

        page = replay_page(finished)
        with writes.of(outputs.report):
            outputs.report.write_text(page, "utf-8", errors="replace")
    return finished


def _monitor(log: MessageLog, alert_share: float | None, resume: Path | None) -> "LossMonitor":
    from streamlp.evaluation.loss_monitor import LossMonitor
    from streamlp.snapshot import read_notes

    alerts = AlertBudget(**(read_notes(resume).get("alerts", {}) if resume else {}))
    if alert_share not in (None, alerts.share):
        alerts = AlertBudget(alert_share)
    return LossMonitor(log.size, alerts)
