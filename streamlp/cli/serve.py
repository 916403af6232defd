"""`streamlp serve`"""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from streamlp.cli.options import kafka, shared


def _panel(name: str) -> Any:
    def option(*names: str, **settings: Any) -> Any:
        return typer.Option(*names, rich_help_panel=name, **settings)

    return option


_records, _order, _model, _http = map(_panel, ["Records", "Order and recovery", "Model", "HTTP"])
Field = Annotated[str, _records(metavar="NAME", help="The name of this JSON field.")]


def serve(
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
        str | None, _records(metavar="NAME", help="Keep a graph for each value of this field.")
    ] = None,
    time_unit: Annotated[
        str, _records(metavar="UNIT", help="Of numeric times: ns, us, ms, s, min, h, d, w or y.")
    ] = "s",
    record_time: Annotated[
        bool, _records("--record-time", help="Take each record's Kafka timestamp as its time.")
    ] = False,
    future_margin: Annotated[
        str,
        _records(metavar="TIME", help="Records dated further ahead than this are dead letters."),
    ] = "5min",
    grace: Annotated[
        str, _order(metavar="TIME", help="How far a partition's times may be out of order.")
    ] = "1s",
    idle: Annotated[
        str, _order(metavar="TIME", help="How long to wait for a silent partition.")
    ] = "500ms",
    checkpoint_every: Annotated[
        str, _order(metavar="TIME", help="Save at least this often while messages come.")
    ] = "1min",
    skip_backlog: Annotated[
        bool, _order("--skip-backlog", help="Start a new service at the end of the topic.")
    ] = False,
    skip_lost: Annotated[
        bool, _order("--skip-lost", help="Go on although unread records have been deleted.")
    ] = False,
    from_snapshot: Annotated[
        Path | None,
        _model(
            metavar="PATH",
            help="Start from a saved model, or with --graph-key a backfill's folder.",
        ),
    ] = None,
    allow_pickle: Annotated[
        bool, _model("--allow-pickle", help="Trust snapshots that hold a river classifier.")
    ] = False,
    undirected: shared.Undirected = False,
    bipartite: shared.Bipartite = False,
    self_links: shared.SelfLinks = False,
    retention: Annotated[
        str | None,
        _model(
            metavar="PERIOD",
            help=f"{shared.RETENTION_HELP} It holds until it is changed; none switches it off.",
        ),
    ] = None,
    seed: shared.Seed = None,
    port: Annotated[
        int | None,
        _http(min=0, max=65535, metavar="N", help="Serve the API and the live page here."),
    ] = None,
    host: Annotated[
        str,
        _http(
            metavar="ADDRESS",
            help="The address to listen on. One that other machines can reach needs a token.",
        ),
    ] = "127.0.0.1",
    token_file: Annotated[
        Path | None, _http(metavar="FILE", help="A file with the API token. Or set STREAMLP_TOKEN.")
    ] = None,
    advertise: Annotated[
        str | None, _http(metavar="URL", help="The URL at which clients reach this replica.")
    ] = None,
    tls: kafka.Tls = None,
    ca_file: kafka.CaFile = None,
    cert_file: kafka.CertFile = None,
    sasl: kafka.Sasl = None,
    user: kafka.User = None,
    password_file: kafka.PasswordFile = None,
) -> None:
    """Predict, and learn, each message of a Kafka topic, exactly once."""
    from streamlp.service import process

    process.show_logs()
    stopping = process.stop_on_signals()

    from streamlp.service.http.access import Access
    from streamlp.service.kafka.parsing import RecordFormat
    from streamlp.service.kafka.topics import Topics
    from streamlp.service.service import Service
    from streamlp.service.settings import Settings
    from streamlp.service.state.ordering import WatermarkSettings
    from streamlp.stream.times import duration

    settings = Settings(
        kafka.cluster_of(brokers, tls, ca_file, cert_file, sasl, user, password_file),
        Topics(topic, output_topic, dead_letter_topic or f"{output_topic}.rejected"),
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
