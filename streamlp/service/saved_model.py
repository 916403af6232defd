"""The service's API and live page over a snapshot, with no log and no broker."""

import re
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any

from streamlp.io.writing import check_writable
from streamlp.model.ids import Side
from streamlp.model.predictor import LinkPredictor
from streamlp.service.http.backend import NotReady, Source
from streamlp.service.one_graph import OneGraph
from streamlp.service.state.live_graph import LiveGraph
from streamlp.snapshot import read_notes
from streamlp.utils.formatting import Calendar


class SavedModel(OneGraph):
    def __init__(
        self, file: Path, allow_pickle: bool = False, calendar: Calendar | None = None
    ) -> None:
        self._file = file
        self._load = partial(LinkPredictor.load, file, allow_pickle=allow_pickle)
        self._rewriting = Lock()
        super().__init__(LiveGraph(self._load()), Source(file.name, "snapshot", file, calendar))

    def forget(self, key: str, id: str, side: Side | None) -> bool:
        """The file comes first, so that the page shows the id for as long as the file holds it."""
        graph = self.graph(key)
        graph.check_side(side)
        try:
            with self._rewriting:
                notes = read_notes(self._file)
                was_in_file = self._forget_in_file(id, side, notes)
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise NotReady(
                f"nothing is forgotten: {self._file.name} cannot be rewritten ({cause})"
            ) from error
        was_there = graph.forget(id, side) or was_in_file
        if _mention(notes, id):
            raise ValueError(
                f"the id is gone from the model in {self._file.name}, but the file's notes mention "
                "it: load the model in Python, and save it with other notes"
            )
        return was_there

    def _forget_in_file(self, id: str, side: Side | None, notes: dict[str, Any]) -> bool:
        model = self._load()  # the one on show has its last timestamp closed, and may be older
        if was_there := model.forget(id, side):
            check_writable(self._file)
            model.save(self._file, notes)
        return was_there


def _mention(notes: Any, id: str) -> bool:
    """Whether any text in this JSON has the id as a word of its own."""
    if isinstance(notes, dict):
        notes = [*notes, *notes.values()]
    if isinstance(notes, list):
        return any(_mention(note, id) for note in notes)
    word = rf"(?<!\w){re.escape(id)}(?!\w)"
    return isinstance(notes, str) and bool(re.search(word, notes, re.IGNORECASE))
