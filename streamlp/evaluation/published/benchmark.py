"""What the two published protocols share: a stream known in advance, and EdgeBank."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from streamlp.evaluation.feed import Watcher, learn, timestamps
from streamlp.evaluation.parts import TRAINING_ENDS, find_part
from streamlp.model.ids import text_of
from streamlp.stream.messages import Messages

if TYPE_CHECKING:
    from streamlp.model.predictor import LinkPredictor

Codes = NDArray[np.int64]

BATCH_SIZE = 200
NEVER = np.iinfo(np.int64).max


class Benchmark:
    """A sorted stream and its scored part, with senders, destinations and pairs numbered.

    Negatives are drawn from the whole file, so unlike `next` these protocols hold it in memory.
    `hold_out` is the share of the nodes whose training messages are hidden from every ranker.
    """

    def __init__(self, messages: Messages, part: str, seed: int, hold_out: float = 0.0) -> None:
        if np.any(np.diff(messages.time) < 0):
            raise ValueError("the messages must be in time order")
        self.messages = messages
        self.random = np.random.default_rng(seed)
        self.rows = find_part(part, self._time_quantile).rows(messages.time)
        self.scored = messages.take(self.rows)
        if not self.scored.size:
            raise ValueError(f"the {part} part is empty: the log has too few distinct times")
        self.n_training = int(
            messages.time.searchsorted(self._time_quantile(TRAINING_ENDS), "right")
        )

        self.senders, self.src = _numbered(messages.src)
        self.destinations, self.dst = _numbered(messages.dst)
        self.pairs = self.pair(self.src, self.dst)

        self._shown = np.flatnonzero(~self._hidden(hold_out))
        self._known_pairs, first = np.unique(self.pairs[self._shown], return_index=True)
        self._first_shown = self._shown[first]

    def _time_quantile(self, share: float) -> float:
        return float(np.quantile(self.messages.time, share))

    def _hidden(self, share: float) -> NDArray[np.bool_]:
        hidden = np.zeros(self.messages.size, np.bool_)
        if share:
            nodes, ends = _numbered(np.concatenate([self.messages.src, self.messages.dst]))
            ends = ends.reshape(2, -1)
            active_later = np.unique(ends[:, self.n_training :])
            held_out = self.random.permutation(active_later)[: int(share * len(nodes))]
            hidden[: self.n_training] = np.isin(ends[:, : self.n_training], held_out).any(axis=0)
        return hidden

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
        place = self._known_pairs.searchsorted(pairs).clip(max=len(self._known_pairs) - 1)
        first = np.where(self._known_pairs[place] == pairs, self._first_shown[place], NEVER)
        return (first < batch_start).astype(np.float64)

    def replay(
        self, model: "LinkPredictor", frozen: bool, watcher: Watcher
    ) -> Iterator[tuple[float, slice]]:
        """Learns up to the scored part, then yields its timestamps as `timestamps` does.

        Published models train on the training part only, so that is where `frozen` begins.
        """
        learn(model, self.messages.take(self._shown[self._shown < self.n_training]), watcher)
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
