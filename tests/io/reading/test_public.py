import gzip
import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from streamlp import read_log
from streamlp.cli.options.reading import SOURCE_HELP
from streamlp.io.reading import public

TEXT = b"a b 1\n"


@pytest.fixture
def published(tmp_path, monkeypatch):
    """The file behind the public stream "tiny", on a local server."""
    (site := tmp_path / "site").mkdir()
    (file := site / "tiny.txt.gz").write_bytes(gzip.compress(TEXT))
    monkeypatch.setenv("STREAMLP_DATA", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as server:
        url = f"http://127.0.0.1:{server.server_port}/{file.name}"
        stream = public.PublicStream(url, hashlib.sha256(TEXT).hexdigest(), "the tests")
        monkeypatch.setitem(public.STREAMS, "tiny", stream)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield file
        server.shutdown()


def test_a_stream_is_downloaded_once(published, rows):
    assert rows(read_log("tiny")) == [("a", "b", 1)]
    published.unlink()
    assert "published by the tests" in read_log("Tiny").description


def test_a_download_is_as_readable_as_any_new_file(published, tmp_path):
    read_log("tiny")
    assert (tmp_path / "cache" / published.name).stat().st_mode == published.stat().st_mode


def test_a_stream_that_was_unpacked_on_the_way_is_the_same(published, rows):
    published.write_bytes(TEXT)
    assert rows(read_log("tiny")) == [("a", "b", 1)]


def test_a_folder_that_cannot_be_made_is_named(published, monkeypatch):
    monkeypatch.setenv("STREAMLP_DATA", str(published / "cache"))
    with pytest.raises(OSError, match=r"could not download.*STREAMLP_DATA"):
        read_log("tiny")


def test_the_default_cache_is_the_users(published, tmp_path, monkeypatch):
    monkeypatch.delenv("STREAMLP_DATA")
    monkeypatch.setattr(public, "user_cache_path", lambda name: tmp_path / name)
    read_log("tiny")
    assert (tmp_path / "streamlp" / published.name).read_bytes() == published.read_bytes()


@pytest.mark.parametrize(
    "content", [gzip.compress(b"a b 2\n"), gzip.compress(TEXT)[:-4], b"<html>"]
)
def test_a_wrong_download_is_refused_and_not_kept(published, tmp_path, content):
    published.write_bytes(content)
    with pytest.raises(ValueError, match="checksum"):
        read_log("tiny")
    assert not list((tmp_path / "cache").iterdir())


def test_a_damaged_cached_file_is_refused(published, tmp_path):
    read_log("tiny")
    (tmp_path / "cache" / published.name).write_bytes(gzip.compress(b"a b 2\n"))
    with pytest.raises(ValueError, match="delete it"):
        read_log("tiny")


def test_a_failed_download_says_what_to_do(published):
    published.unlink()
    with pytest.raises(OSError, match=r"404.*STREAMLP_DATA"):
        read_log("tiny")


@pytest.mark.parametrize("name", public.STREAMS)
def test_each_checksum_fits_the_real_file(data_file, name):
    stream = public.STREAMS[name]
    assert data_file(stream.url.rpartition("/")[2]) == public.fetch(stream)


def test_the_help_lists_every_stream():
    assert ", ".join(public.STREAMS) in SOURCE_HELP
