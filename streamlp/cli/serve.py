"""`streamlp serve`"""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from streamlp.cli.options import kafka, shared

_records = partial(shared.in_panel, "Records")
_order = partial(shared.in_panel, "Order and recovery")
_model = partial(shared.in_panel, "Model")
_http = partial(shared.in_panel, "HTTP")
Field = Annotated[str, _records("The name of this JSON field.", metavar="NAME")]


@kafka.with_login_options
def serve(
    *,
    brokers: kafka.Brokers,
    topic: Annotated[str, typer.Option(metavar="NAME", help="The topic of messages.")],
    output_topic: Annotated[str, typer.Option(metavar="NAME", help="The topic of predictions.")],
    state: Annotated[Path, typer.Option(metavar="DIR", help="The folder for checkpoints.")],
    dead_letter_topic: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The topic for bad records. Default: OUTPUT-TOPIC.rejected."
        ),
    ] = None,
    incident_topic: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A topic for the alerts, grouped into incidents."),
    ] = None,
    top_k: Annotated[
        int,
        typer.Option(
            min=0, max=100, metavar="K", help="Add the sender's k likeliest destinations."
        ),
    ] = 0,
    alert_budget: Annotated[float, typer.Option(help="The share of messages to flag.")] = 0.01,
    src_field: Field = "src",
    dst_field: Field = "dst",
    time_field: Field = "time",
    weight_field: Field = "weight",
    graph_key: Annotated[
        str | None, _records("Keep a graph for each value of this field.", metavar="NAME")
    ] = None,
    unload_after: Annotated[
        str, _records("With --graph-key, a graph idle for this long leaves memory.", metavar="TIME")
    ] = "5min",
    time_unit: Annotated[
        str, _records("Of numeric times: ns, us, ms, s, min, h, d, w or y.", metavar="UNIT")
    ] = "s",
    record_time: Annotated[
        bool, _records("Take each record's Kafka timestamp as its time.", "--record-time")
    ] = False,
    future_margin: Annotated[
        str, _records("Records dated further ahead than this are dead letters.", metavar="TIME")
    ] = "5min",
    grace: Annotated[
        str, _order("How far a partition's times may be out of order.", metavar="TIME")
    ] = "1s",
    idle: Annotated[
        str, _order("How long to wait for a silent partition.", metavar="TIME")
    ] = "500ms",
    checkpoint_every: Annotated[
        str, _order("Save at least this often while messages come.", metavar="TIME")
    ] = "1min",
    skip_backlog: Annotated[
        bool, _order("Start a new service at the end of the topic.", "--skip-backlog")
    ] = False,
    skip_lost: Annotated[
        bool, _order("Go on although unread records have been deleted.", "--skip-lost")
    ] = False,
    from_snapshot: Annotated[
        Path | None,
        _model(
            "Start from a saved model, or with --graph-key a backfill's folder.", metavar="PATH"
        ),
    ] = None,
    allow_pickle: Annotated[
        bool, _model("Trust snapshots that hold a river classifier.", "--allow-pickle")
    ] = False,
    undirected: shared.Undirected = False,
    bipartite: shared.Bipartite = False,
    self_links: shared.SelfLinks = False,
    retention: Annotated[
        str | None,
        _model(
            f"{shared.RETENTION_HELP} It holds until it is changed; none switches it off.",
            metavar="PERIOD",
        ),
    ] = None,
    seed: shared.Seed = None,
    port: Annotated[
        int | None, _http("Serve the API and the live page here.", min=0, max=65535, metavar="N")
    ] = None,
    host: Annotated[
        str,
        _http(
            "The address to listen on. One that other machines can reach needs a token.",
            metavar="ADDRESS",
        ),
    ] = "127.0.0.1",
    token_file: Annotated[
        Path | None, _http("A file with the API token. Or set STREAMLP_TOKEN.", metavar="FILE")
    ] = None,
    advertise: Annotated[
        str | None, _http("The URL at which clients reach this replica.", metavar="URL")
    ] = None,
    login: kafka.Login,
) -> None:
    """Predict, and learn, each message of a Kafka topic, exactly once."""
    from streamlp.service import process

    process.show_logs()
    stopping = process.stop_on_signals()

    from streamlp.service.http.access import Access
    from streamlp.service.kafka.clients import KafkaCluster
    from streamlp.service.kafka.parsing import RecordFormat
    from streamlp.service.kafka.topics import Topics
    from streamlp.service.service import Service
    from streamlp.service.settings import Settings
    from streamlp.service.state.ordering import WatermarkSettings
    from streamlp.stream.times import duration

    settings = Settings(
        KafkaCluster(brokers, **login),
        Topics(
            topic, output_topic, dead_letter_topic or f"{output_topic}.rejected", incident_topic
        ),
        state,
        RecordFormat(
            src=src_field,
            dst=dst_field,
            time=None if record_time else time_field,
            weight=weight_field,
            graph=graph_key,
            time_unit=time_unit,
            future_margin=duration(future_margin, "--future-margin"),
        ),
        WatermarkSettings(
            grace=0.0 if grace in ("0", "0s") else duration(grace, "--grace"),
            idle=duration(idle, "--idle"),
        ),
        # --seed 0 is the default, restated.
        model=shared.given_settings(undirected, bipartite, self_links, seed=seed or None),
        retention=retention,
        snapshot=from_snapshot,
        allow_pickle=allow_pickle,
        alert_budget=alert_budget,
        top_k=top_k,
        skip_backlog=skip_backlog,
        skip_lost=skip_lost,
        checkpoint_every=duration(checkpoint_every, "--checkpoint-every"),
        unload_after=duration(unload_after, "--unload-after"),
    )
    service = Service(settings)
    with ExitStack() as resources:
        address = None
        if port is not None:
            from streamlp.service.http.api import serving

            access = Access(port, host, kafka.secret("STREAMLP_TOKEN", token_file), advertise)
            address = resources.enter_context(serving(service, access))
        process.tune_interpreter()
        service.run(stopping, address)
