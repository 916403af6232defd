"""What the two published protocols share: a stream known in advance, and EdgeBank."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamlp.evaluation.feed import Watcher, learn, timestamps
from streamlp.evaluation.parts import TRAINING_ENDS, find_part
from streamlp.model.ids import text_of
from streamlp.model.predictor import LinkPredictor
from streamlp.stream.messages import Messages

Codes = NDArray[np.int64]

BATCH_SIZE = 200


class Benchmark:
    """A sorted stream and its scored part, with senders, destinations and pairs numbered.

    Negatives are drawn from the whole file, so unlike `next` these protocols hold it in memory.
    """

    def __init__(self, messages: Messages, part: str, seed: int) -> None:
        if np.any(np.diff(messages.time) < 0):
            raise ValueError("the messages must be in time order")
        self.messages, self.part = messages, part
        self.random = np.random.default_rng(seed)
        time_quantile = partial(np.quantile, messages.time)
        self.rows = find_part(part, time_quantile).rows(messages.time)
        self.scored = messages.take(self.rows)
        if not self.scored.size:
            raise ValueError(f"the {part} part is empty: the log has too few distinct times")
        self.n_training = int(messages.time.searchsorted(time_quantile(TRAINING_ENDS), "right"))

        self.senders, self.src = _numbered(messages.src)
        self.destinations, self.dst = _numbered(messages.dst)
        self.pairs = self.pair(self.src, self.dst)
        self.distinct_pairs, self.first_rows = np.unique(self.pairs, return_index=True)

    def facts(self, frozen: bool) -> dict[str, Any]:
        return {"scored": self.scored.size, "scored_from": self.rows.start, "frozen": frozen}

    def pair(self, src: Any, dst: Any) -> Codes:
        """One number for each directed pair."""
        return src * len(self.destinations) + dst

    def ends(self, pairs: Codes) -> tuple[NDArray[Any], NDArray[Any]]:
        """The senders' and destinations' ids of numbered pairs."""
        src, dst = np.divmod(pairs, len(self.destinations))
        return self.senders[src], self.destinations[dst]

    def edgebank(self, pairs: Codes, row: Any) -> NDArray[np.float64]:
        """1 for each pair that EdgeBank knows at this scored row. It learns between batches."""
        batch_start = self.rows.start + row // BATCH_SIZE * BATCH_SIZE
        return self._is_seen(pairs, batch_start).astype(np.float64)

    def is_new(self, pairs: Codes) -> NDArray[np.bool_]:
        """Whether each pair, in a column for each scored row, has no message before its time."""
        return ~self._is_seen(pairs, self.messages.time.searchsorted(self.scored.time))

    def _is_seen(self, pairs: Codes, before_row: Any) -> NDArray[np.bool_]:
        place = self.distinct_pairs.searchsorted(pairs).clip(max=len(self.distinct_pairs) - 1)
        return (self.distinct_pairs[place] == pairs) & (self.first_rows[place] < before_row)

    def replay(
        self, model: LinkPredictor, frozen: bool, watcher: Watcher
    ) -> Iterator[tuple[float, slice]]:
        """Learns up to the scored part, then yields its timestamps as `timestamps` does.

        Published models train on the training part only, so that is where `frozen` begins.
        """
        learn(model, self.messages.take(slice(self.n_training)), watcher)
        if frozen:
            model.close_timestamp()
            model.freeze()
        learn(model, self.messages.take(slice(self.n_training, self.rows.start)), watcher)
        model.close_timestamp()
        return timestamps(model, self.scored, watcher=watcher)


def _numbered(ids: NDArray[Any]) -> tuple[NDArray[Any], Codes]:
    """The distinct ids in order of appearance, and each row's place among them. Ids are text."""
    places: dict[str, int] = {}
    codes = np.array(
        [places.setdefault(text_of(id_), len(places)) for id_ in ids.tolist()], np.int64
    )
    return ids[np.unique(codes, return_index=True)[1]], codes
