"""Every measure by name, the named sets of them, and how each is scaled as a feature."""

import difflib
from collections.abc import Callable, Iterable
from typing import NamedTuple

from streamlp.columns import Kind
from streamlp.compiled import Array
from streamlp.measures import guided_katz, local, walks
from streamlp.measures.pairs import Pairs

_COUNT = Kind(gain=1, centre=3, spread=3)
_PRODUCT = Kind(gain=1, centre=7, spread=4)
_SUM = Kind(gain=4, centre=1.5, spread=2.5)
_FRACTION = Kind(gain=128, centre=1.5, spread=2.5)
_RECENCY = Kind(gain=16, centre=3.5, spread=1.5)
_PATHS = Kind(gain=2**32, centre=12, spread=6)
_VISITS = Kind(gain=2**16, centre=6, spread=3)
_KERNEL = Kind(gain=16, centre=6, spread=5)


class Measure(NamedTuple):
    formula: Callable[[Pairs], Array]
    kind: Kind


def _named(*groups: tuple[Kind, list[Callable[[Pairs], Array]]]) -> dict[str, Measure]:
    return {one.__name__: Measure(one, kind) for kind, formulas in groups for one in formulas}


LOCAL = _named(
    (_COUNT, [local.degree_sender, local.degree_receiver]),
    (_SUM, [local.mean_degree_sender, local.mean_degree_receiver]),
    (_RECENCY, [local.recency_sender, local.recency_receiver]),
    (_PRODUCT, [local.pa]),
    (_SUM, [local.cn, local.tcn, local.wcn, local.wtcn]),
    (_SUM, [local.aa, local.taa, local.waa, local.wtaa]),
    (_FRACTION, [local.ra, local.tra, local.wra, local.wtra, local.jc]),
    (_SUM, [local.cngf, local.cngf_t]),
)
GLOBAL = _named(
    (_PATHS, [walks.katz, guided_katz.katz_gf, guided_katz.katz_gf_t]),
    (_VISITS, [walks.rwr]),
    (_KERNEL, [walks.neumann]),
)
MEASURES = LOCAL | GLOBAL

_RECENCIES = ["recency_sender", "recency_receiver"]
_TIMELESS = ["neumann", "cn", "aa", "ra", "jc", "wcn", "waa", "wra"]
SETS = {
    "degrees": ["degree_sender", "degree_receiver"],
    "mean_degrees": ["mean_degree_sender", "mean_degree_receiver"],
    # These three are rows of paper A's table, and hold only its measures.
    "recencies": _RECENCIES,
    "all_but_recency": _TIMELESS,
    "all": [*_TIMELESS, "tcn", "taa", "tra", "wtcn", "wtaa", "wtra", *_RECENCIES],
    "local": list(LOCAL),
    "global": list(GLOBAL),
}


def terms_of(choice: str | Iterable[str]) -> list[str]:
    """The items of a list, or of text with commas between them."""
    items = [choice] if isinstance(choice, str) or not isinstance(choice, Iterable) else choice
    return [term.strip() for item in items for term in str(item).split(",") if term.strip()]


def expand(terms: list[str], sets: dict[str, list[str]], singles: Iterable[str]) -> list[str]:
    """The names that these sets and single names stand for, each once."""
    known = {name: [name] for name in singles} | sets
    names = []
    for term in terms:
        key = term.lower().replace("-", "_").replace(" ", "_")
        if key not in known:
            close = difflib.get_close_matches(key, known, n=1)
            hint = f"Did you mean {close[0]!r}? " if close else ""
            raise ValueError(
                f"nothing is called {term!r}. {hint}The sets are {', '.join(sets)}, "
                f"and the measures {', '.join(MEASURES)}"
            )
        names += known[key]
    if not names:
        raise ValueError("name at least one measure or set")
    return list(dict.fromkeys(names))
