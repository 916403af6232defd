"""A real Dask cluster of two worker processes gives what one process gives."""

import json
import os
import signal
import socket
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import streamlp as package
from streamlp import LinkPredictor, evaluate, spread
from streamlp.parallel.jobs import run_all
from streamlp.simulation import simulate

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def stream():
    messages = simulate(1500, 60)
    evaluate(messages.take(slice(50)))  # compiles here, and not in each worker
    return messages._replace(time=messages.time // 600 * 600)


@pytest.fixture(scope="module")
def cluster(stream):
    """Its workers are replaced when they die, and stay in this folder while the tests move."""
    here = "127.0.0.1"
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=2,
            processes=True,
            host=here,
            dashboard_address=f"{here}:0",
            worker_dashboard_address=f"{here}:0",
            silence_logs=50,
        ) as local,
    ):
        yield local


@pytest.fixture
def address(cluster):
    cluster.wait_for_workers(2)
    return cluster.scheduler_address


@pytest.fixture
def log_file(stream, tmp_path):
    rows = zip(stream.src, stream.dst, stream.time, strict=True)
    lines = (f"{src},{dst},{time},team {i % 3}\n" for i, (src, dst, time) in enumerate(rows))
    (tmp_path / "log.csv").write_text("src,dst,time,team\n" + "".join(lines))
    return "log.csv"


@dataclass(frozen=True)
class Sum:
    data: np.ndarray
    part: int
    work = "Adding"

    def run(self):
        return int(self.data[self.part :: 10].sum())


def losing_a_worker(mapper, marker):
    """The first worker to finish a job is killed, with that result and all the data it holds."""

    def mapped(function, jobs):
        def fatal_once(job):
            result = function(job)
            try:
                marker.touch(exist_ok=False)
            except FileExistsError:
                return result
            os.kill(os.getpid(), signal.SIGKILL)

        return mapper(fatal_once, jobs)

    return mapped


def output(streamlp, *arguments):
    code, out, err = streamlp(*arguments, "--json")
    assert code == 0, err
    return {name: value for name, value in json.loads(out).items() if name != "seconds"}


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_segments_rank_as_one_run_does_although_a_worker_is_killed(address, stream, tmp_path):
    with spread(address) as workers:
        assert workers.size == 4
        mapper = losing_a_worker(workers.map, tmp_path / "killed")
        shared = evaluate(stream, LinkPredictor(seed=3), mapper=mapper, segments=6, budget=0.1)
    alone = evaluate(stream, LinkPredictor(seed=3), budget=0.1)
    assert (tmp_path / "killed").exists()
    assert shared.as_dict() == alone.as_dict()
    np.testing.assert_equal(*([r.ranks[f] for f in r.ranks.dtype.names] for r in (shared, alone)))


def test_data_is_sent_once_outlives_every_worker_and_is_dropped_after(
    cluster, address, monkeypatch
):
    monkeypatch.setattr("streamlp.parallel.dask_cluster.MOST_IN_FLIGHT", 3)
    data, sent, submit = np.arange(100_000), [], distributed.Client.submit

    def counted(client, function, *arguments, **options):
        sent.extend(len(argument) for argument in arguments if isinstance(argument, bytes))
        return submit(client, function, *arguments, **options)

    monkeypatch.setattr(distributed.Client, "submit", counted)
    jobs = [Sum(data, part) for part in range(10)]
    with spread(address) as workers:
        results = workers.map(Sum.run, jobs)
        first = next(results)
        for nanny in cluster.workers.values():
            os.kill(nanny.pid, signal.SIGKILL)
        assert [first, *results] == run_all(jobs, map)
    assert data.nbytes < sum(sent) < 1.1 * data.nbytes
    wait_until(lambda: not cluster.scheduler.tasks)


def test_replay_writes_the_same_results_scores_and_model(streamlp, address, log_file):
    def replay(name, *options):
        files = ("--predictions", f"{name}.csv", "--save", name)
        figures = output(streamlp, "replay", log_file, "--budget", 0.1, *files, *options)
        return figures, Path(f"{name}.csv").read_text(), LinkPredictor.load(name).recommend(1)

    assert replay("shared", "--scheduler", address) == replay("alone")


def test_a_sweep_is_the_same(streamlp, address, log_file):
    command = ("sweep", log_file, "--seeds", 2, "--retention", "none", "--retention", "2d")
    shared = output(streamlp, *command, "--scheduler", address)
    assert shared == output(streamlp, *command, "--workers", 1)


def test_a_backfill_is_the_same_and_lands_in_the_clients_folder(streamlp, address, log_file):
    command = ("backfill", log_file, "--graph-column", "team")
    shared = output(streamlp, *command, "--out", "shared", "--scheduler", address)
    assert shared == output(streamlp, *command, "--out", "alone", "--workers", 1)
    assert len(shared["graphs"]) == 3
    for graph in shared["graphs"].values():
        one, other = (LinkPredictor.load(Path(out, graph["file"])) for out in ("shared", "alone"))
        assert one.recommend(1) == other.recommend(1) != []


def test_a_study_is_the_same(streamlp, address, log_file):
    alone = output(streamlp, "study", "b", log_file, "--workers", 1)  # first, to compile once
    assert output(streamlp, "study", "b", log_file, "--scheduler", address) == alone


def test_plain_values_are_mapped_too(address):
    with spread(address) as workers:
        assert list(workers.map(repr, [None, "a", (1, 2)])) == ["None", "'a'", "(1, 2)"]


def test_a_jobs_error_and_a_workers_unlike_packages_are_told(address, monkeypatch):
    jobs = [Sum(np.arange(3), 0)]
    with spread(address) as workers:
        with pytest.raises(ValueError, match="invalid literal"):
            list(workers.map(lambda job: int("x"), jobs))
        with pytest.raises(ValueError, match="a worker lacks not_installed"):
            list(workers.map(lambda job: __import__("not_installed"), jobs))
        monkeypatch.setattr(package, "__version__", "9.9")
        with pytest.raises(ValueError, match=r"install streamlp 9\.9 on each"):
            run_all(jobs, workers.map)


def test_a_scheduler_without_workers_is_waited_for_and_its_loss_is_told(monkeypatch, capsys):
    monkeypatch.setattr("streamlp.parallel.dask_cluster.CONNECT_SECONDS", 2)
    empty = distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with empty, spread(empty.scheduler_address) as workers:
        assert "no workers yet" in capsys.readouterr().err
        results = workers.map(Sum.run, [Sum(np.arange(3), 0)])
        empty.close()
        with pytest.raises(ConnectionError, match="the scheduler was lost"):
            list(results)


@pytest.mark.parametrize(
    "command",
    [("replay",), ("sweep",), ("study", "b"), ("backfill", "--out=o", "--graph-column=g")],
)
def test_an_absent_scheduler_is_told_before_the_log_is_read(streamlp, monkeypatch, command):
    monkeypatch.setattr("streamlp.parallel.dask_cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        code, _, err = streamlp(*command, "missing.csv", "--scheduler", address)
    assert code == 1
    assert err == f"streamlp: no Dask scheduler answered at {address} within 0.2 seconds"


def test_a_missing_extra_is_named(streamlp, monkeypatch, address):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "streamlp.parallel.dask_cluster", raising=False)
    assert "pip install 'streamlp[dask]'" in streamlp("replay", "--scheduler", address)[2]


def test_what_cannot_be_spread_is_refused(streamlp, address):
    for options, cause in [
        (("--scheduler", ""), "is like tcp://"),
        (("--scheduler", address.replace("tcp", "http")), "cannot connect"),
        (("--scheduler", address, "--workers", 2), "its own workers"),
        (("--scheduler", address, "--protocol", "tgb"), "--protocol next only"),
        (("--scheduler", address, "--port", 0), "leave it out"),
    ]:
        code, _, err = streamlp("replay", *options)
        assert (code, cause in err) == (1, True), err
