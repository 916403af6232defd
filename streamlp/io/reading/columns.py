"""Which column is the sender, the destination, the time: by heading or by position."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from streamlp.io.reading.options import ROLES, Options, option
from streamlp.io.reading.workspace import RawRows
from streamlp.stream.messages import REQUIRED_FIELDS


def _with_endings(words: str) -> set[str]:
    endings = ("", "id", "idx", "no", "number", "code", "key", "name")
    return {word + ending for word in words.split() for ending in endings}


_PEOPLE = _with_endings(
    "user customer client buyer shopper visitor member author editor reviewer reader listener "
    "viewer player student patient person employee developer"
)
_THINGS = _with_endings(
    "item product sku stock movie film video page article book song track artist album paper "
    "business merchant venue course game repo subreddit"
)
# As often a detail of a message as its destination, so never picked unasked.
_OTHER_THINGS = _with_endings(
    "post thread topic question store place app ad project tag channel group"
)
# Compared without case, spaces or punctuation. A role's later lists count only where no heading is
# in an earlier one.
_USUAL_HEADINGS = {
    "src": (
        "src source from sender srcid sourceid fromid senderid srcnode sourcenode fromnode "
        "fromnodeid fromuser fromuserid fromaddress senderaddress fromemail senderemail caller "
        "idorigh",
        "u user userid author node1 user1",
    ),
    "dst": (
        "dst dest destination target to recipient recipients receiver dstid destinationid targetid "
        "toid recipientid receiverid dstnode targetnode tonode tonodeid touser touserid toaddress "
        "recipientaddress toemail recipientemail callee idresph",
        "i v item itemid node2 user2",
    ),
    "time": (
        "time timestamp ts date datetime sent sentat senttime sentdate datesent eventtime "
        "unixtime unixts epoch",
        "t created createdat createdutc when year",
        "received receivedat receivedtime datereceived",
    ),
    "weight": ("weight",),
}
_CLOCK = re.compile(r"\s*\d\d?:\d\d(:[\d.]+)?\s*([ap]m)?\s*", re.IGNORECASE)

Sample = Sequence[Sequence[Any]]  # the first rows


@dataclass(frozen=True)
class Columns:
    """The position of each role's column. A date and a clock may be two columns of one time."""

    positions: dict[str, list[int]]
    description: str
    two_kinds: str = ""  # the headings of src and dst, if one names people and the other things

    @property
    def are_named(self) -> bool:
        return not self.description.startswith("columns ")

    def select(self, ids: Sequence[str], values: Sequence[str]) -> str:
        """SQL for the five roles, given SQL for each column as an id and as a time or weight."""
        parts = []
        for role, sql in zip(ROLES, (ids, ids, values, values, ids), strict=True):
            found = " || ' ' || ".join(sql[at] for at in self.positions.get(role, ()))
            parts.append(f"{found or 'null::double'} as {role}")
        return ", ".join(parts)

    def rows(self, query: str, kind: str, **details: Any) -> RawRows:
        return RawRows(query, f"{kind}; {self.description}", two_kinds=self.two_kinds, **details)


def choose_columns(headings: Sequence[str], sample: Sample, options: Options) -> Columns:
    """By `--columns` if it is given, else by the headings."""
    if options.order:
        return in_order(options.order, len(headings))
    positions = {role: at for role, at in _matches(headings, options).items() if at}
    listed = ", ".join(repr(heading[:40]) for heading in headings[:20])
    for role, name in options.named.items():
        if role not in positions:
            raise ValueError(f"{option(f'{role}_column', name)} is not among the columns: {listed}")
    if missing := [role for role in REQUIRED_FIELDS if role not in positions]:
        raise ValueError(
            f"cannot tell which of the columns {listed} holds {' or '.join(missing)}: give "
            f"{' and '.join(option(f'{role}_column') for role in missing)}, or list the columns "
            f"in order, as in {option('columns', 'src,dst,time')}"
        )
    positions["time"].sort(key=lambda at: is_clock(sample, at))
    clocks = [is_clock(sample, at) for at in positions["time"]]
    for role, found in positions.items():
        if len(found) > 1 and not (role == "time" and clocks == [False, True]):
            candidates = " or ".join(repr(headings[at]) for at in found)
            raise ValueError(
                f"{role} could be the column {candidates}: choose with {option(f'{role}_column')}"
            )
    names = {role: " + ".join(repr(headings[at]) for at in positions[role]) for role in positions}
    ends = {_plain(headings[positions[role][0]]) for role in ("src", "dst")}
    are_two_kinds = ends & _PEOPLE and ends & (_THINGS | _OTHER_THINGS)
    return Columns(
        positions,
        ", ".join(f"{role} = {name}" for role, name in names.items()),
        f"{names['src']} and {names['dst']}" if are_two_kinds else "",
    )


def in_order(roles: Sequence[str], width: int) -> Columns:
    """Columns after the last one listed are left out."""
    if len(roles) > width:
        raise ValueError(f"{option('columns')} lists {len(roles)} columns, but there are {width}")
    positions = {role: [at for at, r in enumerate(roles) if r == role] for role in ROLES}
    return Columns({r: at for r, at in positions.items() if at}, f"columns {','.join(roles)}")


def roles_named(cells: Sequence[str], options: Options) -> int:
    """How many of src, dst and time a row would name if it were the header."""
    matches = _matches(cells, options)
    return sum(bool(matches[role]) for role in REQUIRED_FIELDS)


def is_clock(sample: Sample, position: int) -> bool:
    """Whether a column holds times of day without their dates."""
    cells = [str(row[position]) for row in sample if position < len(row)]
    return 2 * sum(bool(_CLOCK.fullmatch(cell)) for cell in cells) > len(cells)


def _matches(headings: Sequence[str], options: Options) -> dict[str, list[int]]:
    plain = [_plain(heading) for heading in headings]
    matches = {
        role: [at for at, heading in enumerate(headings) if heading.strip() == name]
        or [at for at, heading in enumerate(plain) if heading == _plain(name)]
        for role, name in options.named.items()
    }
    free = [at for at in range(len(plain)) if not any(at in found for found in matches.values())]
    for role, tiers in _USUAL_HEADINGS.items():
        found = ([at for at in free if plain[at] in tier.split()] for tier in tiers)
        matches.setdefault(role, next(filter(None, found), []))
    pair = {
        role: [at for at in matches[role] or free if plain[at] in kind]
        for role, kind in (("src", _PEOPLE), ("dst", _THINGS))
    }
    if all(pair.values()):  # such as customer and product, where neither would do alone
        matches |= {role: matches[role] or pair[role] for role in pair}
    return {role: matches.get(role, []) for role in ROLES}


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", heading).casefold())
