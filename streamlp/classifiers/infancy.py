"""A network that has seen few rows, kept as those rows.

A service can hold thousands of tiny graphs, and a network is far larger than the rows of a few
messages. So only the few in use exist, and any other is trained again when it is wanted, to
exactly the same weights.
"""

from collections import OrderedDict
from collections.abc import Callable, Mapping

import numpy as np

from streamlp.classifiers.network import BATCH_ROWS, Network, consume
from streamlp.compiled import Array
from streamlp.features.block import CANDIDATE, GROUP, LEARN, FeatureRows

MOST_ROWS = 256  # about as many bytes as the network's own state
_MOST_BUILT = 32
_built: OrderedDict["Infancy", Network] = OrderedDict()  # the last used last


class Infancy:
    def __init__(self, width: int) -> None:
        self.sizes = np.empty(0, np.int32)  # of the training groups
        self.densities = np.empty(0, np.float32)
        self.values = np.empty((0, width), np.float32)

    def network(self, untrained: Callable[[], Network]) -> Network:
        """The trained network, which is the caller's alone until it is handed back to `keep`."""
        if network := _built.pop(self, None):
            return network
        groups, candidates = np.zeros(len(self.sizes), GROUP), np.zeros(len(self.values), CANDIDATE)
        groups["kind"], groups["stop"] = LEARN, self.sizes.cumsum()
        groups["start"], candidates["density"] = groups["stop"] - self.sizes, self.densities
        rows = FeatureRows(groups, candidates, self.values, self.values[: len(groups)])
        consume(network := untrained(), rows)
        return network

    def defer(self, rows: FeatureRows) -> bool:
        """Whether the rows could just be noted: they want no logits, and no network is at hand."""
        return self not in _built and (rows.groups["kind"] == LEARN).all() and self._note(rows)

    def keep(self, network: Network, rows: FeatureRows) -> bool:
        """Notes what the network has just consumed. False if it has outgrown its infancy."""
        if not self._note(rows):
            return False
        _built[self] = network
        if len(_built) > _MOST_BUILT:
            _built.popitem(last=False)
        return True

    def _note(self, rows: FeatureRows) -> bool:
        is_learned, sizes = rows.groups["kind"] == LEARN, rows.groups["stop"] - rows.groups["start"]
        if is_learned.any():
            [picked] = is_learned.repeat(sizes).nonzero()
            if len(self.values) + len(picked) > MOST_ROWS:
                return False
            self.sizes, self.densities, self.values = (
                np.concatenate([self.sizes, sizes[is_learned]]),
                np.concatenate([self.densities, rows.candidates["density"][picked]]),
                np.concatenate([self.values, rows.values[picked]]),
            )
        return True

    def arrays(self) -> dict[str, Array]:
        return {"sizes": self.sizes, "densities": self.densities, "values": self.values}

    def restore(self, arrays: Mapping[str, Array], ours: list[int], theirs: list[int]) -> None:
        """Takes the stored columns `theirs` as the columns `ours`."""
        sizes, rows = arrays["sizes"], len(arrays["values"])
        fit = ((sizes > 0) & (sizes <= BATCH_ROWS)).all()
        if not (fit and sizes.sum() == len(arrays["densities"]) == rows):
            raise ValueError("its training rows do not add up")
        self.sizes, self.densities = sizes, arrays["densities"]
        self.values = np.zeros((rows, self.values.shape[1]), np.float32)
        self.values[:, ours] = arrays["values"][:, theirs]
