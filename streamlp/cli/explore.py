"""`streamlp explore`: a saved model in the live page."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def explore(
    snapshot: Annotated[Path, Argument(help="A model saved by `streamlp replay --save`.")],
    port: Annotated[int, Option(min=0, max=65535, help="On this machine only.")] = 8000,
    allow_pickle: Annotated[
        bool, Option("--allow-pickle", help="Trust a snapshot that holds a river classifier.")
    ] = False,
) -> None:
    """Look into a saved model's people and incidents in a browser.

    The file is only read, unless you set STREAMLP_TOKEN and forget an id, which rewrites it.
    """
    from streamlp.cli.live import local_access, on_show
    from streamlp.service.saved_model import SavedModel

    access = local_access(port)
    with on_show(SavedModel(snapshot, allow_pickle), access) as stopping:
        stopping.wait()
