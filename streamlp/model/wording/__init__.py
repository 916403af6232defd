"""Effects in plain words: each becomes a fact about the log that points the way its sign does.

Related features make one topic. A topic that no fact fits is counted with a related one.
"""

from collections import defaultdict
from collections.abc import Mapping

from streamlp.model.wording.facts import Facts

LEAST_EFFECT = 0.05

# A topic is named for its leading feature. Any other feature is a topic by itself.
_TOPICS = {
    "out_age": ("out_turns", "out_buried", "out_gap", "out_unanswered", "out_fast", "contact_rank"),
    "out_count": ("out_timed", "out_share", "out_width", "weight"),
    "in_age": ("in_turns", "in_buried", "in_unanswered", "in_width"),
    "in_count": ("in_timed", "reply_share"),
    "common": ("common_share", "common_rare"),
    "bridge_age": ("common_fresh", "bridge_gap"),
    "sent_age": ("sent_gap", "sent_fast", "sent_medium", "idle_messages"),
    "received_age": ("received_fast", "received_medium", "courted_medium"),
    "sent_count": ("sent_slow",),
    "received_count": ("received_slow", "courted_slow", "received_novelty"),
    "like_contacts": ("affinity", "reverse_affinity", "like_sender"),
}
_LEADERS = {name: topic for topic, names in _TOPICS.items() for name in names}

LINK = ("out_age", "out_count", "in_age", "in_count", "is_self")
_CIRCLES = ("common", "bridge_age", "three_steps", "like_contacts", "copied")
_ACTIVITY = ("received_age", "sent_age", "received_count", "sent_count")
DESTINATION_ALONE = (*_ACTIVITY, "degree", "node_age", "daytime", "is_newcomer")
_FAMILIES = (LINK, _CIRCLES, DESTINATION_ALONE)

Worded = tuple[str, str, float]  # the topic, its sentence and its effect


def topic_of(feature: str) -> str:
    return _LEADERS.get(feature, feature)


def has_words(topic: str) -> bool:
    return any(topic in family for family in _FAMILIES)


def worded(facts: Facts, effects: Mapping[str, float]) -> list[Worded]:
    """The topics that `has_words`, as reasons. One too slight to matter is left out."""
    merged: dict[str, float] = defaultdict(float)
    for topic, effect in effects.items():
        merged[facts.told_as(topic, effect)] += effect
    families = ({topic: merged[topic] for topic in one if topic in merged} for one in _FAMILIES)
    return [reason for family in families for reason in _family_worded(facts, family)]


def _family_worded(facts: Facts, effects: dict[str, float]) -> list[Worded]:
    def told(topic: str, effect: float) -> Worded | None:
        text = abs(effect) >= LEAST_EFFECT and facts.sentence(topic, in_favour=effect > 0)
        return (topic, text, effect) if text else None

    reasons = [reason for topic in effects if (reason := told(topic, effects[topic]))]
    untold = sum(effects.values()) - sum(effect for *_, effect in reasons)
    # It goes to the strongest reason on its side, or else wears down those on the other.
    reasons.sort(key=lambda reason: (reason[2] * untold > 0, abs(reason[2])))
    while reasons:
        topic, _, effect = reasons.pop()
        if reason := told(topic, untold := untold + effect):
            return [*reasons, reason]
    return [reason for topic in effects if (reason := told(topic, untold))][:1]
