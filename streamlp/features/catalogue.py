"""The activity features: their names, how each is scaled, and what it means.

"It" is the possible destination. A turn is all that a node sent, or received, at one timestamp.
A node's recent contacts are its last 16.
"""

import numpy as np

from streamlp.columns import PLAIN, Feature, Kind

AGE = Kind(gain=1 / 16, centre=14, spread=7)  # seconds
TURNS = Kind(gain=1, centre=6, spread=4)
COUNT = Kind(gain=1, centre=3, spread=3)
FEW = Kind(gain=2, centre=0.5, spread=2)
DECAYED = Kind(gain=16, centre=2, spread=3)
SHARE = Kind(gain=64, centre=2, spread=2)

# Of one node alone. These are also all that the model of who sends next sees.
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
    "received_novelty": Feature(SHARE, "share of its recent mail that came from new contacts"),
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
    "sender_repeats": Feature(SHARE, "how often the sender writes where it wrote last"),
    "sender_replies": Feature(SHARE, "how often the sender answers the last message it got"),
    "sender_medium": Feature(DECAYED, "the sender's sends among the last few hundred messages"),
    "pool_size": Feature(TURNS, "known destinations"),
}

PAIR_FEATURES = {
    "is_self": Feature(PLAIN, "it is the sender"),
    "contact_rank": Feature(FEW, "its place among the sender's recent contacts", -0.6),
    "weight": Feature(FEW, "the link's total weight"),
    "out_count": Feature(FEW, "messages from the sender to it", 0.3),
    "out_age": Feature(AGE, "time since the sender wrote to it", -0.5),
    "out_gap": Feature(AGE, "time between the sender's last two turns to it"),
    "out_turns": Feature(TURNS, "the sender's turns since writing to it"),
    "out_buried": Feature(TURNS, "its receiving turns since the sender wrote to it"),
    "out_fast": Feature(DECAYED, "how many of the sender's last few turns went to it", 0.3),
    "out_timed": Feature(DECAYED, "the sender's turns to it in the last week or so"),
    "out_share": Feature(SHARE, "its share of all the sender's messages"),
    "out_unanswered": Feature(FEW, "the sender's turns that it has not answered"),
    "out_width": Feature(FEW, "recipients of the sender's last message to it"),
    "in_count": Feature(FEW, "messages from it to the sender"),
    "in_age": Feature(AGE, "time since it wrote to the sender", -0.5),
    "in_turns": Feature(TURNS, "its turns since writing to the sender"),
    "in_buried": Feature(TURNS, "the sender's receiving turns since it wrote"),
    "in_timed": Feature(DECAYED, "its turns to the sender in the last week or so"),
    "in_unanswered": Feature(FEW, "its turns that the sender has not answered"),
    "in_width": Feature(FEW, "recipients of its last message to the sender"),
    "reply_share": Feature(SHARE, "share of its messages that the sender has answered"),
    "common": Feature(FEW, "contacts in common, estimated", 0.3),
    "common_share": Feature(SHARE, "share of its contacts that are in common"),
    "common_rare": Feature(DECAYED, "recent contacts in common, the less connected counting more"),
    "common_fresh": Feature(DECAYED, "recent contacts in common, the newest counting more"),
    "bridge_age": Feature(AGE, "time since it was in touch with the freshest common contact"),
    "bridge_gap": Feature(AGE, "time between its and the sender's dealings with that contact"),
    "three_steps": Feature(DECAYED, "walks of three recent steps from the sender to it"),
    "copied": Feature(DECAYED, "recent group messages that both received"),
    "affinity": Feature(PLAIN, "how it suits the sender's taste"),
    "reverse_affinity": Feature(PLAIN, "how the sender suits its taste"),
    "like_contacts": Feature(PLAIN, "how much it is like the sender's recent contacts"),
    "like_sender": Feature(PLAIN, "how much it is like the sender"),
}

FEATURES = NODE_FEATURES | SENDER_FEATURES | PAIR_FEATURES

NODE_ROW = np.dtype([(name, "f4") for name in NODE_FEATURES])
ROW = np.dtype([(name, "f4") for name in FEATURES])
