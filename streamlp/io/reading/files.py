"""Which of a source's parts hold messages, and in what format. Content decides: names mislead."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from urllib.parse import unquote

from streamlp.io.reading.delimited import delimited_rows
from streamlp.io.reading.json_lines import array_rows, json_rows
from streamlp.io.reading.mail import mail_rows
from streamlp.io.reading.mail.mailboxes import is_mail
from streamlp.io.reading.parts import Part
from streamlp.io.reading.parts.finding import find_parts
from streamlp.io.reading.slack import slack_parts, slack_rows
from streamlp.io.reading.tables import parquet_rows
from streamlp.io.reading.workspace import RawRows, Workspace, literal
from streamlp.utils.formatting import counted, printable

# Gives a query for each run of parts that are laid out alike.
Reader = Callable[[Workspace, Sequence[Part]], Iterator[RawRows]]

_UNREAD = {  # by their first bytes
    rb"PK\x03\x04": "an OpenDocument file; save it as .xlsx or CSV",
    rb"\xd0\xcf\x11\xe0": "an old or a locked Office file; save it as a plain .xlsx or CSV",
    rb"(?s).{257}ustar": "a tar archive; unpack it",
}
_MARKER = re.compile(r"_SUCCESS|_(common_)?metadata|_(started|committed)_.*|.*\.crc")
_SET_ASIDE = re.compile(r"(?i)[._][^=]*|(readme|licen[cs]e)(\.\w+)?|.*\.(md|html|pdf|md5|sha\d+)")
_ALIKE_BY_CHANCE = 1024  # bytes: smaller parts are copies only if their names agree too
_RUN = 2**40  # lines set aside for each run


def file_rows(work: Workspace, names: Sequence[str]) -> RawRows:
    parts = [part for part in find_parts(work, names) if not _MARKER.fullmatch(part.path.name)]
    read: Callable[[Workspace, Sequence[Part]], RawRows]
    if used := slack_parts(parts):
        read = slack_rows
    elif used := list(filter(is_mail, parts)):
        read = mail_rows
    else:
        used, read = _tables(parts), _table_rows
    if damage := next((part.damage for part in used if part.damage), None):
        raise ValueError(damage)
    others = {*parts} - {*used}
    for part in (part for part in parts if part in others):
        if not part.below and part.is_named_as_table:
            raise ValueError(f"{part.name} is a table, which cannot be read with mail or Slack")
        work.left_out["other"].append(part.name)
    if not used:
        raise ValueError(f"this folder or archive has no file of messages{_left_out(work)}")
    rows = read(work, used)
    description = "; ".join([*work.credits, rows.description]) + _left_out(work)
    return replace(rows, description=printable(description))


def _tables(parts: Sequence[Part]) -> list[Part]:
    if any("_delta_log" in part.below for part in parts):
        raise ValueError("this Delta table's files may hold deleted rows; export it as Parquet")
    kept = [
        part
        for part in parts
        if not any(map(_SET_ASIDE.fullmatch, part.below[: -1 if part.is_sheet else None]))
    ]
    # Zeek's other logs have the same headings, and tell of the same connections again.
    connections = {part for part in kept if re.match(r"conn[._]", part.path.name)}
    if any(b"id.orig_h" in part.start for part in connections):
        return [part for part in kept if part in connections or not part.below]
    return kept


def _table_rows(work: Workspace, parts: Sequence[Part]) -> RawRows:
    parts, runs = list(_distinct(work, parts)), list[RawRows]()
    readers = {part: reader for part in parts if (reader := _reader(work, part))}
    for (reader, key), alike in groupby(readers, lambda p: (readers[p], _graph_key(work, p))):
        if key is None:
            runs += reader(work, list(alike))
            continue
        unkeyed = replace(work, options=replace(work.options, graph_column=None))
        for rows in reader(unkeyed, list(alike)):
            query = f"select * replace ({literal(key)} as graph) from ({rows.query})"
            runs.append(replace(rows, query=query))
    if not runs:
        raise ValueError("no messages")
    rows = runs[0] if len(runs) == 1 else _joined(work, runs)
    unread = {name for why in ("other", "empty") for name in work.left_out.get(why, ())}
    if read := [part.name for part in parts if part.name and part.name not in unread]:
        listed = ", ".join(read if len(read) < 5 else [read[0], "...", read[-1]])
        listed = f"{counted(len(read), 'part')} ({listed})" if read[1:] else listed
        return replace(rows, description=f"{listed}; {rows.description}", is_in_parts=len(read) > 1)
    return rows


def _distinct(work: Workspace, parts: Sequence[Part]) -> Iterator[Part]:
    """Without copies, such as a file beside its packed self."""
    looks = {part: (part.file.stat().st_size, part.start) for part in parts}
    alike, seen = Counter(looks.values()), set()
    for part, (size, start) in looks.items():
        key = None
        if size and alike[size, start] > 1:
            with part.file.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").digest()
            name = re.sub(r"(\.(gz|bz2|xz|zst))+$", "", part.path.name)
            key = digest, size < _ALIKE_BY_CHANCE and name, *_partitions(part).items()
        if key and key in seen:
            work.left_out["repeated"].append(part.name)
        else:
            seen.add(key)
            yield part


def _reader(work: Workspace, part: Part) -> Reader | None:
    """None for a part with nothing in it."""
    if part.is_sheet:
        return delimited_rows
    if part.start.startswith(b"PAR1"):
        return parquet_rows
    with part.named_in_errors(), part.text(work.options.encoding) as text:
        for magic, what in _UNREAD.items():
            if re.match(magic, part.start):
                raise ValueError(f"this is {what}")
        opening = text.read(1024).lstrip()
        if re.fullmatch(r"(\[\s*\]\s*)?", opening) and not text.read(1):
            work.left_out["empty"].append(part.name)  # as a failed export leaves it
            return None
    if re.match(r"\[\s*[\[{\]]", opening):
        return array_rows
    if re.match(r'(//.*\s+|```.*\s+)?(\{\s*["}]|\[\s*("|\d+,))', opening):
        return json_rows
    return delimited_rows


def _partitions(part: Part) -> dict[str, str]:
    """Hive and Spark move a column into the names of folders, as in tenant=acme."""
    steps = (step.partition("=") for step in part.path.parts[:-1] if "=" in step)
    return {column: unquote(value) for column, _, value in steps}


def _graph_key(work: Workspace, part: Part) -> str | None:
    key = _partitions(part).get(work.options.graph_column or "")
    return "" if key == "__HIVE_DEFAULT_PARTITION__" else key


def _joined(work: Workspace, runs: Sequence[RawRows]) -> RawRows:
    """As text, which every kind of time and weight can be, and is judged as one column after."""
    work.db.execute("""create table joined (line bigint, src varchar, dst varchar[], time varchar,
        weight varchar, graph varchar, fault varchar)""")
    for number, run in enumerate(runs):
        dst = "dst" if work.types(run.query)["dst"].endswith("]") else "[dst]"
        work.db.execute(f"""insert into joined
            select line + {number * _RUN}, src, {dst}, time, weight, graph, fault
            from ({run.query})""")
    first, *others = dict.fromkeys(run.description for run in runs)
    return RawRows(
        "from joined",
        "; also ".join([first, *others[:2], *["others"] * (len(others) > 2)]),
        lambda line: runs[line // _RUN].place(line % _RUN),
        integers=[end for end in ("src", "dst") if all(end in run.integers for run in runs)],
        two_kinds=max(run.two_kinds for run in runs),
    )


def _left_out(work: Workspace) -> str:
    return "".join(
        f"; {counted(len(names), f'{why} part')} left out ({', '.join(names[:3])}"
        f"{', ...' * (len(names) > 3)})"
        for why, names in work.left_out.items()
    )
