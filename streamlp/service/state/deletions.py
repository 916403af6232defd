"""What the state folder knows of deleted graphs. It holds only hashes of their keys.

A deletion leaves a *marker* for each input partition: an empty file, whose name says up to which
offset the graph's records are dropped. A shard removes its own markers once it has read that far,
and with them the home and the spelling of a graph that it no longer has.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from streamlp.service.state.folder import StateFolder, file_name
from streamlp.stream.spelling import canonical
from streamlp.utils.atomic import sync


class _Marker(NamedTuple):
    partition: int
    end: int
    plain: str  # the file name of the key's plain spelling
    graph: str  # and of the key itself

    def __str__(self) -> str:
        return ".".join(map(str, self))


class Deletions:
    def __init__(self, state: StateFolder) -> None:
        self._state = state
        self._markers = state.path / "deleted"
        self._withdrawn = state.path / "withdrawn"

    def mark(self, key: str, ends: Mapping[int, int]) -> None:
        """The graph's records before these offsets must not make it anew."""
        names = file_name(canonical(key)), file_name(key)
        for partition, end in ends.items():
            (self._markers / str(_Marker(partition, end, *names))).touch()
        sync(self._markers)

    def dropped_before(self, spelling: str, partition: int) -> int:
        """The first offset at which a record may make this graph."""
        plain = file_name(canonical(spelling))
        return max((one.end for one in self._of(partition) if one.plain == plain), default=0)

    def withdraw(self, key: str) -> None:
        """A backfilled graph starts untrained from now on."""
        with self._state.amending():
            (self._withdrawn / file_name(key)).touch()
        sync(self._withdrawn)
        self._state.drop_amended([key])

    def is_withdrawn(self, key: str) -> bool:
        return (self._withdrawn / file_name(key)).exists()

    def unspell(self, key: str) -> None:
        """A kill may have left the spelling of a graph that had no home yet."""
        self._state.evict(file_name(key), file_name(canonical(key)), None)

    def sweep(
        self, partition: int, position: int, living: Collection[str], dying: Collection[str]
    ) -> None:
        """For a partition's shard, which has saved this position and has the `living` graphs.

        The `dying` are deleted, but still in a checkpoint or the journal. They keep their homes,
        so that a deletion that is sent again comes to this shard.
        """
        if not (markers := self._of(partition)):
            return
        kept, awaited = set(map(file_name, living)), set(map(file_name, dying))
        for marker in markers:
            if marker.graph in awaited:
                continue
            if marker.graph not in kept:
                self._state.evict(marker.graph, marker.plain, partition)
            if position >= marker.end:
                (self._markers / str(marker)).unlink(missing_ok=True)

    def _of(self, partition: int) -> list[_Marker]:
        names = (file.name.split(".") for file in self._markers.glob(f"{partition}.*"))
        return [_Marker(partition, int(end), plain, graph) for _, end, plain, graph in names]
