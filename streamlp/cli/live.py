"""`streamlp replay --port`: the service's API and live page, with no broker."""

import logging
import os

from streamlp.alerts import AlertBudget
from streamlp.cli.replaying import Outputs, Start
from streamlp.service import process
from streamlp.service.http.access import Access
from streamlp.service.http.api import serving
from streamlp.service.live_replay import LiveReplay
from streamlp.service.pacing import paced
from streamlp.service.state.live_graph import LiveGraph
from streamlp.service.warm_up import warm_up


def replay_live(
    start: Start, outputs: Outputs, port: int | None, speed: float | None, wants_scores: bool
) -> None:
    if port is None:
        raise ValueError("--speed paces a live replay, so it needs --port")
    if wants_scores or outputs.report or outputs.predictions:
        raise ValueError(
            "--port only shows rolling quality: leave it out for --json, --report, --predictions,"
            " --workers, --scheduler and the evaluation options"
        )
    access = Access(port, token=os.environ.get("STREAMLP_TOKEN") or None)
    model, log = start.open()
    budget = AlertBudget(outputs.alert_share) if outputs.alert_share else AlertBudget()
    graph = LiveGraph(model, budget)
    replay = LiveReplay(graph, start.name + (f" at {speed:,g}×" if speed else ""), outputs.save)
    process.show_logs()
    warm_up(model.features)
    stopping = process.stop_on_signals()
    with serving(replay, access):
        replay.run(paced(log.batches(), speed, stopping), stopping)
    if outputs.save:
        graph.save(outputs.save)
        logging.getLogger(__name__).info("Wrote %s", outputs.save)
