import errno
import json
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from streamlp import LinkPredictor, __version__, evaluate
from streamlp.cli import replaying
from streamlp.simulation import simulate

MESSAGES = simulate(900, 40)


def write_log(path, messages=MESSAGES):
    pd.DataFrame(messages._asdict()).to_csv(path, index=False)
    return path


@pytest.fixture
def log(tmp_path):
    return write_log(tmp_path / "log.csv")


@pytest.fixture
def replay(streamlp):
    def run(*arguments):
        code, out, err = streamlp("replay", *arguments, "--json")
        assert code == 0, err
        return json.loads(out, parse_constant=pytest.fail)

    return run


def test_json_holds_the_counts_and_the_figures_of_evaluate(replay, log):
    result = replay(log)
    assert (result["messages"], result["nodes"], result["rejected"]) == (900, 40, 0)
    assert result["metrics"] == evaluate(MESSAGES).metrics
    assert {"mrr", "hits_at_10", "new_link_mrr", "auc", "ap", "kappa"} < set(result["metrics"])
    assert set(result["rivals"]) == {"edgebank", "recent_contact", "popularity", "adamic_adar"}
    assert result["rolling"][-1]["messages"] == 900


def test_the_table_shows_every_figure_in_full_in_a_narrow_terminal(streamlp, log, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    _, out, err = streamlp("replay", log)
    mrr, low, high = evaluate(MESSAGES).estimates["streamlp"]["mrr"]
    assert ["MRR", f"{mrr:.3f}", f"{low:.3f}–{high:.3f}"] in [
        row.split()[:3] for row in out.split("\n")
    ]
    assert "…" not in out
    assert "Read 900 messages" in err


def test_with_no_file_it_replays_a_simulation_and_says_so(streamlp, monkeypatch):
    monkeypatch.setattr(replaying, "simulate", lambda: MESSAGES)
    assert streamlp("replay")[1].startswith("A simulated community: 900 messages")


def test_model_options_reach_the_model(replay, log):
    options = ["--undirected", "--self-links", "--seed", 7, "--retention", "9d"]
    replay(log, *options, "--features", "out_age,in_age", "--save", "model")
    model = LinkPredictor.load("model")
    assert (model.directed, model.self_links, model.seed, model.retention) == (False, True, 7, "9d")
    assert set(model.feature_importance()) == {"out_age", "in_age"}
    assert replay(log, "--bipartite")["nodes"] == len(set(MESSAGES.src)) + len(set(MESSAGES.dst))


@pytest.mark.parametrize("protocol", ["dyglib", "tgb"])
def test_published_protocols_freeze_and_predict_self_messages(replay, protocol):
    messages = MESSAGES._replace(dst=np.where(np.arange(900) % 5, MESSAGES.dst, MESSAGES.src))
    result = replay(write_log("log.csv", messages), "--protocol", protocol)
    assert result["frozen"]
    assert (
        result["metrics"]
        == evaluate(messages, LinkPredictor(self_links=True), protocol=protocol).metrics
    )


def test_predictions_are_each_messages_prior_score(replay, log):
    result = replay(log, "--predictions", "out.parquet", "--alerts", 0.05)
    written = pd.read_parquet("out.parquet")
    assert written["src"].tolist() == MESSAGES.src.astype(str).tolist()
    assert written["time"].tolist() == MESSAGES.time.tolist()
    assert written["score"].tolist() == LinkPredictor().process_many(*MESSAGES).tolist()
    np.testing.assert_allclose(written["surprise"], -np.log2(written["score"]))
    assert written["alert"].sum() == result["alerts"] == pytest.approx(45, abs=10)
    assert result["metrics"] == replay(log)["metrics"]


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.parquet"])
def test_incidents_are_those_of_the_predictions(replay, name):
    messages = MESSAGES._replace(src=MESSAGES.src.astype(object), dst=MESSAGES.dst.copy())
    messages.src[700:], messages.dst[700:] = "=cmd", 1
    messages = messages._replace(time=np.r_[MESSAGES.time[:700], [MESSAGES.time[700]] * 200])
    result = replay(write_log("a.csv", messages), "--incidents", name, "--predictions", "p.parquet")
    read = {"csv": pd.read_csv, "jsonl": partial(pd.read_json, lines=True)}
    incidents = read.get(name[4:], pd.read_parquet)(name)
    alerts = pd.read_parquet("p.parquet").query("alert")
    assert incidents["account"][0] == ("'=cmd" if name == "out.csv" else "=cmd")
    assert incidents["reason"][0] == alerts["reason"][alerts["anomaly"].idxmax()]
    assert dict(incidents[["incident", "alerts"]].values) == dict(alerts["incident"].value_counts())
    assert (len(incidents), len(alerts)) == (result["incidents"], result["alerts"])


def test_incidents_that_retention_has_dropped_are_counted(streamlp, log):
    _, _, err = streamlp("replay", log, "--incidents=i.csv", "--alerts=0.1", "--retention=3d")
    assert "older incidents, past the retention" in err


def test_resuming_within_a_timestamp_gives_the_predictions_of_never_stopping(replay):
    messages = MESSAGES._replace(time=MESSAGES.time // 7200 * 7200)
    cut = 500 + np.flatnonzero(messages.time[500:] == messages.time[499:-1])[0]
    replay(write_log("all.csv", messages), "--predictions", "all.jsonl", "--alerts", 0.05)
    first, rest = (messages.take(rows) for rows in (slice(cut), slice(cut, None)))
    replay(write_log("a.csv", first), "--predictions", "a.jsonl", "--alerts", 0.05, "--save", "m")
    replay(write_log("b.csv", rest), "--predictions", "b.jsonl", "--resume", "m", "--save", "m")
    assert (
        Path("a.jsonl").read_text() + Path("b.jsonl").read_text() == Path("all.jsonl").read_text()
    )


def test_a_log_that_overlaps_the_snapshot_needs_a_choice(streamlp, replay, log):
    replay(write_log("a.csv", MESSAGES.take(slice(500))), "--save", "m")
    assert "--overlap skip" in streamlp("replay", log, "--resume", "m")[2]
    skipping, learning = (
        replay(log, "--resume", "m", "--overlap", how) for how in ("skip", "learn")
    )
    assert (skipping["messages"], skipping["late"]) == (400, 0)
    assert (learning["messages"], learning["late"]) == (900, 499)
    assert (
        "no message newer" in streamlp("replay", "a.csv", "--resume", "m", "--overlap", "skip")[2]
    )
    assert "made with seed=0" in streamlp("replay", log, "--resume", "m", "--seed", 1)[2]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--report nowhere/r.html", "cannot write nowhere/r.html"),
        ("--save .", "it is a folder"),
        ("--save -", "needs a file"),
        ("--predictions out.xlsx", "end its name in .csv"),
        ("--predictions log.csv", "would overwrite the log"),
        ("--save x --report x", "would overwrite the file of --save"),
        ("--resume x --report x", "would overwrite the snapshot"),
        ("--resume missing", "missing"),
        ("--incidents x.txt", "cannot tell the format"),
        ("--incidents x.csv --predictions x.csv", "would overwrite the file of --predictions"),
        ("--alerts 5", "between 0 and 1"),
        ("--budget 0", "positive"),
        ("--budget 5 --protocol tgb", "is for --protocol next"),
        ("--protocol dyglib --save x", "never learn"),
        ("--protocol best", "best"),
        ("--overlap skip", "--resume"),
        ("--retention soon", "retention"),
        ("--features nonsense", "nonsense"),
        ("--classifier nonsense", "nonsense"),
    ],
)
def test_bad_options_are_refused_before_the_log_is_read(streamlp, log, options, cause):
    code, out, err = streamlp("replay", "log.csv", *options.split())
    assert code and not out
    assert cause in err and "Read 900" not in err
    assert list(log.parent.iterdir()) == [log]


@pytest.mark.parametrize("rows", ["a,b,1", "a,a,1\na,a,2", "a,b,1\na,b,2\nb,a,3"])
def test_a_tiny_log_gives_every_output(streamlp, replay, rows):
    Path("tiny.csv").write_text(f"src,dst,time\n{rows}\n")
    outputs = ("--report", "r.html", "--predictions", "p.csv", "--save", "m")
    assert (
        replay("tiny.csv", *outputs)["messages"] == len(rows.split()) == len(pd.read_csv("p.csv"))
    )
    assert "nan" not in Path("r.html").read_text().lower() + streamlp("replay", "tiny.csv")[1]


def test_recommend_gives_the_saved_models_answer(streamlp, replay, log):
    replay(log, "--save", "m")
    found = json.loads(streamlp("recommend", "m", 3, "-k", 4, "--new-only", "--json")[1])
    expected = LinkPredictor.load("m").recommend(3, k=4, new_only=True)
    assert [(entry["id"], entry["probability"]) for entry in found["recommendations"]] == expected
    code, out, err = streamlp("recommend", "m", "nobody")
    assert code == 0 and "Probability" in out and "'nobody' is not in the snapshot" in err


def test_recommend_prints_ids_as_text(streamlp):
    model = LinkPredictor()
    model.learn_many("a", ["[bold]b", "\x1b[2Jc"], [1, 2])
    model.save("m")
    out = streamlp("recommend", "m", "a")[1]
    assert "[bold]b" in out and r"\x1b[2Jc" in out


@pytest.mark.parametrize("name", ["-", "s.csv.gz", "s.jsonl", "s.parquet"])
def test_simulate_writes_what_replay_reads(streamlp, replay, name):
    code, out, _ = streamlp("simulate", name, "--messages", 900, "--nodes", 40)
    Path("stdout.csv").write_text(out)
    assert code == 0
    assert replay("stdout.csv" if name == "-" else name)["metrics"] == evaluate(MESSAGES).metrics


def test_version(streamlp):
    assert streamlp("--version") == (0, f"streamlp {__version__}\n", "")


def test_a_missing_file_is_named_without_an_error_number(streamlp):
    code, _, err = streamlp("recommend", "gone.slp", "ana")
    assert (code, err) == (1, "streamlp: gone.slp: No such file or directory")


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "streamlp", "replay", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    modules = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert not modules & {"numba", "river", "numpy", "duckdb"}


def test_resuming_sets_or_changes_the_retention(replay):
    for at, retention in enumerate(([], ["--retention", "30d"], ["--retention", "1h"])):
        part = write_log("part.csv", MESSAGES.take(slice(300 * at, 300 * at + 300)))
        links = replay(part, "--save", "m", *["--resume", "m"] * bool(at), *retention)["links"]
        assert [LinkPredictor.load("m").retention] == (retention[1:] or [None])
    assert links < replay(part)["links"]


@pytest.mark.parametrize(
    "command", ["replay", "backfill --out out --graph-column shop --workers 1"]
)
def test_users_and_items_with_the_same_ids_are_not_merged(streamlp, command):
    Path("log.csv").write_text("user_id,item_id,timestamp,shop\n1,2,1,a\n2,1,2,a\n")
    code, _, err = streamlp(*command.split(), "log.csv")
    assert code and "--bipartite" in err
    assert streamlp(*command.split(), "log.csv", "--bipartite")[0] == 0


def test_integer_ids_reach_every_output(streamlp, replay):
    frame = pd.DataFrame(MESSAGES._asdict())
    frame.assign(dst=frame.dst.astype(str).replace("3", "bot")).to_parquet("log.parquet")
    replay("log.parquet", "--predictions", "p.parquet", "--report", "r.html", "--save", "m")
    assert pd.read_parquet("p.parquet")["src"].tolist() == MESSAGES.src.astype(str).tolist()
    assert "not in the snapshot" not in streamlp("recommend", "m", 3)[2]


@contextmanager
def no_room_beyond(size):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("outputs", ["--save m", "--report r.html", "--predictions p.csv --save m"])
def test_a_full_disk_costs_no_results(streamlp, replay, monkeypatch, tmp_path, outputs):
    monkeypatch.setattr(replaying, "simulate", lambda: MESSAGES)
    expected = replay("--report", "compiled.html")["metrics"]["mrr"]
    with no_room_beyond(12_000):
        code, out, err = streamlp("replay", *outputs.split())
    assert code and f"{expected:.3f}" in out
    for name in outputs.split()[1::2]:
        assert f"cannot write {name}: File too large ({tmp_path})" in err
    assert "Wrote" not in err


def test_a_snapshot_does_not_move_past_predictions_that_were_lost(streamlp, replay):
    replay(write_log("a.csv", MESSAGES.take(slice(50))), "--save", "m", "--alerts", 0.01)
    rest = write_log("b.csv", MESSAGES.take(slice(50, 60)))
    with no_room_beyond(12_000):
        code, _, err = streamlp("replay", rest, "--resume=m", "--save=m", "--predictions=p.csv")
    assert code and "kept as it was" in err
    assert LinkPredictor.load("m").n_messages == 50


def test_a_full_temporary_folder_is_named(streamlp, log):
    with no_room_beyond(5000):
        code, _, err = streamlp("replay", log)
    assert code and f"temporary folder {tempfile.gettempdir()}" in err and "TMPDIR" in err


@pytest.mark.parametrize("options", [[], ["--undirected"], ["--bipartite"]])
def test_skipping_the_overlap_keeps_what_the_last_day_has_gained(replay, options):
    old, new = "a,b,1\na,b,2\nc,c,2\nb,a,2\n", "a,d,2\na,b,2\nb,a,3\n"
    Path("old.csv").write_text(old)
    Path("grown.csv").write_text(new + old)
    replay("old.csv", "--save", "m", *options)
    replay("grown.csv", "--resume", "m", "--overlap", "skip", "--predictions", "p.csv")
    assert pd.read_csv("p.csv")["dst"].tolist() == ["d", "b", "a"]


def test_a_study_whose_report_fails_still_shows_its_findings(streamlp, monkeypatch, tmp_path):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    streamlp("simulate", "log.csv", "--messages", 2000)
    monkeypatch.setattr(Path, "write_text", full)
    code, out, err = streamlp("study", "b", "log.csv", "--workers", 1, "--report", "b.html")
    assert code and "Paper B" in out and f"No space left on device ({tmp_path})" in err
