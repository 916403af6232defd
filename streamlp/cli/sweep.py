"""`streamlp sweep`: compare settings, each with several seeds."""

import json
from typing import Annotated, Any

from streamlp.cli.options import shared
from streamlp.cli.options.reading import Reading, Source, open_log, with_reading_options
from streamlp.cli.options.shared import UNSET, in_panel
from streamlp.cli.replay import Budget, Frozen, Horizon, Part, Protocol


def _tried(text: str, metavar: str) -> Any:
    return in_panel("Settings to try: repeat an option for each value", text, metavar=metavar)


@with_reading_options
def sweep(
    reading: Reading,
    file: Source,
    as_json: shared.AsJson = False,
    features: Annotated[list[str] | None, _tried(shared.FEATURES_HELP, "NAMES")] = None,
    classifier: Annotated[
        list[str] | None, _tried(f"{shared.CLASSIFIER_HELP} Or built-in.", "NAME")
    ] = None,
    retention: Annotated[
        list[str] | None, _tried(f"{shared.RETENTION_HELP} Or none.", "PERIOD")
    ] = None,
    seeds: Annotated[
        int, in_panel("Evaluation", "How many runs of each, with seeds from 0.", min=1, max=10_000)
    ] = 3,
    protocol: Annotated[Protocol, in_panel("Evaluation", "What is measured.")] = Protocol.next,
    horizon: Horizon = None,
    part: Annotated[
        Part, in_panel("Evaluation", "Choose on validation. The test part is only for reporting.")
    ] = Part.validation,
    metric: Annotated[
        str | None,
        in_panel(
            "Evaluation",
            "What to choose by, as in new_link_mrr.",
            metavar="NAME",
            show_default="mrr, or ap under dyglib and horizon",
        ),
    ] = None,
    frozen: Frozen = None,
    budget: Budget = None,
    undirected: shared.Undirected = False,
    bipartite: shared.Bipartite = False,
    self_links: shared.SelfLinks = False,
    workers: shared.Workers = None,
    scheduler: shared.Scheduler = None,
) -> None:
    """Try every combination of settings with several seeds, and choose on the validation part."""
    from streamlp.cli import replaying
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
    options = replaying.scoring_options(
        protocol.value, part.value, frozen, budget, replaying.Outputs()
    )
    options |= replaying.horizon_option(protocol.value, horizon)
    with spread(scheduler, workers) as pool:
        log, mapper = open_log(file, reading), with_progress(pool.map)
        result = sweeps.sweep(
            log, grid, model=model, seeds=seeds, metric=metric, mapper=mapper, **options
        )
    if as_json:
        print(json.dumps(result.as_dict(), indent=2))
    else:
        print_sweep(result)
