"""The options that say where Kafka is and how to log in, and secrets from outside the command."""

import os
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from streamlp.cli.options.groups import option_group
from streamlp.cli.options.shared import in_panel


class Mechanism(StrEnum):
    PLAIN = "PLAIN"
    SCRAM_SHA_256 = "SCRAM-SHA-256"
    SCRAM_SHA_512 = "SCRAM-SHA-512"


_login = partial(in_panel, "Logging in", show_default=False)
_pem = partial(_login, exists=True, dir_okay=False)

Login = dict[str, Any]  # keywords for `KafkaCluster`
Brokers = Annotated[
    str,
    typer.Option(
        metavar="HOST:PORT",
        envvar="STREAMLP_BROKERS",
        help="The addresses of brokers, with commas between them.",
    ),
]


def secret(variable: str, file: Path | None) -> str | None:
    """Never an option's value, which other users of the machine can see."""
    if file:
        return file.read_text(encoding="utf-8-sig").rstrip("\r\n")
    return os.environ.get(variable) or None


def login_options(
    tls: Annotated[
        bool | None,
        _login("Encrypt. On by default with any other option of this group.", "--tls/--no-tls"),
    ] = None,
    ca_file: Annotated[Path | None, _pem("Certificates to trust, as PEM.")] = None,
    cert_file: Annotated[Path | None, _pem("A client certificate and key, as PEM.")] = None,
    sasl: Annotated[Mechanism | None, _login("The SASL mechanism.", case_sensitive=False)] = None,
    user: Annotated[str | None, _login("The SASL user.", metavar="NAME")] = None,
    password_file: Annotated[
        Path | None,
        _login("A file with the password. Or set STREAMLP_KAFKA_PASSWORD.", dir_okay=False),
    ] = None,
) -> Login:
    password = secret("STREAMLP_KAFKA_PASSWORD", password_file)
    if (sasl or user or password_file) and not (sasl and user and password):
        raise ValueError(
            "logging in needs --sasl, --user, and STREAMLP_KAFKA_PASSWORD or --password-file"
        )
    tls = bool(ca_file or cert_file or sasl) if tls is None else tls
    encryption = {"tls": tls, "ca_file": ca_file, "cert_file": cert_file}
    return encryption | {"sasl": sasl and sasl.value, "user": user, "password": password}


with_login_options = option_group("login", login_options)
