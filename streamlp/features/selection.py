"""Choosing which features a classifier sees."""

from collections.abc import Iterable

import numpy as np

from streamlp.block import Rows
from streamlp.features.catalogue import FEATURES
from streamlp.graph.records import Graph

FeatureChoice = str | Iterable[str]


class FeatureSet:
    """The columns that a choice of features stands for."""

    def __init__(self, choice: FeatureChoice) -> None:
        names = list(FEATURES) if choice == "default" else list(choice)
        self.features = {name: FEATURES[name] for name in names}
        self.reads_graph = False  # whether `select` must run before the graph moves on
        self._is_default = names == list(FEATURES)
        self._columns = [list(FEATURES).index(name) for name in names]

    def select(self, graph: Graph, rows: Rows) -> Rows:
        """The stage's rows, with the chosen columns."""
        if self._is_default:
            return rows
        return rows._replace(values=np.take(rows.values, self._columns, axis=1))
