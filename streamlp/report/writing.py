"""The report of a replay, written from Python."""

from os import PathLike
from pathlib import Path
from typing import Any

from streamlp.evaluation.feed import Watcher
from streamlp.evaluation.loss_monitor import LossMonitor
from streamlp.evaluation.protocols import needs_self_links, protocol_for
from streamlp.evaluation.results import Evaluation
from streamlp.evaluation.run import Run
from streamlp.io.reading import read_log
from streamlp.io.writing import check_writable
from streamlp.model.predictor import LinkPredictor
from streamlp.report.replay import replay_page


def write_report(
    source: Any, path: str | PathLike[str], model: LinkPredictor | None = None, **options: Any
) -> Evaluation:
    """`evaluate`, which also writes the page of `streamlp replay --report` to `path`."""
    path = Path(path)
    if not isinstance(model, LinkPredictor | None):
        raise ValueError(f"a report is of a LinkPredictor, not a {type(model).__name__}")
    if path.suffix.lower() not in (".html", ".htm"):  # which also keeps it from replacing a log
        raise ValueError(f"a report is a web page: end its name in .html, not {path.name!r}")
    check_writable(path)
    log = read_log(source)
    if model is None:
        protocol = protocol_for(model, options.get("protocol"))
        model = LinkPredictor(self_links=needs_self_links(protocol, log))
    arguments = ["messages", repr(path.name), "model", *(f"{n}={v!r}" for n, v in options.items())]
    monitor = LossMonitor(log.size)
    command = f"streamlp.write_report({', '.join(arguments)})"
    options["watcher"] = Watcher(monitor.update)
    run = Run.of(log, model, monitor, options, name=path.stem, command=command)
    model.close_timestamp()
    path.write_text(replay_page(run), "utf-8", errors="replace")
    return run.evaluation
