"""Settings that are refused before any broker is asked."""

import pytest

from streamlp.service import process
from streamlp.service.kafka.clients import KafkaCluster

SERVE = ["serve", "--brokers", "127.0.0.1:1", "--topic", "in", "--output-topic", "out"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--output-topic", "in"], "must all differ"),
        (["--time-unit", "sec"], "--time-unit must be one of"),
        (["--dst-field", "src"], "a name of its own"),
        (["--grace", "soon"], "--grace must be"),
        (["--alert-budget", "5"], "between 0 and 1"),
        (["--retention", "forever"], "retention must be"),
        (["--from-snapshot", "model", "--graph-key", "tenant"], "holds one graph"),
        (["--from-snapshot", "model", "--undirected"], "its own model settings"),
        (["--sasl", "plain", "--user", "ana"], "STREAMLP_KAFKA_PASSWORD"),
        (["--port", "0", "--advertise", "somewhere"], "must start with http"),
    ],
)
def test_serve(streamlp, monkeypatch, options, cause):
    for name in ("stop_on_signals", "show_logs"):  # which would outlast the test
        monkeypatch.setattr(process, name, lambda: None)
    monkeypatch.setattr(KafkaCluster, "admin", lambda _: pytest.fail("it was not refused"))
    code, _, err = streamlp(*SERVE, "--state", "state", *options)
    assert code == 1
    assert cause in err


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--speed", 10], "needs --port"), (["--port", 0, "--json"], "only shows rolling quality")],
)
def test_a_live_replay(streamlp, options, cause):
    code, _, err = streamlp("replay", *options)
    assert code == 1
    assert cause in err
