"""The activity features: their names, how each is scaled, and how it reads in plain words.

In a phrase, "they" is the destination. Recent means among a node's last 16 contacts.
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
    "sent_age": Feature(AGE, "they last wrote to anyone {ago}", -0.5),
    "received_age": Feature(AGE, "they last received a message {ago}", -0.5),
    "node_age": Feature(AGE, "they first appeared {ago}"),
    "sent_gap": Feature(AGE, "their last two messages were {span} apart"),
    "idle_messages": Feature(TURNS, "{n} messages have passed since they were active"),
    "sent_count": Feature(COUNT, "they have sent {n} messages"),
    "received_count": Feature(COUNT, "they have received {n} messages", 0.5),
    "degree": Feature(COUNT, "they have {n} contacts"),
    "sent_fast": Feature(DECAYED, "they sent {x} of the last few dozen messages"),
    "sent_medium": Feature(DECAYED, "they sent {x} of the last few hundred messages"),
    "sent_slow": Feature(DECAYED, "they sent {x} of the last ten thousand or so messages"),
    "received_fast": Feature(DECAYED, "they received {x} of the last few dozen messages"),
    "received_medium": Feature(DECAYED, "they received {x} of the last few hundred messages"),
    "received_slow": Feature(DECAYED, "they received {x} of the last ten thousand or so", 0.5),
    "new_sent_medium": Feature(DECAYED, "they have just written to {x} new contacts"),
    "new_sent_slow": Feature(DECAYED, "they wrote to {x} new contacts lately"),
    "new_received_medium": Feature(DECAYED, "{x} new contacts have just written to them"),
    "new_received_slow": Feature(DECAYED, "{x} new contacts wrote to them lately"),
    "received_novelty": Feature(SHARE, "{percent} of their mail comes from new contacts"),
    "received_partners": Feature(COUNT, "{n} people have written to them"),
    "daytime": Feature(PLAIN, "this hour fits their habits by {x}, from -1 to 1"),
    "stream_gap": Feature(AGE, "the stream's last message came {ago}"),
    "is_newcomer": Feature(PLAIN, "they have never been seen"),
    "newcomer_share": Feature(SHARE, "{percent} of messages go to someone never seen"),
}

SENDER_FEATURES = {
    "sender_sent_age": Feature(AGE, "the sender last wrote {ago}"),
    "sender_received_age": Feature(AGE, "the sender last received a message {ago}"),
    "sender_age": Feature(AGE, "the sender first appeared {ago}"),
    "sender_sent_count": Feature(COUNT, "the sender has sent {n} messages"),
    "sender_degree": Feature(COUNT, "the sender has {n} contacts"),
    "sender_novelty": Feature(SHARE, "{percent} of the sender's messages go to new contacts"),
    "sender_stray": Feature(SHARE, "{percent} of the sender's messages go beyond recent contacts"),
    "sender_medium": Feature(DECAYED, "the sender sent {x} of the last few hundred messages"),
    "pool_size": Feature(TURNS, "there are {n} possible destinations"),
}

PAIR_FEATURES = {
    "is_self": Feature(PLAIN, "it is a message to oneself"),
    "contact_rank": Feature(FEW, "{n} other contacts are more recent", -1.0),
    "weight": Feature(FEW, "their link has a weight of {x}"),
    "out_count": Feature(FEW, "the sender has written to them {n} times", 0.5),
    "out_age": Feature(AGE, "the sender wrote to them {ago}", -1.0),
    "out_gap": Feature(AGE, "the sender's last two messages to them were {span} apart"),
    "out_turns": Feature(TURNS, "the sender has written {n} times since writing to them"),
    "out_buried": Feature(TURNS, "they have had {n} messages since the sender's"),
    "out_fast": Feature(DECAYED, "they got {x} of the sender's last few messages", 0.5),
    "out_slow": Feature(DECAYED, "they got {x} of the sender's last few dozen messages"),
    "out_timed": Feature(DECAYED, "the sender wrote to them {x} times in the last week or so"),
    "out_share": Feature(SHARE, "they get {percent} of the sender's messages"),
    "out_unanswered": Feature(FEW, "they have not answered the sender's last {n} messages"),
    "in_count": Feature(FEW, "they have written to the sender {n} times"),
    "in_age": Feature(AGE, "they wrote to the sender {ago}", -1.0),
    "in_turns": Feature(TURNS, "they have written {n} times since writing to the sender"),
    "in_buried": Feature(TURNS, "the sender has had {n} messages since theirs"),
    "in_slow": Feature(DECAYED, "the sender got {x} of their last few dozen messages"),
    "in_timed": Feature(DECAYED, "they wrote to the sender {x} times in the last week or so"),
    "in_unanswered": Feature(FEW, "{n} of their messages await the sender's answer"),
    "common": Feature(FEW, "about {n} contacts in common", 0.5),
    "common_share": Feature(SHARE, "about {percent} of their contacts are shared"),
    "common_recent": Feature(FEW, "{n} recent contacts in common"),
    "common_rare": Feature(DECAYED, "their shared recent contacts have few other contacts"),
    "common_fresh": Feature(DECAYED, "both were just in touch with the same people"),
    "bridge_age": Feature(AGE, "they were in touch with one of the sender's contacts {ago}"),
    "bridge_sender_age": Feature(AGE, "the sender was in touch with a contact of theirs {ago}"),
    "bridge_gap": Feature(AGE, "both were in touch with a shared contact within {span}"),
    "bridge_weight": Feature(FEW, "a shared contact has written to them {n} times"),
    "companions": Feature(DECAYED, "people write to them along with the sender's contacts"),
    "affinity": Feature(PLAIN, "their fit with the sender's taste in contacts is {x}"),
}

FEATURES = NODE_FEATURES | SENDER_FEATURES | PAIR_FEATURES

NODE_ROW = np.dtype([(name, "f4") for name in NODE_FEATURES])
ROW = np.dtype([(name, "f4") for name in FEATURES])
