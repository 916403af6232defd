"""The published figures: for the test part, in percent, from runs with no known leak."""

DYGLIB_METRICS = {"ap": "random", "historical_ap": "historical", "inductive_ap": "inductive"}
METRICS = {"dyglib": tuple(DYGLIB_METRICS), "tgb": ("mrr",)}

# By protocol, stream and model, for the protocol's METRICS. A short row lacks the last ones.
RECORDS: dict[str, dict[str, dict[str, tuple[float, ...]]]] = {
    "dyglib": {
        "CollegeMsg": {
            "EdgeBank": (76.20, 65.50, 57.43),
            "TGN": (92.34, 80.43, 70.94),
            "DyGFormer": (95.79, 82.17, 72.25),
            "TPNet": (97.35, 86.34, 77.26),
            "DyG-Mamba": (96.79,),
            "SNAM": (95.84, 96.00, 88.21),
            "MuST-Walk": (97.33, 96.75, 93.29),
        },
        "Enron": {
            "EdgeBank": (83.53, 76.53, 73.89),
            "TGN": (86.53, 73.91, 70.89),
            "DyGFormer": (92.47, 75.63, 77.41),
            "TPNet": (92.90, 80.79, 75.36),
            "DyG-Mamba": (93.22,),
            "SNAM": (93.15, 90.42, 89.00),
            "MuST-Walk": (93.35, 90.95, 87.28),
        },
        "Wikipedia": {
            "EdgeBank": (90.37, 73.35, 80.63),
            "TGN": (98.45, 86.86, 85.62),
            "DyGFormer": (99.03, 82.23, 78.29),
            "TPNet": (99.32, 81.55, 79.35),
            "DyG-Mamba": (99.06,),
            "SNAM": (98.95, 93.28, 91.16),
        },
        "CanParl": {"MuST-Walk": (81.93, 92.21, 83.69)},
        "USLegis": {"MuST-Walk": (70.49, 90.54, 80.26)},
    },
    "tgb": {
        "CollegeMsg": {"Counts or recency": (52.75,), "Neural model": (40.69,)},
        "Enron": {"Counts or recency": (53.50,), "Neural model": (59.1,)},
        "Wikipedia": {"Counts or recency": (82.84,), "Neural model": (82.7,)},
    },
}

_TPNET = (
    "Lu et al., “Improving Temporal Link Prediction via Temporal Walk Matrix Projection”, "
    "NeurIPS 2024"
)
_MUST_WALK = "Raj, Patil and Singh, the GitHub repository MDP2004/MuST-Walk, not peer reviewed"
_MEMORY = (
    "Qarkaxhija and Scholtes, “Do Temporal Link Predictors Need Learned Memory?”, preprint, "
    "arXiv 2609.35364"
)
_SOURCES = dict.fromkeys(("EdgeBank", "TGN", "DyGFormer", "TPNet"), _TPNET) | {
    "DyG-Mamba": "“DyG-Mamba: Continuous State Space Modeling on Dynamic Graphs”, NeurIPS 2025",
    "SNAM": "Zhang et al., “Your Temporal Link Predictor Is Blind to Who Is Active”, preprint, "
    "arXiv 2610.04869",
    "MuST-Walk": f"{_MUST_WALK}; the best of its variants for each figure",
    "Counts or recency": _MEMORY,
    "Neural model": _MUST_WALK,
}


def published(protocol: str, stream: str) -> dict[str, dict[str, float]]:
    """Each model's figures by metric, from 0 to 1 as ours are.

    >>> published("tgb", "Enron")["Neural model"]
    {'mrr': 0.591}
    """
    return {
        model: {m: round(value / 100, 4) for m, value in zip(METRICS[protocol], row, strict=False)}
        for model, row in RECORDS.get(protocol, {}).get(stream, {}).items()
    }


def source(stream: str, model: str) -> str:
    return _MEMORY if (stream, model) == ("Wikipedia", "Neural model") else _SOURCES[model]
