"""The service's API and live page over a snapshot, with no log and no broker."""

from functools import partial
from pathlib import Path
from threading import Lock

from streamlp.io.writing import check_writable
from streamlp.model.ids import Side
from streamlp.model.predictor import LinkPredictor
from streamlp.service.http.backend import NotReady, Source
from streamlp.service.one_graph import OneGraph
from streamlp.service.state.live_graph import LiveGraph
from streamlp.snapshot import read_notes


class SavedModel(OneGraph):
    def __init__(self, file: Path, allow_pickle: bool = False) -> None:
        self._file = file
        self._load = partial(LinkPredictor.load, file, allow_pickle=allow_pickle)
        self._rewriting = Lock()
        super().__init__(LiveGraph(self._load()), Source(file.name, "snapshot", file))

    def forget(self, key: str, id: str, side: Side | None) -> bool:
        """The file comes first, so that the page shows the id for as long as the file holds it."""
        graph = self.graph(key)
        graph.check_side(side)
        try:
            with self._rewriting:
                was_in_file = self._forget_in_file(id, side)
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise NotReady(
                f"nothing is forgotten: {self._file.name} cannot be rewritten ({cause})"
            ) from error
        return graph.forget(id, side) or was_in_file

    def _forget_in_file(self, id: str, side: Side | None) -> bool:
        # Not from the model on show: its last timestamp is closed, and the file may be newer.
        model, notes = self._load(), read_notes(self._file)
        if was_there := model.forget(id, side):
            check_writable(self._file)
            model.save(self._file, notes)
        return was_there
