"""A many-graph service that starts from a backfill."""

import signal

from streamlp import LinkPredictor, backfill
from tests.service.expected import halves, undisturbed, verdicts


def test_graphs_go_on_from_their_history_across_a_kill(deploy, stream, tmp_path):
    history, later = halves(stream.take(slice(900)))
    table = history._asdict() | {"team": ["../north"] * history.size}
    backfill(table, tmp_path / "filled", LinkPredictor(seed=4), graph_column="team")
    kafka = deploy()
    options = ("--graph-key", "graph", "--from-snapshot", tmp_path / "filled")

    for run, messages in enumerate(halves(later)):
        for key in ("../north", "south"):
            kafka.play(messages, graph=key)
        replica = kafka.serve(*options)
        kafka.reader().at_least(2 * (later.size if run else messages.size))
        replica.end(signal.SIGKILL)
        kafka.evict()

    north, south = LinkPredictor(seed=4), LinkPredictor(seed=4)
    north.learn_many(*history)
    predictions = kafka.reader().everything()
    for key, model in {"../north": north, "south": south}.items():
        assert verdicts(p for p in predictions if p["graph"] == key) == undisturbed(later, model)
    assert kafka.serve("--graph-key", "graph").end(None) == 1
