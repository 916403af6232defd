"""Every measure by name, and the named sets of them."""

import difflib
from collections.abc import Iterable

from streamlp.measures import guided_katz, local, walks

_LOCAL = (
    *(local.degree_sender, local.degree_receiver),
    *(local.mean_degree_sender, local.mean_degree_receiver),
    *(local.recency_sender, local.recency_receiver, local.pa),
    *(local.cn, local.tcn, local.wcn, local.wtcn, local.aa, local.taa, local.waa, local.wtaa),
    *(local.ra, local.tra, local.wra, local.wtra, local.jc, local.cngf, local.cngf_t),
)
_GLOBAL = (walks.katz, guided_katz.katz_gf, guided_katz.katz_gf_t, walks.rwr, walks.neumann)
LOCAL = {formula.__name__: formula for formula in _LOCAL}
GLOBAL = {formula.__name__: formula for formula in _GLOBAL}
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
