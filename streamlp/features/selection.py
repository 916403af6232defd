"""Choosing which features a classifier sees."""

import json
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from streamlp.compiled import Array
from streamlp.features.block import FeatureRows
from streamlp.features.catalogue import FEATURES, measure_scale
from streamlp.features.functions import FEATURE, LARGEST_VALUE, Function, Functions
from streamlp.features.scaling import Feature
from streamlp.graph.schema import MESSAGE, Graph
from streamlp.measures import Measures
from streamlp.measures.catalogue import MEASURES, SETS, expand, terms_of

FeatureChoice = str | Function | Iterable[str | Function]

# A feature is computed for every candidate of every message, so it gets less than one query does.
REACH = 256
BUDGET = 2e7
_PRIOR = 0.25  # before anything is learned, more of a measure makes a link likelier
_KEYS = ("group", "src", "dst", "time", "label", "chance")  # beside the features, in tables


class FeatureSet:
    """The columns that a choice of features stands for.

    A choice lists sets, measures, activity features, measure parameters and functions, in any mix.

    >>> list(FeatureSet("recencies, wra, alpha=-0.3").features)
    ['recency_sender', 'recency_receiver', 'wra']
    """

    def __init__(self, choice: FeatureChoice) -> None:
        items = listed(choice)
        functions = [item for item in items if callable(item)]
        terms = terms_of([item for item in items if not callable(item)])
        parameters = dict(_parameter(term) for term in terms if "=" in term)
        sets = {"default": list(FEATURES)} | SETS
        terms = [term for term in terms if "=" not in term]
        names = [] if functions and not terms else expand(terms, sets, [*FEATURES, *MEASURES])
        activity = [name for name in names if name not in MEASURES]
        measured = [name for name in names if name in MEASURES]
        if parameters and not measured:
            raise ValueError(f"{', '.join(parameters)}: parameters need a measure to apply to")

        self.features = {name: FEATURES[name] for name in activity}
        self.features |= {name: Feature(measure_scale(name), prior=_PRIOR) for name in measured}
        self.functions = Functions(functions, reserved=[*FEATURES, *MEASURES, *_KEYS])
        self.features |= dict.fromkeys(self.functions.named, FEATURE)
        parameters = {"budget": BUDGET} | parameters
        self.measures = Measures(measured, parameters, REACH) if measured else None
        self.reads_graph = bool(measured)  # whether `select` must run before the graph moves on
        self.is_default = list(self.features) == list(FEATURES)
        self._columns = np.array([list(FEATURES).index(name) for name in activity], np.intp)

    def select(self, graph: Graph, rows: FeatureRows) -> FeatureRows:
        """The loop's rows, with the chosen columns."""
        if self.is_default:
            return rows
        values, blanks = self._chosen(rows.values), self._chosen(rows.blanks)
        first, own = len(self._columns), len(self.features) - len(self.functions.named)
        if self.measures and len(values):
            values[:, first:own] = _bounded(self.measures, graph, queries_of(rows)).T
        if self.functions.named and len(values):
            values[:, own:] = self.functions.of(queries_of(rows)).T
        return rows._replace(values=values, blanks=blanks)

    def _chosen(self, values: Array) -> Array:
        chosen = np.zeros((len(values), len(self.features)), np.float32)
        chosen[:, : len(self._columns)] = values[:, self._columns]
        return chosen


def listed(choice: FeatureChoice) -> list[str | Function]:
    return [choice] if isinstance(choice, str) or not isinstance(choice, Iterable) else list(choice)


def _parameter(term: str) -> tuple[str, Any]:
    name, _, text = (part.strip() for part in term.partition("="))
    try:
        return name, json.loads(text.lower().replace("none", "null"))
    except ValueError:
        return name, text


def queries_of(rows: FeatureRows) -> Array:
    """The sender, the candidate and the time of each row."""
    sizes = rows.groups["stop"] - rows.groups["start"]
    queries = np.zeros(len(rows.values), MESSAGE)
    queries["src"], queries["dst"] = rows.groups["sender"].repeat(sizes), rows.candidates["node"]
    queries["time"] = rows.groups["time"].repeat(sizes)
    return queries


def _bounded(measures: Measures, graph: Graph, queries: Array) -> Array:
    values = measures.of(graph, queries)
    is_missing = np.isnan(values)
    for row in np.flatnonzero(is_missing.any(axis=1)):
        warnings.warn(
            f"the feature {measures.names[row]} is 0 wherever it diverges or takes more than its "
            f"budget of {measures.parameters.budget:,.0f} steps",
            stacklevel=1,
        )
    return np.where(is_missing, 0, np.minimum(values, LARGEST_VALUE))
