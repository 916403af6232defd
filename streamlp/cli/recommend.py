"""`streamlp recommend`: ask a saved model whom someone will write to next."""

import sys
from pathlib import Path
from typing import Annotated, Any

from rich.table import Column
from typer import Argument, Option

from streamlp.cli.display import plain_console, plain_table, print_json
from streamlp.cli.options.shared import AsJson
from streamlp.utils.formatting import printable


def recommend(
    snapshot: Annotated[Path, Argument(help="A model saved by `streamlp replay --save`.")],
    sender: Annotated[str, Argument(metavar="ID", help="The sender.")],
    top: Annotated[int, Option("--top", "-k", min=1, help="How many destinations.")] = 10,
    new_only: Annotated[bool, Option("--new-only", help="Leave out existing contacts.")] = False,
    as_json: AsJson = False,
    allow_pickle: Annotated[
        bool, Option("--allow-pickle", help="Trust a snapshot that holds a river classifier.")
    ] = False,
) -> None:
    """Show the likeliest destinations of someone's next message, and the reasons for each."""
    from streamlp.model.predictor import LinkPredictor

    model = LinkPredictor.load(snapshot, allow_pickle=allow_pickle)
    is_known = model.knows(sender, side="src")
    if not is_known:
        print(f"{sender!r} is not in the snapshot: this is a newcomer's answer.", file=sys.stderr)
    found: list[dict[str, Any]] = [
        {
            "id": str(id_),
            "probability": probability,
            "reasons": [r.text for r in model.explain(sender, id_).reasons if r.effect > 0][:3],
        }
        for id_, probability in model.recommend(sender, k=top, new_only=new_only)
    ]
    if as_json:
        return print_json({"src": sender, "known": is_known, "recommendations": found})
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
