"""What the model of who sends next sees of a node."""

import numpy as np

from streamlp.features.catalogue import DECAYED, FEW, NODE_FEATURES, SHARE
from streamlp.features.scaling import PLAIN, Feature

_HABITS = {
    "messages_minutes": Feature(DECAYED, "its sends in the last quarter of an hour or so"),
    "messages_day": Feature(DECAYED, "its sends in the last day or so", 0.3),
    "messages_week": Feature(DECAYED, "its sends in the last week or so", 0.3),
    "messages_months": Feature(DECAYED, "its sends in the last two months or so", 0.3),
    "hours_day": Feature(DECAYED, "hours in which it sent, in the last day or so"),
    "hours_week": Feature(DECAYED, "the same in the last week or so"),
    "hours_months": Feature(DECAYED, "the same in the last two months or so"),
    "hour_fit": Feature(PLAIN, "how much more than the stream it favours this hour", 0.3),
    "weekday_fit": Feature(PLAIN, "the same for this day of the week", 0.3),
    "owes": Feature(FEW, "its receiving turns since it last sent"),
    "last_width": Feature(FEW, "recipients of its last turn"),
    "sent_novelty": Feature(SHARE, "share of its recent sends that began a new link"),
}
# The node features' own priors are about receiving.
_PRIORS = {"sent_age": -0.3, "received_age": -0.3, "sent_slow": 0.3, "is_newcomer": 2.0}

FEATURES = {
    **{name: one._replace(prior=_PRIORS.get(name, 0.0)) for name, one in NODE_FEATURES.items()},
    **_HABITS,
}
ROW = np.dtype([(name, "f4") for name in FEATURES])
