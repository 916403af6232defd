"""The options that say where Kafka is and how to log in, and secrets from outside the command."""

import os
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from streamlp.service.kafka.clients import KafkaCluster


class Mechanism(StrEnum):
    PLAIN = "PLAIN"
    SCRAM_SHA_256 = "SCRAM-SHA-256"
    SCRAM_SHA_512 = "SCRAM-SHA-512"


def _login(*names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Logging in", show_default=False, **settings)


Brokers = Annotated[
    str,
    typer.Option(
        metavar="HOST:PORT",
        envvar="STREAMLP_BROKERS",
        help="The addresses of brokers, with commas between them.",
    ),
]
Tls = Annotated[
    bool | None,
    _login("--tls/--no-tls", help="Encrypt. On by default with any other option of this group."),
]
CaFile = Annotated[
    Path | None, _login(exists=True, dir_okay=False, help="Certificates to trust, as PEM.")
]
CertFile = Annotated[
    Path | None, _login(exists=True, dir_okay=False, help="A client certificate and key, as PEM.")
]
Sasl = Annotated[Mechanism | None, _login(case_sensitive=False, help="The SASL mechanism.")]
User = Annotated[str | None, _login(metavar="NAME", help="The SASL user.")]
PasswordFile = Annotated[
    Path | None,
    _login(dir_okay=False, help="A file with the password. Or set STREAMLP_KAFKA_PASSWORD."),
]


def secret(variable: str, file: Path | None) -> str | None:
    """Never an option's value, which other users of the machine can see."""
    if file:
        return file.read_text(encoding="utf-8-sig").rstrip("\r\n")
    return os.environ.get(variable) or None


def cluster_of(
    brokers: str,
    tls: bool | None,
    ca_file: Path | None,
    cert_file: Path | None,
    sasl: Mechanism | None,
    user: str | None,
    password_file: Path | None,
) -> "KafkaCluster":
    from streamlp.service.kafka.clients import KafkaCluster

    password = secret("STREAMLP_KAFKA_PASSWORD", password_file)
    if (sasl or user or password_file) and not (sasl and user and password):
        raise ValueError(
            "logging in needs --sasl, --user, and STREAMLP_KAFKA_PASSWORD or --password-file"
        )
    tls = bool(ca_file or cert_file or sasl) if tls is None else tls
    return KafkaCluster(brokers, tls, ca_file, cert_file, sasl and sasl.value, user, password)
