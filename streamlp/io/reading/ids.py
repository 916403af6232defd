"""The ids in the table `raw`: which spellings are one id, and which are none."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamlp.io.reading.options import option
from streamlp.io.reading.workspace import Workspace, literal
from streamlp.stream.spelling import BLANKS, canonical
from streamlp.utils.formatting import counted

# What mail programs write in To when there is nobody to name.
PLACEHOLDER = (
    r"(?i)\W*((undisclosed|unlisted)[\W_]*recipients?\b|recipient.list.(suppressed|not.shown))"
)
ROUNDED = (
    " is a number rounded by a spreadsheet or a float, so different ids have become one; "
    "export the column again as text"
)
# With a plus or a decimal mark, unlike the hexadecimal 12E45. R writes an exact 100000 as 1e+05.
_ROUNDED_SHAPES = (
    r"\d+([.,]\d{1,8}e\+?|e\+)0*(9|[1-9]\d)",
    r"\d[.,]\d{2,5}e\+0[6-8]",
    r"\d[.,]\d+e\+?0*(1[5-9]|[2-9]\d)",  # a float holds no more digits than this
    r"(9|\d\d+)\d{15}\.0",
)
# `canonical` leaves these as they are, and is too slow to call for millions.
_PLAIN = r"[!-?A-~]+( [!-?A-~]+)*|[a-z0-9._+-]+@[a-z0-9.-]+"


def split(ids: str, separator: str) -> str:
    """SQL for a field's ids as a list. The comma in `"Doe, Jo" <jo@x.org>` parts nothing."""
    surname = r'(?:[^@<>,"]+, [^@<>,"]+<)?' if separator.strip() == "," else ""
    whole = r'"[^"]*" *<|@[\w.-]+ \([^()@]*\)'
    piece = f"(?s)({surname}(?:{whole}|.)*?)(?:{re.escape(separator)}|$)"
    return f"""if(contains({ids}, '@'), regexp_extract_all({ids}, {literal(piece)}, 1),
        string_split({ids}, {literal(separator)}))"""


def undo_floats(work: Workspace, is_in_parts: bool) -> str:
    """pandas saves a column that had a gap as 7.0, 8.0, while the other still says 7, 8."""

    def is_all(role: str, pattern: str) -> bool:
        others = f"from raw where {role} != '' and not regexp_full_match({role}, '{pattern}')"
        return not work.all(f"{others} limit 1")

    floats = r"[0-8]?\d{1,15}\.0"
    for role, other in (("src", "dst"), ("dst", "src")):
        if is_all(role, floats) and is_all(other, r"\d+"):
            work.db.execute(f"update raw set {role} = {role}[:-3]")
            return f"; {role} without its .0, to match {other}"
    ends = ("src", "dst")
    if is_in_parts and all(is_all(role, rf"\d+|{floats}") for role in ends):  # only some had a gap
        is_mixed = not any(all(is_all(role, form) for role in ends) for form in (r"\d+", floats))
        if is_mixed:
            work.db.execute(
                "update raw set src = replace(src, '.0', ''), dst = replace(dst, '.0', '')"
            )
            return "; ids without their .0, to match the others"
    return ""


def number(work: Workspace, keyed: bool) -> None:
    """Makes `names`, and `ids` from each spelling to its number. Each id is tidied only once."""
    work.db.create_function("canonical", canonical)
    keys = "union all select graph, true, false from raw" if keyed else ""
    work.db.execute(f"""
        create table spellings as
        select id, is_key, bool_or(is_dst) as is_dst, case
            when regexp_full_match(id, '{_PLAIN}') then id
            -- A graph key names no person, so it keeps its case.
            when is_key then nfc_normalize(trim(id, {literal(BLANKS)}))
            else canonical(id) end as name
        from (
            select src as id, false as is_key, false as is_dst from raw
            union all select dst, false, true from raw {keys}
        ) where id is not null group by id, is_key;

        create table names as
        select name, bool_or(is_dst) as is_dst, (row_number() over () - 1)::integer as number
        from spellings group by name;

        create table ids as
        select id, is_key, number, case
            when name = '' then 'is empty'
            when contains(name, chr(65533)) then shown(name)
                || {literal(f" has bytes that are no text; give the file's {option('encoding')}")}
            when regexp_matches(name, '[^\\t\\P{{Cc}}]') then
                shown(name) || ' holds a line break or another control character'
            when regexp_matches(name, '@[\\w.-]+>?( \\(.*\\))? *[;,].*@') then shown(name)
                || ' holds several addresses; {option("dst_separator")} splits destinations'
            when regexp_full_match(name, '(?i)[-+]?({"|".join(_ROUNDED_SHAPES)})') then
                shown(name) || {literal(ROUNDED)}
            end as fault
        from spellings join names using (name);
        drop table spellings""")


def drop_placeholders(work: Workspace) -> str:
    nobody = f"select id from ids where regexp_matches(id, {literal('^' + PLACEHOLDER)})"
    if not work.all(f"{nobody} limit 1"):
        return ""
    (count,) = work.one(f"delete from raw where dst in ({nobody})")
    return f"; {counted(count, 'message')} to undisclosed recipients left out" if count else ""


def names(work: Workspace, integers: Sequence[str]) -> NDArray[Any]:
    """The ids by number, as `int` where they were given as numbers."""
    # An id on both sides takes its type from dst, since destinations are what a model gives back.
    found = work.db.execute(f"""
        select name, if(is_dst, {"dst" in integers}, {"src" in integers})
            and regexp_full_match(name, '0|-?[1-9]\\d{{0,99}}') as is_integer
        from names order by number""").fetchnumpy()
    ids, is_integer = np.asarray(found["name"]), np.asarray(found["is_integer"])
    ids[is_integer] = np.fromiter(map(int, ids[is_integer]), object)
    return ids
