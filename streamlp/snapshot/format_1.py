"""Upgrading format 1, which streamlp 0.1.0 wrote. What this file says of it never changes."""

import io
import pickle
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamlp.alerts.budget import checked_budget

# It did not store how its features were scaled: by these gains, centres and deviations.
_SCALED_AS = {
    (0.0625, 14, 7): (
        "sent_age received_age node_age sent_gap stream_gap sender_sent_age sender_received_age "
        "sender_age out_age out_gap in_age bridge_age bridge_gap"
    ),
    (1, 6, 4): "idle_messages pool_size out_turns out_buried in_turns in_buried",
    (1, 3, 3): ("sent_count received_count degree sender_degree degree_sender degree_receiver"),
    (16, 2, 3): (
        "sent_fast sent_medium sent_slow received_fast received_medium received_slow "
        "courted_medium courted_slow sender_medium out_fast out_timed in_timed common_rare "
        "common_fresh three_steps copied"
    ),
    (64, 2, 2): (
        "received_novelty newcomer_share sender_novelty sender_strays sender_repeats "
        "sender_replies out_share reply_share common_share"
    ),
    (0, 0, 1): ("daytime is_newcomer is_self affinity reverse_affinity like_contacts like_sender"),
    (2, 0.5, 2): (
        "contact_rank weight out_count out_unanswered out_width in_count in_unanswered in_width "
        "common"
    ),
    (4, 1.5, 2.5): (
        "mean_degree_sender mean_degree_receiver cn tcn wcn wtcn aa taa waa wtaa cngf cngf_t"
    ),
    (16, 3.5, 1.5): "recency_sender recency_receiver",
    (1, 7, 4): "pa",
    (128, 1.5, 2.5): "ra tra wra wtra jc",
    (4294967296, 12, 6): "katz katz_gf katz_gf_t",
    (65536, 6, 3): "rwr",
    (16, 6, 5): "neumann",
}
_SCALES = {name: scale for scale, names in _SCALED_AS.items() for name in names.split()}
_PROGRESS = [("built", "i8"), ("frozen", "?"), ("owed", "i8")]
_LEVEL = [("messages", "f8"), ("seconds", "f8")]
_PACE = [("last", "f8"), ("least_gap", "f8"), ("timestamps", "f8"), ("levels", _LEVEL, (4,))]
# Those of a NeuralClassifier, which a pickled river pipeline may hold.
_MOVED_CLASSES = {
    ("streamlp.columns", "Feature"): ("streamlp.features.scaling", "Feature"),
    ("streamlp.columns", "Kind"): ("streamlp.features.scaling", "Scale"),
    ("streamlp.columns", "Scaling"): ("streamlp.features.scaling", "Scaling"),
}


def upgrade(header: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> None:
    """Into format 2, in place."""
    header["scales"], header["next_expiry"] = _SCALES, header["next_sweep"]
    with suppress(KeyError, TypeError, ValueError):  # notes are any JSON, but may hold a budget
        share, count = (header["notes"]["alerts"][name] for name in ("share", "n_flagged"))
        header["alerts"], header["settings"]["alert_budget"] = int(count), checked_budget(share)
    # It has only the newest timestamp, but the nodes remember earlier ones.
    nodes = arrays["nodes"][arrays["nodes"]["key"] != 0]
    times = np.unique(
        np.r_[nodes["sent"]["last"], nodes["received"]["last"], float(header["clock"])]
    )
    header["clock"] = {"timestamps": times[np.isfinite(times)], "n_late": header["late"]}
    arrays["pace"] = _pace(arrays["totals"][0], np.diff(times[np.isfinite(times)]))

    arrays["embeddings"] = arrays.pop("tastes")
    arrays["progress"] = arrays["progress"][["rehearsed", "frozen", "owed"]].astype(_PROGRESS)
    for role in header["features"]:
        arrays[f"{role}/examples"] = arrays.pop(f"{role}/lessons")


def _pace(totals: Any, gaps: NDArray[Any]) -> NDArray[Any]:
    """It had one level, from which all four start, and no habits."""
    messages, least_gap = totals["pace_messages"], gaps.min(initial=np.inf)
    levels = [(messages, totals["pace_seconds"])] * 4
    return np.array([(totals["last"], least_gap, messages, levels)], _PACE)


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return super().find_class(*_MOVED_CLASSES.get((module, name), (module, name)))


def unpickled(data: bytes) -> Any:
    """`pickle.loads`, which also finds the classes that have moved since."""
    return _Unpickler(io.BytesIO(data)).load()
