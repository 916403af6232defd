"""What `streamlp recommend` reads, writes and shows."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from rich.table import Column

from streamlp.cli.display import plain_console, plain_table, print_json
from streamlp.io.writing import (
    STANDARD_OUTPUT,
    check_writable,
    read_texts,
    table_format,
    table_writer,
)
from streamlp.model.predictor import LinkPredictor
from streamlp.utils.formatting import counted, printable
from streamlp.utils.table import Table

_COLUMNS = {"src": "VARCHAR", "rank": "BIGINT", "dst": "VARCHAR", "score": "DOUBLE"}


def check_output(path: Path, inputs: list[Path | None]) -> None:
    table_format(path)
    if path == STANDARD_OUTPUT:
        return
    check_writable(path)
    if path.resolve() in (given.resolve() for given in inputs if given):
        raise ValueError(f"--output needs a file of its own: it would overwrite {path}")


def noting_newcomers(model: LinkPredictor, senders: list[str]) -> list[str]:
    for sender in senders:
        if not model.knows(sender, side="src"):
            notice = f"{sender!r} is not in the snapshot: this is a newcomer's answer."
            print(notice, file=sys.stderr)
    return senders


def read_ids(model: LinkPredictor, path: Path) -> list[str]:
    try:
        ids = [line for line in path.read_text("utf-8-sig").split("\n") if line.strip()]
    except UnicodeDecodeError:
        raise ValueError(f"{path} must be UTF-8 text, with one id a line") from None
    return noting_unknown(model, ids, path)


def read_exclusions(model: LinkPredictor, path: Path) -> list[str] | dict[str, list[str]]:
    """A table with the columns src and dst, such as an earlier output, or else ids."""
    pairs = read_texts(path, ("src", "dst"))
    if pairs is None:
        return read_ids(model, path)
    noting_unknown(model, pairs["dst"], path)
    return pairs


def noting_unknown(model: LinkPredictor, ids: list[str], source: Path | str) -> list[str]:
    distinct = list(dict.fromkeys(ids))
    if unknown := [id for id in distinct if not model.knows(id, side="dst")]:
        print(
            f"{source}: {len(unknown):,} of {counted(len(distinct), 'id')} not in the snapshot, "
            f"such as {unknown[0][:80]!r}.",
            file=sys.stderr,
        )
    return ids


def write_lists(lists: Table, path: Path | None) -> None:
    texts = {end: np.array(list(map(str, lists[end].tolist())), object) for end in ("src", "dst")}
    with table_writer(path or STANDARD_OUTPUT, _COLUMNS) as write:
        write({**lists, **texts})
    if path and path != STANDARD_OUTPUT:
        count = counted(int((lists["rank"] == 1).sum()), "list")
        print(f"Wrote {count} to {path}", file=sys.stderr)


def print_list(
    model: LinkPredictor, sender: str, listed: Table, alongside: list[str] | None, as_json: bool
) -> None:
    def reasons(dst: Any) -> list[str]:
        why = model.explain(sender, dst, alongside=alongside)
        return [reason.text for reason in why.reasons if reason.effect > 0][:3]

    found: list[dict[str, Any]] = [
        {"id": str(id_), "probability": probability, "reasons": reasons(id_)}
        for _, _, id_, probability in listed.rows()
    ]
    if as_json:
        return print_json({"src": sender, "known": model.knows(sender), "recommendations": found})
    table = plain_table(
        Column("Destination", overflow="fold"),
        Column("Probability", justify="right"),
        Column("Why", overflow="fold"),
        show_edge=True,
        pad_edge=False,
    )
    for entry in found:
        why = "; ".join(entry["reasons"])
        table.add_row(printable(entry["id"]), f"{entry['probability']:#.3g}", printable(why))
    plain_console().print(table)
