"""The page of `streamlp replay --report`."""

from collections import Counter
from typing import Any

from markupsafe import Markup

from streamlp.evaluation.metrics import Estimate
from streamlp.evaluation.next_message import lead
from streamlp.evaluation.protocols import PROTOCOLS
from streamlp.evaluation.results import MODEL, Evaluation, title
from streamlp.evaluation.run import Run
from streamlp.model.wording import topic_of
from streamlp.report import replay_charts as charts
from streamlp.report.charts import Bar, bar_chart
from streamlp.report.page import render
from streamlp.utils import formatting
from streamlp.utils.estimator import shown

MOST_TOPICS = 15

_MEANINGS = {
    "mrr": "Mean of 1 / rank",
    "hits_at_1": "Ranked first",
    "hits_at_3": "Ranked in the top 3",
    "hits_at_10": "Ranked in the top 10",
    "new_link_mrr": "For first contacts",
    "wrong_found": "A wrong recipient scored lowest",
    "recall_at_10": "New contacts foreseen",
    "precision_at_10": "Suggestions that came true",
    "hit_rate_at_10": "Lists with one that did",
    "auc": "Beats a random pair",
    "two_step_auc": "Among contacts' contacts",
    "two_step_ap": "Among contacts' contacts",
    "ap": "Against random pairs",
    "historical_ap": "Against earlier pairs",
    "inductive_ap": "Against recent new pairs",
}
_TOPICS = {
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
}


def replay_page(run: Run) -> str:
    """The run as one HTML page. It must have had a monitor."""
    evaluation = run.evaluation
    has_ranks = evaluation.scored_ranks is not None and len(evaluation.scored_ranks) > 0
    has_figures = evaluation.facts.get("scored") != 0
    protocol = PROTOCOLS[evaluation.protocol]
    return render(
        "replay.html",
        run=run,
        evaluation=evaluation,
        protocol=protocol,
        title=title,
        rankers=map(title, evaluation.estimates),
        headlines=[_headline(evaluation, metric) for metric in protocol.headlines if has_figures],
        has_figures=has_figures,
        loss_curve=charts.loss_curve(run),
        ranked=charts.ranking_charts(run) if has_ranks else None,
        importance=_importance(run),
        settings=", ".join(
            f"{name}={shown(value)}" for name, value in run.model.parameters().items()
        ),
    )


def _headline(evaluation: Evaluation, metric: str) -> dict[str, Any]:
    own, rival = evaluation.estimates[MODEL][metric], evaluation.best_rival(metric)
    theirs = evaluation.estimates[rival][metric]
    if evaluation.scored_ranks is None:  # with no figures per message, take the cautious interval
        ahead = Estimate(own.value - theirs.value, own.low - theirs.high, own.high - theirs.low)
    else:
        ahead = lead(evaluation.scored_ranks, rival, metric)
    return {
        "metric": metric,
        "meaning": _MEANINGS.get(metric, ""),
        "estimate": own,
        "rival": rival,
        "rival_value": theirs.value,
        "lead": ahead,
    }


def _importance(run: Run) -> Markup:
    shares: Counter[str] = Counter()
    for feature, share in run.model.feature_importance().items():
        shares.update({topic_of(feature): share})
    bars = [Bar(_TOPICS.get(name, name), share) for name, share in shares.most_common(MOST_TOPICS)]
    return bar_chart(bars, text=formatting.percent)
