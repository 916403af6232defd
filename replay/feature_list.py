"""Rewrites the list in docs/features.md from the catalogue: `python -m replay.feature_list`."""

from replay.tables import DOCS, markdown_table, rewrite
from streamlp.features.catalogue import NODE_FEATURES, PAIR_FEATURES, SENDER_FEATURES

_GROUPS = {
    "the destination and the stream": NODE_FEATURES,
    "the sender": SENDER_FEATURES,
    "the pair": PAIR_FEATURES,
}


def feature_list() -> str:
    parts = []
    for subject, features in _GROUPS.items():
        rows = (
            [f"`{name}`", feature.meaning, f"{feature.prior:+g}" if feature.prior else ""]
            for name, feature in features.items()
        )
        parts += [f"## Of {subject}", markdown_table(["Feature", "Meaning", "Prior"], rows)]
    return "\n\n".join(parts)


if __name__ == "__main__":
    rewrite(DOCS / "features.md", "features", feature_list())
