import gzip
import io
import os
import subprocess
import sys
import tempfile
import threading

import numpy as np
import pytest

from streamlp import read_log
from streamlp.io.reading.options import Options
from streamlp.io.reading.workspace import open_workspace
from streamlp.stream.times import HOUR, YEAR

TEXT = "src,dst,time\nBjörn,zoe,1\n"
EXPECTED = [("Björn", "zoe", 1)]


@pytest.mark.parametrize("content", [gzip.compress(TEXT.encode()), TEXT.encode("utf-16")])
def test_standard_input(rows, monkeypatch, content):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert rows(read_log("-")) == EXPECTED


def test_a_named_pipe(rows, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[TEXT.encode()]).start()
    assert rows(read_log(pipe)) == EXPECTED


def test_another_encoding_matters_only_in_the_columns_used(read, rows):
    with pytest.raises(ValueError, match=r"line 2: src .*encoding="):
        read(TEXT.encode("cp1252"))
    assert rows(read(TEXT.encode("cp1252"), encoding="cp1252")) == EXPECTED
    assert rows(read("src,dst,time,note\na,b,1,café\n".encode("cp1252"))) == [("a", "b", 1)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(TEXT.encode())[:-10], "cut short"),
        (b"\xd0\xcf\x11\xe0...", "save it as a plain .xlsx"),
        (np.random.default_rng(0).bytes(5000), "log: "),
    ],
    ids=["cut gzip", "old workbook", "noise"],
)
def test_files_that_cannot_be_read(read, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(content)


def test_a_missing_file_or_a_plain_folder(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"no such file.*collegemsg"):
        read_log("colegemsg")
    with pytest.raises(ValueError, match="folder"):
        read_log(tmp_path)


def test_no_copy_of_the_data_stays_behind(read, tmp_path_factory, monkeypatch):
    scratch = tmp_path_factory.mktemp("it's [scratch]")
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    assert read(TEXT).size == 1
    with pytest.raises(ValueError, match="soon"):
        read(TEXT + "a,b,soon\n")
    assert not list(scratch.iterdir())


def test_ctrl_c_during_a_query_stays_ctrl_c():
    code = """if True:
        import signal, threading
        from streamlp.io.reading.options import Options
        from streamlp.io.reading.workspace import open_workspace
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            with open_workspace("test", Options()) as work:
                threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
                while True:  # DuckDB may notice the signal only at the end of a task
                    work.one("select max(hash(range)) from range(20_000_000)")
        except KeyboardInterrupt:
            print("interrupted")"""
    assert subprocess.check_output([sys.executable, "-c", code], timeout=60) == b"interrupted\n"


def test_duckdb_fetches_no_extensions():
    with open_workspace("test", Options()) as work:
        for setting in ("autoinstall_known_extensions", "autoload_known_extensions"):
            assert work.one(f"select current_setting('{setting}')") == (False,)


@pytest.mark.parametrize(
    ("name", "options", "size", "nodes"),
    [
        ("collegemsg-minutes.csv.gz", {}, 59_835, 1_899),
        ("ml_enron.csv.gz", {}, 125_235, 184),
        ("wikipedia.csv.gz", {"columns": "src,dst,time"}, 157_474, 9_227),
        ("email-Eu-core-temporal.txt.gz", {}, 332_334, 986),
        ("sx-mathoverflow.txt.gz", {}, 506_550, 24_818),
        ("sx-askubuntu-a2q.txt.gz", {}, 280_102, 137_517),
        ("dblp-coauthors.tsv.gz", {}, 196_174, 39_986),
    ],
)
def test_real_streams(data_file, name, options, size, nodes):
    src, dst, time, _ = read_log(data_file(name), **options).messages()
    assert (len(time), len({*src, *dst})) == (size, nodes)
    assert (np.diff(time) >= 0).all()
    if name.startswith("dblp"):
        assert (time[0] / YEAR, time[-1] / YEAR) == (1971, 2019)


@pytest.mark.parametrize(
    ("name", "options", "shift"),
    [
        ("ml_uci.csv.gz", {}, 1082040961),
        ("out.opsahl-ucsocial.gz", {}, 9 * HOUR),
        ("OCnodeslinks_chars.txt.gz", {"columns": "time,src,dst,_"}, 7 * HOUR),
    ],
)
def test_copies_of_collegemsg_give_the_same_messages(data_file, rows, name, options, shift):
    copy = rows(read_log(data_file(name), **options))
    without_sign_ups = [(src, dst, time + shift) for src, dst, time in copy if src != dst]
    # Opsahl's own copy lists messages of one second in another order.
    assert sorted(without_sign_ups) == sorted(rows(read_log(data_file("CollegeMsg.txt.gz"))))
