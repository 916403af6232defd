"""Where the HTTP API listens, and who may use it."""

import ipaddress
import re
import secrets
import socket
from dataclasses import dataclass, field
from urllib.parse import urlsplit

SHORTEST_TOKEN = 16


@dataclass(frozen=True)
class Access:
    port: int
    host: str = "127.0.0.1"
    token: str | None = field(default=None, repr=False)
    advertised: str | None = None  # the URL at which others reach this replica

    def __post_init__(self) -> None:
        if self.token is None and not self.local:
            raise ValueError(
                f"listening on {self.host} needs a token: set STREAMLP_TOKEN or give --token-file"
            )
        if self.token is not None and len(self.token) < SHORTEST_TOKEN:
            raise ValueError(f"the token must have at least {SHORTEST_TOKEN} characters")
        if self.advertised and urlsplit(self.advertised).scheme not in ("http", "https"):
            raise ValueError(f"--advertise must start with http:// or https://: {self.advertised}")

    @property
    def local(self) -> bool:
        return _is_loopback(self.host)

    def accepts(self, token: str) -> bool:
        return self.token is not None and secrets.compare_digest(
            token.encode(), self.token.encode()
        )

    def expects(self, header: str) -> bool:
        """Whether a Host header is ours, and not that of a web site pointing its name at us."""
        host = re.sub(r":\d*$", "", header).strip("[]").lower()
        ours = urlsplit(self.advertised).hostname if self.advertised else self.host
        return not self.local or host == ours or _is_loopback(host)

    def listen(self) -> socket.socket:
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            listener = socket.create_server((self.host, self.port), family=family)
        except OSError as error:
            raise OSError(f"cannot listen on port {self.port}: {error.strerror}") from None
        # Connections inherit this. Without it, a body waits 40 ms for its headers' acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener

    def url(self, port: int) -> str:
        host = socket.gethostname() if self.host in ("0.0.0.0", "::") else self.host
        host = f"[{host}]" if ":" in host else host
        return self.advertised.rstrip("/") if self.advertised else f"http://{host}:{port}"


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
