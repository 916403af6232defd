"""The activity features: their names, how each is scaled, and what it means.

"It" is the possible destination. A turn is all that a node sent, or received, at one timestamp.
A node's recent contacts are its last 16.
"""

import numpy as np

from streamlp.features.scaling import PLAIN, Feature, Scale

AGE = Scale(gain=1 / 16, centre=14, deviation=7)  # seconds
TURNS = Scale(gain=1, centre=6, deviation=4)
COUNT = Scale(gain=1, centre=3, deviation=3)
FEW = Scale(gain=2, centre=0.5, deviation=2)
DECAYED = Scale(gain=16, centre=2, deviation=3)
SHARE = Scale(gain=64, centre=2, deviation=2)

# Of one node alone. The model of who sends next sees these too.
NODE_FEATURES = {
    "sent_age": Feature(AGE, "time since it last sent", -0.3),
    "received_age": Feature(AGE, "time since it last received", -0.3),
    "node_age": Feature(AGE, "time since it first appeared"),
    "sent_gap": Feature(AGE, "time between its last two sending turns"),
    "idle_messages": Feature(TURNS, "messages in the stream since it was active"),
    "sent_count": Feature(COUNT, "messages it has sent"),
    "received_count": Feature(COUNT, "messages it has received", 0.3),
    "degree": Feature(COUNT, "its contacts"),
    "sent_fast": Feature(DECAYED, "its sends among the last few dozen messages"),
    "sent_medium": Feature(DECAYED, "its sends among the last few hundred messages"),
    "sent_slow": Feature(DECAYED, "its sends among the last ten thousand or so"),
    "received_fast": Feature(DECAYED, "its receipts among the last few dozen messages"),
    "received_medium": Feature(DECAYED, "its receipts among the last few hundred messages"),
    "received_slow": Feature(DECAYED, "its receipts among the last ten thousand or so", 0.3),
    "courted_medium": Feature(DECAYED, "new contacts who wrote to it in the last few hundred"),
    "courted_slow": Feature(DECAYED, "new contacts who wrote to it in the last ten thousand"),
    "received_novelty": Feature(SHARE, "share of its recent mail that began a new link"),
    "daytime": Feature(PLAIN, "how well the time of day fits its habits"),
    "stream_gap": Feature(AGE, "time since the stream's last message"),
    "is_newcomer": Feature(PLAIN, "it has never been seen", 2.0),
    "newcomer_share": Feature(SHARE, "share of recent messages that went to a newcomer"),
}

SENDER_FEATURES = {
    "sender_sent_age": Feature(AGE, "time since the sender last sent"),
    "sender_received_age": Feature(AGE, "time since the sender last received"),
    "sender_age": Feature(AGE, "time since the sender first appeared"),
    "sender_degree": Feature(COUNT, "the sender's contacts"),
    "sender_novelty": Feature(SHARE, "how often the sender writes to a new contact"),
    "sender_strays": Feature(SHARE, "how often the sender writes beyond its recent contacts"),
    "sender_repeats": Feature(SHARE, "how often the sender's turn begins where it wrote last"),
    "sender_replies": Feature(SHARE, "how often the sender's turn begins with a reply"),
    "sender_medium": Feature(DECAYED, "the sender's sends among the last few hundred messages"),
    "pool_size": Feature(TURNS, "known destinations"),
}

PAIR_FEATURES = {
    "is_self": Feature(PLAIN, "it is the sender"),
    "contact_rank": Feature(FEW, "its place among the sender's recent contacts, or 32", -0.6),
    "weight": Feature(FEW, "total weight of the messages between them, both ways"),
    "out_count": Feature(FEW, "messages from the sender to it", 0.3),
    "out_age": Feature(AGE, "time since the sender wrote to it", -0.5),
    "out_gap": Feature(AGE, "time between the sender's last two turns to it"),
    "out_turns": Feature(TURNS, "the sender's turns since writing to it"),
    "out_buried": Feature(TURNS, "its receiving turns since the sender wrote to it"),
    "out_fast": Feature(DECAYED, "how many of the sender's last few turns went to it", 0.3),
    "out_timed": Feature(DECAYED, "the sender's turns to it in the last week or so"),
    "out_share": Feature(SHARE, "its share of all the sender's messages"),
    "out_unanswered": Feature(FEW, "the sender's turns to it since it last wrote back"),
    "out_width": Feature(FEW, "recipients of the sender's last turn that included it"),
    "in_count": Feature(FEW, "messages from it to the sender"),
    "in_age": Feature(AGE, "time since it wrote to the sender", -0.5),
    "in_turns": Feature(TURNS, "its turns since writing to the sender"),
    "in_buried": Feature(TURNS, "the sender's receiving turns since it wrote"),
    "in_timed": Feature(DECAYED, "its turns to the sender in the last week or so"),
    "in_unanswered": Feature(FEW, "its turns to the sender since the sender last wrote back"),
    "in_width": Feature(FEW, "recipients of its last turn that included the sender"),
    "reply_share": Feature(SHARE, "the sender's answering turns per message from it, smoothed"),
    "common": Feature(FEW, "contacts in common, estimated", 0.3),
    "common_share": Feature(SHARE, "estimated share of its contacts in common"),
    "common_rare": Feature(DECAYED, "recent contacts in common, the less connected counting more"),
    "common_fresh": Feature(DECAYED, "recent contacts in common, the newest counting more"),
    "bridge_age": Feature(AGE, "time since it was in touch with the freshest common contact"),
    "bridge_gap": Feature(AGE, "time between its and the sender's dealings with that contact"),
    "three_steps": Feature(DECAYED, "weighted walks of three recent hops from the sender to it"),
    "copied": Feature(
        DECAYED, "recent group messages that both received, the newest counting more"
    ),
    "affinity": Feature(PLAIN, "its destination embedding times the sender's source embedding"),
    "reverse_affinity": Feature(PLAIN, "the same with their roles swapped, halved"),
    "like_contacts": Feature(PLAIN, "how like the sender's recent contacts it is, by embeddings"),
    "like_sender": Feature(PLAIN, "how like the sender it is, by destination embeddings"),
}

FEATURES = NODE_FEATURES | SENDER_FEATURES | PAIR_FEATURES

NODE_ROW = np.dtype([(name, "f4") for name in NODE_FEATURES])
ROW = np.dtype([(name, "f4") for name in FEATURES])

_MEASURE_SCALES = {
    COUNT: ("degree_sender", "degree_receiver"),
    Scale(gain=16, centre=3.5, deviation=1.5): ("recency_sender", "recency_receiver"),
    Scale(gain=1, centre=7, deviation=4): ("pa",),
    Scale(gain=128, centre=1.5, deviation=2.5): ("ra", "tra", "wra", "wtra", "jc"),
    Scale(gain=2**32, centre=12, deviation=6): ("katz", "katz_gf", "katz_gf_t"),
    Scale(gain=2**16, centre=6, deviation=3): ("rwr",),
    Scale(gain=16, centre=6, deviation=5): ("neumann",),
}
_SUM = Scale(gain=4, centre=1.5, deviation=2.5)


def measure_scale(name: str) -> Scale:
    """For a similarity measure that is chosen as a feature. Most are sums over neighbours."""
    return next((scale for scale, names in _MEASURE_SCALES.items() if name in names), _SUM)
