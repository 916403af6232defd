import bz2
import gzip
import lzma

import pyarrow as pa
import pytest

from streamlp import read_log
from streamlp.io.reading.parts import packing

TEXT = b"src,dst,time\na,b,1\n"


@pytest.mark.parametrize(
    "pack", [bz2.compress, lzma.compress, lambda text: pa.compress(text, "zstd", asbytes=True)]
)
def test_every_stream_of_a_file_is_read_and_a_cut_one_is_refused(read, rows, pack):
    packed = pack(TEXT) + pack(b"c,d,2\n")
    assert rows(read(packed)) == [("a", "b", 1), ("c", "d", 2)]
    with pytest.raises(ValueError, match="cut short"):
        read(packed[:-5])


def test_a_zip_that_is_cut_or_locked(read, saved):
    packed = saved({"a.csv": TEXT}, "a.zip").read_bytes()
    with pytest.raises(ValueError, match="cut short"):
        read(packed[:-30])
    locked = bytearray(packed)
    locked[packed.index(b"PK\x01\x02") + 8] |= 1
    with pytest.raises(ValueError, match=r"a\.csv.* is encrypted"):
        read(bytes(locked))


def test_a_member_can_be_picked(saved, rows):
    archive = saved({"ml/movies.csv": "id,title\n1,Up\n", "ml/ratings.csv": TEXT}, "ml.zip")
    with pytest.raises(ValueError, match=r"ml\.zip: ml/movies\.csv: "):
        read_log(archive)
    for member in ("ml/ratings.csv", "*/r*"):
        assert rows(read_log(archive / member)) == [("a", "b", 1)]
    with pytest.raises(FileNotFoundError, match=r"there are .*ml/ratings\.csv"):
        read_log(archive / "ratings.csv")


def test_the_limits_on_unpacking(read, saved, monkeypatch):
    monkeypatch.setattr(packing, "MOST_BYTES", 10**6)
    blank = TEXT + b"\n" * 2 * 10**6
    for packed in (bz2.compress(blank), saved({"a": blank}, "a.zip").read_bytes()):
        with pytest.raises(ValueError, match="500 times its size, which is the limit"):
            read(packed)
    packed = TEXT
    for _ in range(5):
        packed = gzip.compress(packed)
    with pytest.raises(ValueError, match="packed more than 4 times"):
        read(packed)
