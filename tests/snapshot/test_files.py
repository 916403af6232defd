"""What can go wrong with the file: kills, full disks, damage, and other releases."""

import io
import json
import pickle
import signal
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.lib import recfunctions

from streamlp import LinkPredictor
from streamlp.model import saving
from streamlp.snapshot import FORMAT, SnapshotError, read_notes
from tests.streams import behaviour, chatter, columns, learned

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files and signals")


@pytest.fixture
def model():
    return learned(chatter(80))


@pytest.fixture
def path(model, tmp_path):
    model.save(tmp_path / "model.streamlp")
    return tmp_path / "model.streamlp"


def rewrite(path, member, change):
    """Replace one member's JSON or array with what `change` makes of it."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    if member.endswith(".json"):
        members[member] = json.dumps(change(json.loads(members[member])))
    else:
        np.save(saved := io.BytesIO(), change(np.load(io.BytesIO(members[member]))))
        members[member] = saved.getvalue()
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)


KILLED_WHILE_SAVING = """
import os, signal, sys
from streamlp import LinkPredictor
model = LinkPredictor.load(sys.argv[1])
model.learn_one("someone", "else", 1e6)
os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
model.save(sys.argv[1])
"""


@posix_only
def test_a_kill_leaves_the_old_file_and_the_next_save_clears_up(model, path):
    old = path.read_bytes()
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_SAVING, path])
    assert killed.returncode == -signal.SIGKILL
    assert path.read_bytes() == old
    assert len(list(path.parent.iterdir())) == 2
    model.save(path)
    assert list(path.parent.iterdir()) == [path]


@posix_only
@pytest.mark.parametrize("share", [0, 0.5, 0.9999])
def test_a_full_disk_leaves_the_old_file_and_no_other(model, path, share):
    import resource

    old, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(share * len(old)), limits[1]))
    try:
        with pytest.raises(OSError, match=f"too large: '{path}'"):
            model.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == old


def test_saves_to_one_path_at_once_leave_one_whole_file(path):
    models = [learned(chatter(80), seed=seed) for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda model: [model.save(path) for _ in range(10)], models))
    loaded = LinkPredictor.load(path)
    assert behaviour(loaded) == behaviour(models[loaded.seed])


@posix_only
def test_a_new_file_is_private_and_a_replaced_one_keeps_its_mode_and_links(model, path):
    assert path.stat().st_mode & 0o777 == 0o600
    path.chmod(0o640)
    (link := path.with_name("latest")).symlink_to(path)
    model.save(link, notes={"new": True})
    assert (path.stat().st_mode & 0o777, read_notes(path)) == (0o640, {"new": True})


def test_a_path_that_cannot_be_a_snapshot_is_named(model, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"nowhere.model'"):
        model.save(tmp_path / "nowhere" / "model")
    with pytest.raises(ValueError, match="not a regular file"):
        model.save(tmp_path)
    with pytest.raises(FileNotFoundError, match="absent"):
        LinkPredictor.load(tmp_path / "absent")


def test_a_cut_file_is_refused_by_name(path):
    whole = path.read_bytes()
    for size in [*range(0, len(whole), len(whole) // 20), len(whole) - 1]:
        path.write_bytes(whole[:size])
        with pytest.raises(SnapshotError, match=r"model\.streamlp is damaged, cut short"):
            LinkPredictor.load(path)


def test_a_flipped_bit_is_refused_or_harmless(model, path):
    whole, expected, random = path.read_bytes(), behaviour(model), np.random.default_rng(0)
    directory, refused = whole.index(b"PK\x01\x02"), 0
    for place in [*random.integers(0, directory, 40), *random.integers(directory, len(whole), 100)]:
        damaged = bytearray(whole)
        damaged[place] ^= 1 << int(random.integers(8))
        path.write_bytes(damaged)
        try:
            assert behaviour(LinkPredictor.load(path)) == expected
        except SnapshotError as error:
            refused += 1
            assert path.name in str(error)
    assert refused > 60


@pytest.mark.parametrize(
    "content", [b"src,dst,time\n", pickle.dumps({}), b"PK\x05\x06" + bytes(18)]
)
def test_another_kind_of_file_is_refused(path, content):
    path.write_bytes(content)
    for read in (LinkPredictor.load, read_notes):
        with pytest.raises(SnapshotError, match="not a streamlp snapshot"):
            read(path)


@pytest.mark.parametrize(
    ("member", "change"),
    [
        ("ids.json", lambda names: names[:-1]),
        ("ids.json", lambda names: [*names[:-1], names[0]]),
        ("pairs.npy", lambda pairs: pairs[:5]),
        ("contacts.npy", lambda contacts: contacts + 1000),
        ("nodes.npy", lambda nodes: nodes.astype(object)),
    ],
)
def test_parts_that_do_not_fit_together_are_refused(path, member, change):
    rewrite(path, member, change)
    with pytest.raises(SnapshotError, match="damaged"):
        LinkPredictor.load(path, allow_pickle=True)


def test_a_newer_file_is_refused_with_its_release(path):
    news = {"format": FORMAT + 1, "written_by": "9.1"}
    rewrite(path, "header.json", lambda header: header | news)
    with pytest.raises(SnapshotError, match=r"model\.streamlp is .* newer streamlp \(9\.1\)"):
        LinkPredictor.load(path)


def test_a_plug_in_is_unpickled_only_with_consent(tmp_path, monkeypatch):
    model = learned(chatter(30), "plug_in")
    model.save(tmp_path / "model", notes={"a": 1})
    with monkeypatch.context() as patch:
        patch.delattr(saving, "unpickled")
        assert read_notes(tmp_path / "model") == {"a": 1}
        with pytest.raises(SnapshotError, match="allow_pickle=True"):
            LinkPredictor.load(tmp_path / "model")
    loaded = LinkPredictor.load(tmp_path / "model", allow_pickle=True)
    assert loaded.classifier.weights == model.classifier.weights


def test_record_fields_are_matched_by_name(model, path):
    def another_release(nodes):
        fields = [name for name in reversed(nodes.dtype.names) if name != "born"]
        nodes = recfunctions.repack_fields(nodes[fields])
        return recfunctions.require_fields(nodes, [("dropped_since", "f4"), *nodes.dtype.descr])

    rewrite(path, "nodes.npy", another_release)
    model.inspect().graph.nodes["born"] = 0
    assert behaviour(LinkPredictor.load(path)) == behaviour(model)


def test_a_new_feature_starts_from_zero_and_a_dropped_one_is_ignored(model, path):
    def another_release(header):
        names = header["features"]["destinations"]
        names[names.index("out_age")] = "dropped_since"
        return header

    rewrite(path, "header.json", another_release)
    loaded = LinkPredictor.load(path)
    ours, theirs = model._caught_up().classifier, loaded._caught_up().classifier
    new = ours.names.index("out_age")
    ours.network.descent.average[new] = 0
    assert (theirs.network.descent.average == ours.network.descent.average).all()
    loaded.learn_many(*columns([(a, b, 200 + time) for a, b, time, _ in chatter()]))
    assert theirs.network.descent.average[new].any()
    assert np.isfinite(theirs.network.descent.average).all()


@pytest.mark.parametrize("setting", [{"telepathy": True}, {"features": ["degree", "telepathy"]}])
def test_a_setting_of_another_release_is_refused_by_name(path, setting):
    rewrite(path, "header.json", lambda old: old | {"settings": old["settings"] | setting})
    with pytest.raises(SnapshotError, match=r"setting that this release lacks .*telepathy"):
        LinkPredictor.load(path)
