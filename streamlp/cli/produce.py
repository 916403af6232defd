"""`streamlp produce`"""

from typing import Annotated

import typer

from streamlp.cli.options import kafka
from streamlp.cli.options.reading import Reading, Source, open_log, with_reading_options


@with_reading_options
@kafka.with_login_options
def produce(
    *,
    file: Source,
    brokers: kafka.Brokers,
    topic: Annotated[
        str,
        typer.Option(metavar="NAME", help="The topic to write to. It is created if it is missing."),
    ],
    reading: Reading,
    speed: Annotated[
        float | None,
        typer.Option(help="Seconds of the log to a second, as in 3600. Default: all at once."),
    ] = None,
    partitions: Annotated[
        int, typer.Option(min=1, help="How many partitions a new topic gets.")
    ] = 1,
    graph: Annotated[
        str | None, typer.Option(metavar="KEY", help="Each record's key, and its `graph` field.")
    ] = None,
    login: kafka.Login,
) -> None:
    """Play a message log into a Kafka topic."""
    from streamlp.cli.progress import progress_bar
    from streamlp.service import pacing, process
    from streamlp.service.kafka import clients, producing

    cluster = clients.KafkaCluster(brokers, **login)
    log = open_log(file, reading)
    process.show_logs()
    pieces = pacing.paced(log.batches(), speed, process.stop_on_signals())
    written = 0
    with progress_bar("Writing", log.size) as advance:
        for size in producing.produce(pieces, cluster, topic, partitions, graph):
            written += size
            advance(size)
    typer.echo(f"Wrote {written:,} of {log.size:,} messages to {topic}.", err=True)
    if written < log.size:
        raise typer.Exit(130)
