"""What a replay starts from and what it writes, checked before it begins."""

import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from streamlp.cli.options.reading import Reading, open_log, short_name
from streamlp.io.reading import MessageLog, read_log
from streamlp.io.reading.options import option
from streamlp.io.reading.parts.finding import is_among
from streamlp.io.writing import STANDARD_OUTPUT, check_writable, table_format
from streamlp.model.ids import Id
from streamlp.model.predictor import LinkPredictor
from streamlp.simulation import simulate


@dataclass(frozen=True)
class Outputs:
    report: Path | None = None
    predictions: Path | None = None
    save: Path | None = None
    incidents: Path | None = None
    wants_alerts: bool = False

    @property
    def need_scores(self) -> bool:
        return bool(self.report or self.predictions or self.incidents or self.wants_alerts)

    def check(self, file: list[str] | None, resume: Path | None = None) -> None:
        for table in filter(None, (self.predictions, self.incidents)):
            table_format(table)
        paths = {"--save": self.save, "--report": self.report}
        paths |= {"--predictions": self.predictions, "--incidents": self.incidents}
        log = "the log, or become a part of it"
        taken = {p.resolve(): log for p in paths.values() if p and is_among(p, file or [])}
        for flag, path in paths.items():
            if path == STANDARD_OUTPUT:
                raise ValueError(f"{flag} needs a file: standard output carries the results")
            if path:
                check_writable(path)
                if other := taken.get(path.resolve()):
                    raise ValueError(
                        f"{flag} needs a file of its own: {path} would overwrite {other}"
                    )
                taken[path.resolve()] = f"the file of {flag}"
            if resume:  # only --save, which came first, may replace it
                taken[resume.resolve()] = "the snapshot"


@dataclass(frozen=True)
class Start:
    """Where the messages and the model come from. `settings` are those that the user gave."""

    file: list[str] | None
    reading: Reading
    settings: dict[str, Any]
    resume: Path | None = None
    overlap: str | None = None
    allow_pickle: bool = False

    @property
    def name(self) -> str:
        if self.file is None:
            return "A simulated community"
        return "Standard input" if self.file == ["-"] else short_name(self.file)

    def open(self) -> tuple[LinkPredictor, MessageLog]:
        model, log = self._model(), self._log()
        log.check_kinds(model.bipartite)
        return model, self._after_snapshot(log, model) if self.resume else log

    def _model(self) -> LinkPredictor:
        if not self.resume:
            if self.overlap or self.allow_pickle:
                raise ValueError("--overlap and --allow-pickle are for use with --resume")
            return LinkPredictor(**self.settings)
        if self.file is None:
            raise ValueError("--resume needs a FILE of messages to go on with")
        model = LinkPredictor.load(self.resume, allow_pickle=self.allow_pickle)
        for name, value in self.settings.items():
            if name in ("retention", "alert_budget"):
                setattr(model, name, value)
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
            raise ValueError(f"{option(next(iter(self.reading)))} needs a FILE to read")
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
