import pickle

import numpy as np
import pytest

from streamlp import read_log
from streamlp.io.reading import workspace


@pytest.fixture(scope="module")
def log():
    return read_log([("a", i, i * i % 17) for i in range(30)])


def test_batches_cover_the_log_every_time(log):
    for _ in range(2):
        batches = list(log.batches(size=7))
        assert [batch.size for batch in batches] == [7, 7, 7, 7, 2]
        assert np.concatenate([b.dst for b in batches]).tolist() == log.messages().dst.tolist()
        batches[0].time[:] = -1
        assert log.messages().time.min() == 0


def test_quantiles_are_numpys(log):
    for q in np.linspace(0, 1, 41):
        assert log.time_quantile(q) == pytest.approx(np.quantile(log.messages().time, q))


def test_a_log_can_be_sent_to_another_process_or_read_again(log, rows):
    assert rows(pickle.loads(pickle.dumps(log))) == rows(log)
    assert read_log(log) is log


def test_sorting_is_stable_beyond_the_memory_limit(tmp_path, monkeypatch):
    size = 3_000_000  # about 250 MB as DuckDB's text and numbers
    monkeypatch.setattr(workspace, "MEMORY_LIMIT", "128MB")
    time = np.random.default_rng(0).integers(0, 1000, size)
    rows = (f"{i % 1009} x {t} {i + 1}\n" for i, t in enumerate(time.tolist()))
    (tmp_path / "log").write_text("".join(rows))
    messages = read_log(tmp_path / "log", columns="src,dst,time,weight").messages()
    order = np.argsort(time, kind="stable")
    assert np.array_equal(messages.weight, order + 1)
    assert np.array_equal(messages.time, time[order])
    assert np.array_equal(messages.src[::1000].astype(int), order[::1000] % 1009)


def test_one_log_for_each_graph_key(read, rows):
    text = "from,to,time,tenant\na,b,3,red\nc,d,2,01\nb,a,1,red\ne,f,4,\n"
    with pytest.raises(ValueError, match="line 5: graph is empty"):
        read(text, graph_column="tenant")
    log = read(text, graph_column="tenant", skip_bad_rows=True)
    assert [(key, rows(part)) for key, part in log.by_graph()] == [
        ("01", [("c", "d", 2)]),
        ("red", [("b", "a", 1), ("a", "b", 3)]),
    ]


def test_graph_keys_must_have_been_named(log):
    with pytest.raises(ValueError, match="graph_column="):
        list(log.by_graph())


@pytest.mark.parametrize("weight", [1e-200, 1e200])
def test_a_weight_that_the_model_refuses_is_a_bad_row(weight):
    log = read_log([("a", "b", 1, weight), ("a", "b", 2, 1e-100)], skip_bad_rows=True)
    assert (log.rejected, log.messages().weight.tolist()) == (1, [1e-100])
