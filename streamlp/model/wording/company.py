"""What the recipients that a message already has say of a further one."""

from streamlp.graph.update import LONG_AGO
from streamlp.groups import Company
from streamlp.groups.rows import MOST_CANDIDATES
from streamlp.model.wording.voice import Voice

_MOST_NAMED = 3  # of the typed; the groups of so many are all consulted


def company_sentence(
    voice: Voice, company: Company, node: int, src: str, dst: str, typed: list[str], in_favour: bool
) -> str:
    """`node` is the destination's number, and the others are names."""
    rows, is_few = company.rows[1:][company.nodes[1:] == node], len(typed) <= _MOST_NAMED
    named = typed if is_few else [f"the {len(typed):,} typed recipients"]
    any_typed = _listed(typed, "or") if is_few else f"one of {named[0]}"
    is_shared = len(rows) and rows["last_age"][0] < LONG_AGO
    has_met = is_shared or (len(rows) and rows["typed_share"][0])
    if not in_favour:
        if is_few and not has_met and len(company.nodes) <= MOST_CANDIDATES:
            return f"{dst} has been on no recent group message with {any_typed}"
        return f"typing {_listed(named)} points to others more than to {dst}"
    if is_shared and rows["completes"][0]:
        ago = voice.ago(rows["best_age"][0])
        return f"{_listed([src, dst, *named])} made up a whole group message {ago}"
    if is_shared:
        ago = voice.ago(rows["last_age"][0])
        return f"{src} and {dst} were on a group message with {any_typed}, {ago}"
    if has_met:
        return f"{dst} has been on a group message with {any_typed}"
    return f"typing {_listed(named)} leaves more chance for {dst}"


def _listed(names: list[str], last: str = "and") -> str:
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else names[0]
