"""The page of `streamlp replay --report`."""

import shlex
from collections import Counter
from itertools import islice
from pathlib import Path

from markupsafe import Markup

from streamlp.evaluation.published.standing import BESIDE
from streamlp.evaluation.results import title
from streamlp.evaluation.run import Run
from streamlp.evaluation.verdict.questions import QUESTIONS
from streamlp.model.wording import topic_of
from streamlp.report import replay_charts as charts
from streamlp.report.charts import Bar, bar_chart
from streamlp.report.network import network_of
from streamlp.report.page import render
from streamlp.utils import formatting
from streamlp.utils.estimator import shown
from streamlp.utils.formatting import Calendar

MOST_TOPICS = 10
MOST_INCIDENTS = 10  # the page gets passed on, so it names few people

_TOPIC_TITLES = {
    "out_age": "When the sender last wrote to them",
    "out_count": "How often the sender writes to them",
    "in_age": "When they last wrote to the sender",
    "in_count": "How often they write to the sender",
    "common": "Contacts in common",
    "bridge_age": "Recent activity of shared contacts",
    "sent_age": "How recently they sent anything",
    "received_age": "How recently they received anything",
    "sent_count": "How much they send",
    "received_count": "How much they receive",
    "degree": "How many contacts they have",
    "node_age": "How long they have been around",
    "daytime": "Their usual time of day",
    "three_steps": "The circles they move in",
    "copied": "Group messages that both received",
    "like_contacts": "The sender's taste in contacts",
    "is_newcomer": "Whether they are new to the log",
    "is_self": "Whether they are the sender",
    **dict.fromkeys(("newcomer_share", "stream_gap", "pool_size"), "The state of the whole stream"),
    **dict.fromkeys(
        (
            *("sender_age", "sender_degree", "sender_medium", "sender_novelty", "sender_repeats"),
            *("sender_replies", "sender_strays", "sender_sent_age", "sender_received_age"),
        ),
        "The sender's own habits",
    ),
}


def replay_page(run: Run, snapshot: Path | None = None) -> str:
    """The run as one HTML page. It must have had a monitor. `snapshot` is its saved model."""
    evaluation, verdict, network = run.evaluation, run.verdict, network_of(run)
    has_ranks = verdict.has_enough_data and evaluation.scored_ranks is not None
    records = verdict.standing.records if verdict.standing else {}
    drifts, incidents = charts.clearest_drifts(run), run.incidents()
    return render(
        "replay.html",
        run=run,
        evaluation=evaluation,
        verdict=verdict,
        question=QUESTIONS[evaluation.protocol],
        calendar=run.log.calendar,
        title=title,
        beside=BESIDE,
        tiles=[
            (contest, records.get(metric), charts.contest_bars(contest, records.get(metric)))
            for metric, contest in verdict.contests.items()
        ],
        drifts=drifts,
        loss_curve=charts.loss_curve(run, drifts),
        ranked=charts.ranking_charts(run) if has_ranks else None,
        network=network,
        growth=network and charts.growth_curve(network),
        contacts=network and charts.contact_bars(network),
        oddest=list(islice(incidents.records(), MOST_INCIDENTS)),
        causes=Counter(incidents["cause"]),
        is_saved=snapshot is not None,
        explore=_explore_command(run, snapshot),
        importance=_importance(run),
        settings=", ".join(
            f"{name}={shown(value)}" for name, value in run.model.parameters().items()
        ),
    )


def _explore_command(run: Run, snapshot: Path | None) -> str:
    """A snapshot keeps no time zone, nor that its times are dates."""
    calendar = run.log.calendar
    is_told = calendar.kind == "dates" and calendar != Calendar.of(run.span[1])
    zone = ["--time-zone", str(calendar.zone)] * is_told
    return shlex.join(["streamlp", "explore", str(snapshot or "SNAPSHOT"), *zone])


def _importance(run: Run) -> Markup:
    shares: Counter[str] = Counter()
    for feature, share in run.model.feature_importance().items():
        topic = topic_of(feature)
        shares.update({_TOPIC_TITLES.get(topic, topic): share})
    bars = [Bar(*topic) for topic in shares.most_common(MOST_TOPICS)]
    return bar_chart(bars, text=formatting.percent)
