"""What each protocol asks, in plain words."""

from collections.abc import Mapping
from typing import NamedTuple


class Question(NamedTuple):
    """In the texts, {within} stands for the horizon."""

    text: str
    meanings: Mapping[str, str]  # of the headline metrics; the verdict goes by the first
    rules: Mapping[str, str]  # what each simple rival does
    cases: str  # what the figures rest on, in the singular
    told: str  # the model's result as a sentence, from the metrics by name
    theirs: str  # the same figures for a rule

    @property
    def metric(self) -> str:
        return next(iter(self.meanings))


_EDGEBANK = {"edgebank": "picks anyone the sender has written to, in no order"}
_SHARED = "picks whoever shares the most contacts"
_POPULAR = "picks whoever has received the most lately"
_BEST_LINKED = "picks whoever has the most contacts"
_RANKED = {
    "mrr": "How high the answer ranked: first counts 1, second ½, and so on",
    "hits_at_1": "How often the first guess was right",
    "hits_at_3": "How often the top three held the answer",
    "hits_at_10": "How often the top ten held the answer",
}
_GUESSED = (
    "The model's first guess was right {hits_at_1} of the time, and its top ten {hits_at_10}."
)
_THEY_GUESSED = "{hits_at_1} and {hits_at_10}"

QUESTIONS = {
    "next": Question(
        "When someone sends a message, can the model tell to whom?",
        {
            **{name: _RANKED[name] for name in ("mrr", "hits_at_1", "hits_at_10")},
            "new_link_mrr": "MRR for first contacts, among the sender's strangers",
        },
        {
            **_EDGEBANK,
            "recent_contact": "picks whoever the sender was last in touch with",
            "popularity": _POPULAR,
            "adamic_adar": _SHARED,
        },
        "message",
        _GUESSED,
        _THEY_GUESSED,
    ),
    "who-else": Question(
        "Given all but one of a group message's recipients, can the model name the missing one?",
        {
            **{name: _RANKED[name] for name in ("mrr", "hits_at_1", "hits_at_3")},
            "wrong_found": "How often a recipient added by mistake scored lowest",
        },
        {"co_recipients": "picks whoever was lately on the sender's messages with the others"},
        "group message",
        "The model's first guess was right {hits_at_1} of the time, and its top three {hits_at_3}.",
        "{hits_at_1} and {hits_at_3}",
    ),
    "horizon": Question(
        "Will two nodes that have never been in touch exchange a message within {within}?",
        {
            "auc": "How often a pair that linked outscored one that did not",
            "ap": "The share of the top-scored pairs that linked, on average",
            "two_step_auc": "AUC among pairs that have a contact in common",
            "two_step_ap": "AP among pairs that have a contact in common",
        },
        {
            "adamic_adar": _SHARED,
            "preferential_attachment": _BEST_LINKED,
            "recency": "picks whoever last received a message",
        },
        "pair",
        "The model scored a pair that went on to link above one that did not {auc} of the time.",
        "{auc}",
    ),
    "new-contacts": Question(
        "Can a list of ten strangers name someone's new contacts of the next {within}?",
        {
            "recall_at_10": "The share of the new contacts that were on the list",
            "precision_at_10": "The share of the suggestions that came true",
            "hit_rate_at_10": "The share of the lists with one that came true",
        },
        {"adamic_adar": _SHARED, "popularity": _POPULAR, "preferential_attachment": _BEST_LINKED},
        "list",
        "A list of ten held {recall_at_10} of someone's new contacts, on average.",
        "{recall_at_10}",
    ),
    "in-touch": Question(
        "Will two nodes that have been in touch exchange another message within {within}?",
        {
            "auc": "How often a pair that wrote again outscored a silent one",
            "ap": "The share of the top-scored pairs that wrote again, on average",
        },
        {
            "recent_messages": "counts a pair's messages, halving each week",
            "last_contact": "goes by a pair's latest message",
            "all_messages": "counts all of a pair's messages",
        },
        "pair",
        "The model scored a pair that wrote again above one that stayed silent {auc} of the time.",
        "{auc}",
    ),
    "dyglib": Question(
        "Can the model tell each real message from a made-up one, in the DyGLib benchmark?",
        {
            "ap": "Average precision against a random destination",
            "historical_ap": "Against a pair that has written before, but not now",
            "inductive_ap": "Against such a pair that first wrote in the scored part",
            "auc": "How often the real destination outscored a random one",
        },
        _EDGEBANK,
        "message",
        "The model scored the real destination above a random one {auc} of the time.",
        "{auc}",
    ),
    "tgb": Question(
        "Can the model pick a message's destination from up to 1,000, in the TGB benchmark?",
        _RANKED,
        _EDGEBANK,
        "message",
        _GUESSED,
        _THEY_GUESSED,
    ),
}
