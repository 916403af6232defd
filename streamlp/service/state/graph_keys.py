"""Which graph a key means. Keys follow the rule for ids, and a graph keeps its first spelling."""

from streamlp.parallel.backfills import Backfill
from streamlp.service.state.folder import StateFolder
from streamlp.stream.spelling import canonical


class GraphKeys:
    def __init__(self, state: StateFolder, backfill: Backfill | None) -> None:
        self._state = state
        self.backfilled = frozenset(backfill.keys if backfill else ())
        self._backfilled_as = {canonical(key): key for key in sorted(self.backfilled)}

    def find(self, spelling: str) -> str:
        """The key of the graph that is meant, or `spelling` itself if there is none yet."""
        # The exact spelling comes first: a folder may have a graph for each of two.
        if spelling in self.backfilled or self._state.home(spelling) is not None:
            return spelling
        plain = canonical(spelling)
        return self._state.spelling(plain) or self._backfilled_as.get(plain, spelling)

    def register(self, key: str) -> str:
        """Lets the other spellings of a key find its graph. Returns what `find` gives from now."""
        self._state.note_spelling(canonical(key), key)
        return self.find(key)
