"""`streamlp recommend`: ask a saved model whom someone, or everyone, will write to next."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from streamlp.cli.options.shared import AsJson


def _listed(text: str) -> object:
    return Option(help=text, metavar="FILE", show_default=False)


def recommend(
    snapshot: Annotated[Path, Argument(help="A model saved by `streamlp replay --save`.")],
    senders: Annotated[
        list[str] | None, Argument(metavar="ID", help="The senders.", show_default="all")
    ] = None,
    top: Annotated[int, Option("--top", "-k", min=1, help="How many destinations.")] = 10,
    new_only: Annotated[bool, Option("--new-only", help="Leave out existing contacts.")] = False,
    alongside: Annotated[
        list[str] | None,
        Option(help="A recipient that the message has already; repeat it for more.", metavar="ID"),
    ] = None,
    among: Annotated[Path | None, _listed("Recommend only these ids, one a line.")] = None,
    exclude: Annotated[
        Path | None, _listed("Leave out these ids, one a line, or a table's pairs of src and dst.")
    ] = None,
    exposure: Annotated[
        int | None, Option(min=1, help="The most lists that one destination may be in.")
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="Write a table to .csv, .jsonl or .parquet.", metavar="FILE"),
    ] = None,
    as_json: AsJson = False,
    allow_pickle: Annotated[
        bool, Option("--allow-pickle", help="Trust a snapshot that holds a river classifier.")
    ] = False,
) -> None:
    """Show the likeliest destinations of someone's next message and why, or list everyone's."""
    from streamlp.cli.recommend import lists
    from streamlp.model.predictor import LinkPredictor

    is_table = output is not None or len(senders or ()) != 1
    if is_table and as_json:
        raise ValueError("--json is for one ID, without --output: for a table, use -o FILE.jsonl")
    if output:
        lists.check_output(output, [snapshot, among, exclude])
    model = LinkPredictor.load(snapshot, allow_pickle=allow_pickle)
    table = model.recommend_many(
        lists.noting_newcomers(model, senders) if senders else None,
        top,
        new_only=new_only,
        among=among and lists.read_ids(model, among),
        exclude=exclude and lists.read_exclusions(model, exclude),
        exposure=exposure,
        alongside=alongside and lists.noting_unknown(model, alongside, "--alongside"),
    )
    if is_table or not senders:
        return lists.write_lists(table, output)
    lists.print_list(model, senders[0], table, alongside, as_json)
