"""Snapshots that every later release must open, with the answers that their own release gave.

Run with that release on the path, this writes them into the folder that is its argument. Once a
release is out, its folder is never written again.
"""

import json
import sys
import tempfile
import zipfile
from pathlib import Path

from river import linear_model, preprocessing

from streamlp import LinkPredictor, NeuralClassifier

HABITS = [
    ("ana", 7),
    (7, "ana"),
    ("cy", "007"),
    ("007", "dee"),
    ("dee", "cy"),
    ("dee", "Ana@x.org"),
]
ROWS = [(*HABITS[i % 6], 60 * (i // 2), 1.0 + i % 3) for i in range(400)]
ROWS += [("ana", "ana@x.org", 12_000, 1.0)]  # 0.1.0 took this for another node than Ana@x.org
MODELS = {
    "directed": lambda: LinkPredictor(seed=5, step="1h", window=4, retention="1w"),
    "bipartite": lambda: LinkPredictor(bipartite=True, classifier=NeuralClassifier(hidden=8)),
    "plug_in": lambda: LinkPredictor(
        directed=False, features="default,aa,katz", classifier=linear_model.LogisticRegression()
    ),
    "pipeline": lambda: LinkPredictor(
        features="recencies", classifier=preprocessing.StandardScaler() | NeuralClassifier(hidden=4)
    ),
}


def answers(model):
    src, dst = [src for src, *_ in ROWS[-7:]], [dst for _, dst, *_ in ROWS[-8:-1]]
    return {
        "settings": {
            name: value for name, value in model.parameters().items() if name != "classifier"
        },
        "ids": list(model.ids.names),
        "counts": [model.n_messages, model.n_links, model.n_late, model.clock],
        "edges": list(map(str, model.to_networkx().edges(data=True))),
        "scores": model.score_many(src, dst, 12_060).tolist(),
        "rates": model.rate_many(src, dst, 12_060).tolist(),
        "later": model.process_many(src * 9, dst * 9, range(12_100, 12_163)).tolist(),
    }


if __name__ == "__main__":
    folder, given = Path(sys.argv[1]), {}
    for name, new in MODELS.items():
        model = new()
        model.learn_many(*zip(*ROWS, strict=True))
        with tempfile.TemporaryDirectory() as scratch:
            model.save(saved := Path(scratch) / "model")
            with zipfile.ZipFile(saved) as plain, zipfile.ZipFile(folder / name, "w") as small:
                for member in plain.infolist():
                    small.writestr(member, plain.read(member), zipfile.ZIP_DEFLATED)
        given[name] = answers(model)
    (folder / "answers.json").write_text(json.dumps(given))
