"""Where the model is weak, as far as an evaluation shows."""

from collections.abc import Iterator

from streamlp.evaluation.metrics import mean
from streamlp.evaluation.ranks import Ranks
from streamlp.evaluation.results import MODEL, Evaluation, title
from streamlp.evaluation.verdict.contests import Contest
from streamlp.utils.formatting import figure, share

FEWEST_IN_A_GROUP = 30
NEWCOMER_MESSAGES = 10
_MUCH_WORSE = 0.75  # a group's figure, as a share of the others'
_MANY_UNSEEN = 0.02
_MISCALIBRATED = 0.03
_FAR_OFF = 1.5  # the factor between an expected share and the true one
_HARDER = 0.05


def weaknesses_of(evaluation: Evaluation, contests: dict[str, Contest]) -> list[str]:
    found = [*_lost(contests), *_mostly_missed(evaluation), *_harder_cases(evaluation)]
    if evaluation.scored_ranks is not None:
        found += _hard_messages(evaluation.scored_ranks)
    if (unseen := evaluation.facts.get("unseen_destination_share", 0)) >= _MANY_UNSEEN:
        found.append(
            f"{share(unseen)} of the destinations had never been seen, so nothing could rank them."
        )
    return [*found, *_untrue_probabilities(evaluation)]


def _lost(contests: dict[str, Contest]) -> Iterator[str]:
    for contest in list(contests.values())[1:]:
        if contest.is_lost:
            yield (
                f"{title(contest.rule)} is better on {title(contest.metric)}: "
                f"{figure(contest.theirs.value)} against {figure(contest.own.value)}."
            )


def _mostly_missed(evaluation: Evaluation) -> Iterator[str]:
    metrics = evaluation.metrics
    if (hits := metrics.get("hits_at_10", 1)) < 0.5:
        yield f"Its top ten missed the answer {share(1 - hits)} of the time."
    if (hits := metrics.get("hit_rate_at_10", 1)) < 0.5:
        yield f"In {share(1 - hits)} of the lists, no suggestion came true."
    if evaluation.protocol == "horizon" and metrics["ap"] < 0.5:
        yield (
            f"New links are rare: {share(evaluation.facts['linked_share'])} of the pairs. Even "
            f"among the top-scored ones, an average of only {share(metrics['ap'])} linked."
        )


def _harder_cases(evaluation: Evaluation) -> Iterator[str]:
    metrics = evaluation.metrics
    for usual, hard, where in (
        ("auc", "two_step_auc", "Among pairs with a contact in common"),
        ("ap", "historical_ap", "Against pairs that have written before"),
        ("ap", "inductive_ap", "Against pairs that have only lately begun to write"),
    ):
        if hard in metrics and metrics[hard] < metrics[usual] - _HARDER:
            yield (
                f"{where}, {title(usual)} falls from {figure(metrics[usual])} to "
                f"{figure(metrics[hard])}."
            )


def _hard_messages(ranks: Ranks) -> Iterator[str]:
    is_new, is_newcomer = ranks["is_new_link"], ranks["sent_before"] < NEWCOMER_MESSAGES
    is_hit = ranks["rank"][:, 0] <= 10
    among_strangers = share(mean(ranks["new_link_rank"][is_new, 0] <= 10))
    for name, group, aside in (
        ("First contacts", is_new, f" A top ten of strangers alone got {among_strangers}."),
        (f"Senders with under {NEWCOMER_MESSAGES} messages", is_newcomer, ""),
    ):
        own, others = mean(is_hit[group]), mean(is_hit[~group])
        if min(group.sum(), (~group).sum()) >= FEWEST_IN_A_GROUP and own < _MUCH_WORSE * others:
            yield (
                f"{name} ({share(mean(group))} of the messages): its top ten was right "
                f"{share(own)} of the time, against {share(others)} for the rest.{aside}"
            )


def _untrue_probabilities(evaluation: Evaluation) -> Iterator[str]:
    facts, error = evaluation.facts, evaluation.estimates[MODEL].get("ece")
    if error and error.low > _MISCALIBRATED:
        yield f"Its probabilities are off by {100 * error.value:.0f} points on average."
    if expected := facts.get("predicted_share"):
        seen = facts["linked_share" if "linked_share" in facts else "talked_share"]
        if not 1 / _FAR_OFF < seen / expected < _FAR_OFF:
            yield f"It expected {share(expected)} of the pairs to write, and {share(seen)} did."
