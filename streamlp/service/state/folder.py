"""The state folder, which several replicas may share.

service.json               its format, and what the folder was made for
retention                  the latest --retention
starts.json                the offsets that --skip-backlog has passed by
homes/<graph>              the partition that a graph's records come on
spellings/<graph>          its key as first given, under the key's plain spelling
amended/<graph>            a backfilled graph that has had no record, without its forgotten ids
deleted/<marker>           where a deleted graph's unread records end: see deletions.py
withdrawn/<graph>          a backfilled graph that has been deleted
shard-<n>/<owner>/         one shard, in a folder that each new owner renames
    address                where that owner answers queries
    checkpoint.json
    <graph>-<offset>.snapshot
    drafts/                snapshots that are being written
"""

import fcntl
import hashlib
import shutil
import uuid
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from streamlp.service.state.formats import FORMAT, decode, pack
from streamlp.service.state.live_graph import LiveGraph, Resting
from streamlp.service.state.model_holder import Copies
from streamlp.service.state.shard import JournalEntry, Shard
from streamlp.utils.atomic import replacing, sync

MODEL_SETTINGS = "the model settings"


class Checkpoint(msgspec.Struct):
    journal_offset: int  # of the first entry that it does not cover
    snapshots: dict[str, str]  # each graph's file
    rest: JournalEntry
    format: int = 1
    resting: dict[str, Resting] = {}


class Cut(NamedTuple):
    """A checkpoint that is not written yet, and the graphs that have promised it a snapshot."""

    checkpoint: Checkpoint
    changed: dict[str, LiveGraph]  # by file
    copies: Copies

    def give_up(self) -> None:
        """So that a learner that is still running writes nothing to the folder."""
        for graph in self.changed.values():
            graph.holder.drop_promise()
        self.copies.close()


class StateFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in ("homes", "spellings", "amended", "deleted", "withdrawn"):
            (path / name).mkdir(exist_ok=True)

    def check_purpose(self, purpose: dict[str, Any]) -> dict[str, Any]:
        """Notes the settings that must never change, or refuses others. Returns those noted."""
        file, current = self.path / "service.json", {"format": FORMAT}
        noted = decode(_write_once(file, msgspec.json.encode(purpose | current)), dict, file)
        is_current = noted.pop("format", 1) == FORMAT
        for name, value in noted.items():
            if name == MODEL_SETTINGS:  # format 1 has the first retention among them
                value = {key: value[key] for key in value if key != "retention"}
            if purpose.get(name) != value:
                raise ValueError(
                    f"the state in {self.path} was made with {name} {_shown(value)}, not"
                    f" {_shown(purpose.get(name))}: go back to that, or give a new --state folder"
                )
        if not is_current:
            _replace(file, msgspec.json.encode(noted | current))
        return noted

    @property
    def retention(self) -> str | None:
        return _read(self.path / "retention")

    @retention.setter
    def retention(self, period: str) -> None:
        _replace(self.path / "retention", period.encode())

    def starts(self, skipped: dict[int, int]) -> dict[int, int]:
        """Where partitions are first read. Only the first shard of all gets to skip any."""
        file = self.path / "starts.json"
        is_new = not any(self.path.glob("shard-*/*/checkpoint.json")) and not file.exists()
        starts = _write_once(file, msgspec.json.encode(skipped if is_new else {}))
        return msgspec.json.decode(starts, type=dict[int, int])

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Keeps other processes out, until this one ends in whatever way."""
        with (self.path / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise ValueError(f"another replica is using {self.path}") from None
            yield

    def home(self, graph: str) -> int | None:
        """The partition that a graph's records come on, if any has come."""
        home = _read(self.path / "homes" / file_name(graph))
        return None if home is None else int(home)

    def settle(self, graph: str, partition: int) -> int:
        """A graph's home: this partition, unless it has one already."""
        return int(_write_once(self.path / "homes" / file_name(graph), b"%d" % partition))

    def spelling(self, plain: str) -> str | None:
        return _read(self.path / "spellings" / file_name(plain))

    def note_spelling(self, plain: str, graph: str) -> None:
        _write_once(self.path / "spellings" / file_name(plain), graph.encode())

    def evict(self, graph_file: str, plain_file: str, partition: int | None) -> None:
        """Removes the spelling and then the home of a graph, if its home is this one."""
        home, spelling = self.path / "homes" / graph_file, self.path / "spellings" / plain_file
        if _read(home) != (None if partition is None else str(partition)):
            return
        if file_name(_read(spelling) or "") == graph_file:
            spelling.unlink(missing_ok=True)
        for draft in spelling.parent.glob(f".{plain_file}.*"):  # of a killed writer
            draft.unlink(missing_ok=True)
        sync(spelling.parent)
        if partition is not None:
            home.unlink(missing_ok=True)
            sync(home.parent)

    def amended(self, graph: str) -> Path:
        return self.path / "amended" / file_name(graph)

    @contextmanager
    def amending(self) -> Iterator[None]:
        """One thread of one replica at a time."""
        with (self.path / "amended.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def drop_amended(self, saved: Collection[str]) -> None:
        """Once a graph is in a checkpoint, its start would only keep ids that are to go."""
        folder = self.path / "amended"
        if files := list(folder.iterdir()):
            names = set(map(file_name, saved))
            # The second kind of name is that of a killed writer's draft.
            if old := [file for file in files if file.name.lstrip(".").split(".")[0] in names]:
                with self.amending():
                    for file in old:
                        file.unlink(missing_ok=True)
                sync(folder)

    def address(self, shard: int) -> str | None:
        """Where a shard's latest owner answers queries."""
        with suppress(FileNotFoundError):
            for file in self.path.glob(f"shard-{shard}/*/address"):
                return file.read_text() or None
        return None

    def take(self, shard: int, address: str | None) -> "ShardFolder":
        """Renames a shard's folder, so that its previous owner can neither write nor delete."""
        parent = self.path / f"shard-{shard}"
        mine = parent / uuid.uuid4().hex
        while not mine.exists():
            # Either way fails only if another replica has just done the same.
            if parent.exists():
                with suppress(FileNotFoundError):
                    _only_folder(parent).rename(mine)
            else:
                draft = self.path / f"draft-{mine.name}"
                (draft / mine.name).mkdir(parents=True)
                try:
                    draft.rename(parent)
                except OSError:
                    shutil.rmtree(draft)
                    if not parent.exists():
                        raise
        sync(parent)
        sync(self.path)
        (mine / "address").write_text(address or "")
        return ShardFolder(mine)


class ShardFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = path / "checkpoint.json"
        # Saving a model looks through its folder for abandoned drafts, so that must be a small one.
        self._drafts = path / "drafts"
        self.checkpoint: Checkpoint | None = None
        names = {file.name for file in path.iterdir()}  # raises if taken meanwhile
        if self._file.name in names:
            self.checkpoint = decode(self._file.read_bytes(), Checkpoint, self._file)
            if missing := set(self.checkpoint.snapshots.values()) - names:
                raise ValueError(f"{path / min(missing)} is missing")

    @property
    def taken_over(self) -> bool:
        return not self.path.exists()

    def snapshot(self, graph: str) -> Path:
        assert self.checkpoint
        return self.path / self.checkpoint.snapshots[graph]

    def cut(self, shard: Shard, journal_offset: int) -> Cut:
        """Takes the shard as it is now, in a moment. It may then change while `write` runs."""
        before = self.checkpoint.snapshots if self.checkpoint else {}
        snapshots = {key: before[key] for key in shard.graphs if key not in shard.unsaved}
        snapshots |= {key: f"{file_name(key)}-{journal_offset}.snapshot" for key in shard.unsaved}
        changed = {snapshots[key]: shard.graphs[key] for key in shard.unsaved}
        copies = Copies(self.path)
        self._drafts.mkdir(exist_ok=True)
        for name, graph in changed.items():
            graph.promise(self._drafts / name, copies)
        shard.unsaved.clear()
        resting = {key: graph.describe() for key, graph in shard.graphs.items()}
        rest = pack(shard.summary())
        return Cut(Checkpoint(journal_offset, snapshots, rest, FORMAT, resting), changed, copies)

    def write(self, cut: Cut, between_graphs: Callable[[], None] = lambda: None) -> Checkpoint:
        """Replaces the checkpoint in one move, and then deletes all that it does not need."""
        checkpoint = cut.checkpoint
        for name, graph in cut.changed.items():
            between_graphs()
            graph.holder.keep_promise()
            (self._drafts / name).replace(self.path / name)
        cut.copies.close()
        shutil.rmtree(self._drafts)
        sync(self.path)
        _replace(self._file, msgspec.json.encode(checkpoint))
        self.checkpoint = checkpoint

        needed = {"address", self._file.name, *checkpoint.snapshots.values()}
        for file in self.path.iterdir():
            if file.name not in needed:
                file.unlink()
        sync(self.path)
        return checkpoint


def _only_folder(parent: Path) -> Path:
    folders = [path for path in parent.iterdir() if path.is_dir()]
    if len(folders) != 1:
        raise ValueError(f"{parent} must hold exactly one folder, and holds {len(folders)}")
    return folders[0]


def file_name(graph: str) -> str:
    return hashlib.sha256(graph.encode()).hexdigest()[:32]


def _shown(setting: Any) -> str:
    """The model settings hold only the options that were given."""
    if isinstance(setting, dict):
        given = ", ".join(f"{name}={value!r}" for name, value in setting.items())
        return given or "at their defaults"
    return repr(setting)


def _read(file: Path) -> str | None:
    with suppress(FileNotFoundError):
        return file.read_bytes().decode()
    return None


def _replace(file: Path, content: bytes) -> None:
    with replacing(file) as draft:
        draft.write(content)


def _write_once(file: Path, content: bytes) -> bytes:
    """What the file holds: `content`, unless someone else wrote it first."""
    if not file.exists():
        with replacing(file, only_if_new=True) as draft:
            draft.write(content)
    return file.read_bytes()
