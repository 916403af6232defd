"""`streamlp sweep`: compare settings, each with several seeds."""

from functools import partial
from typing import Annotated, Any

from streamlp.cli.options import shared
from streamlp.cli.options.reading import Reading, Source, open_log, with_reading_options
from streamlp.cli.options.scoring import Part, in_evaluation, with_scoring_options
from streamlp.cli.options.shared import UNSET, in_panel

_tried = partial(in_panel, "Settings to try: repeat an option for each value")


@with_reading_options
@with_scoring_options
def sweep(
    *,
    file: Source,
    as_json: shared.AsJson = False,
    features: Annotated[list[str] | None, _tried(shared.FEATURES_HELP, metavar="NAMES")] = None,
    classifier: Annotated[
        list[str] | None, _tried(f"{shared.CLASSIFIER_HELP} Or built-in.", metavar="NAME")
    ] = None,
    retention: Annotated[
        list[str] | None, _tried(f"{shared.RETENTION_HELP} Or none.", metavar="PERIOD")
    ] = None,
    seeds: Annotated[
        int, in_evaluation("How many runs of each, with seeds from 0.", min=1, max=10_000)
    ] = 3,
    scoring: dict[str, Any],
    part: Annotated[
        Part, in_evaluation("Choose on validation. The test part is only for reporting.")
    ] = "validation",
    metric: Annotated[
        str | None,
        in_evaluation(
            "What to choose by, as in new_link_mrr.",
            metavar="NAME",
            show_default="the protocol's first, such as mrr",
        ),
    ] = None,
    undirected: shared.Undirected = False,
    bipartite: shared.Bipartite = False,
    self_links: shared.SelfLinks = False,
    workers: shared.Workers = None,
    scheduler: shared.Scheduler = None,
    reading: Reading,
) -> None:
    """Try every combination of settings with several seeds, and choose on the validation part."""
    from streamlp.cli.display import print_json
    from streamlp.cli.progress import with_progress
    from streamlp.cli.sweeping import print_sweep
    from streamlp.evaluation import sweeps
    from streamlp.model.predictor import LinkPredictor
    from streamlp.parallel.jobs import spread

    tried = {"features": features, "classifier": classifier, "retention": retention}
    grid = {
        name: [None if value == UNSET.get(name) else value for value in dict.fromkeys(values)]
        for name, values in tried.items()
        if values
    }
    model = LinkPredictor(**shared.given_settings(undirected, bipartite, self_links))
    sweeps.combinations(grid, model.parameters(), seeds)  # refused before the log is read
    options = scoring | {"part": part}
    with spread(scheduler, workers) as pool:
        log, mapper = open_log(file, reading), with_progress(pool.map)
        result = sweeps.sweep(
            log, grid, model=model, seeds=seeds, metric=metric, mapper=mapper, **options
        )
    if as_json:
        print_json(result.as_dict())
    else:
        print_sweep(result)
