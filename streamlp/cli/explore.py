"""`streamlp explore`: a saved model in the live page."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from streamlp.utils.formatting import Calendar


def explore(
    snapshot: Annotated[Path, Argument(help="A model saved by `streamlp replay --save`.")],
    port: Annotated[int, Option(min=0, max=65535, help="On this machine only.")] = 8000,
    time_zone: Annotated[
        str | None, Option(metavar="ZONE", help="Show times as dates there, as in Europe/Berlin.")
    ] = None,
    allow_pickle: Annotated[
        bool, Option("--allow-pickle", help="Trust a snapshot that holds a river classifier.")
    ] = False,
) -> None:
    """Look into a saved model's people and incidents in a browser.

    The file is only read, unless you set STREAMLP_TOKEN and forget an id, which rewrites it.
    """
    from streamlp.cli.live import local_access, on_show
    from streamlp.service.saved_model import SavedModel

    access, calendar = local_access(port), None if time_zone is None else _dates_in(time_zone)
    with on_show(SavedModel(snapshot, allow_pickle, calendar), access) as stopping:
        stopping.wait()


def _dates_in(zone: str) -> Calendar:
    from streamlp.stream.times import time_zone

    try:
        return Calendar("dates", time_zone(zone))
    except KeyError:
        raise ValueError(
            f"--time-zone takes UTC or a name such as Europe/Berlin, not {zone!r}"
        ) from None
