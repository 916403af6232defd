"""Features in plain words. Related features make one topic, which makes one sentence.

A sentence is about the destination: "wrote to the sender 4 minutes ago".
"""

from collections.abc import Callable, Mapping

from streamlp.compiled import Array
from streamlp.graph.update import LONG_AGO
from streamlp.utils.formatting import LENGTHS, counted

Values = Mapping[str, float]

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


def topic_of(feature: str) -> str:
    return _LEADERS.get(feature, feature)


def sentence(topic: str, values: Values) -> str:
    if topic not in values:
        return f"the features that go with {topic}"
    if topic not in _SENTENCES:
        return f"{topic} is {values[topic]:.3g}"
    if topic == "in_age" and values[topic] < values.get("out_age", LONG_AGO) < LONG_AGO:
        return f"replied {ago(values[topic])}"
    return _SENTENCES[topic](values[topic])


def company_sentence(rows: Array) -> str:
    """From the destination's row of `groups.rows`, if it has one."""
    if len(rows) and rows["last_age"][0] < LONG_AGO:
        if rows["completes"][0]:
            return f"completed just this group {ago(rows['best_age'][0])}"
        return f"shared a message with the sender and a typed recipient {ago(rows['last_age'][0])}"
    if len(rows) and rows["typed_share"][0]:
        return "has shared group messages with a typed recipient, but without the sender"
    return "has shared no recent group message with the typed recipients"


def ago(seconds: float) -> str:
    """
    >>> ago(250)
    '4 minutes ago'
    """
    for unit, length in LENGTHS.items():
        if seconds >= length:
            return f"{counted(seconds // length, unit)} ago"
    return "just now"


def _when(happened: str, never: str) -> Callable[[float], str]:
    return lambda age: f"{happened} {ago(age)}" if age < LONG_AGO else never


def _either(high: str, low: str) -> Callable[[float], str]:
    return lambda value: high if value > 0 else low


_SENTENCES: dict[str, Callable[[float], str]] = {
    "out_age": _when("last heard from the sender", "has never heard from the sender"),
    "out_count": lambda count: f"has had {counted(count, 'message', zero='no')} from the sender",
    "in_age": _when("wrote to the sender", "has never written to the sender"),
    "in_count": lambda count: f"has sent the sender {counted(count, 'message', zero='no')}",
    "common": lambda count: f"{counted(count, 'contact', zero='no')} in common",
    "bridge_age": _when(
        "was in touch with one of the sender's contacts",
        "has not been in touch with the sender's contacts lately",
    ),
    "sent_age": _when("last sent a message", "has never sent a message"),
    "received_age": _when("last received a message", "has never received a message"),
    "node_age": _when("first appeared", "has never been seen"),
    "sent_count": lambda count: f"has sent {counted(count, 'message', zero='no')} in all",
    "received_count": lambda count: f"has received {counted(count, 'message', zero='no')} in all",
    "degree": lambda count: f"has {counted(count, 'contact', zero='no')}",
    "daytime": _either("is usually active at this hour", "is seldom active at this hour"),
    "three_steps": _either(
        "moves in the same circles as the sender's contacts",
        "is far from the sender's recent contacts",
    ),
    "copied": _either(
        "recently got the same group message as the sender",
        "has shared no recent group message with the sender",
    ),
    "like_contacts": _either(
        "is like those the sender writes to", "is unlike those the sender writes to"
    ),
    "is_self": _either("is the sender", "is not the sender"),
}
