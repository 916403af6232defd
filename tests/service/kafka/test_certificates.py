"""A certificate that is refused, with the real cause. The server speaks TLS and nothing more."""

import shutil
import socket
import ssl
import subprocess
from contextlib import suppress
from threading import Thread

import pytest

from streamlp.service.kafka import clients as cluster


@pytest.fixture
def issue(tmp_path):
    openssl = shutil.which("openssl") or pytest.skip("needs openssl on the PATH")

    def certificate(name, *options):
        new = [openssl, "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", f"/CN={name}"]
        files = ["-out", f"{name}.pem", "-keyout", f"{name}.key"]
        subprocess.run([*new, *files, *options], cwd=tmp_path, check=True, capture_output=True)
        return tmp_path / f"{name}.pem"

    return certificate


def shake_hands(listener, context):
    with suppress(OSError):
        while True:
            with listener.accept()[0] as connection, suppress(OSError):
                context.wrap_socket(connection, server_side=True).close()


@pytest.mark.parametrize(
    ("ca_options", "host", "trusted", "remedy"),
    [
        ([], "IP:127.0.0.1", "ca", "keyUsage=critical,keyCertSign.*not include key usage"),
        (["-addext", "keyUsage=keyCertSign"], "DNS:localhost", "ca", "is for another host"),
        (["-addext", "keyUsage=keyCertSign"], "IP:127.0.0.1", "other", "not vouched for by"),
    ],
)
def test_the_remedy_fits_the_cause(issue, monkeypatch, ca_options, host, trusted, remedy):
    authorities = {name: issue(name, *ca_options) for name in ("ca", "other")}
    leaf = ["-addext", f"subjectAltName={host}", "-addext", "basicConstraints=CA:false"]
    served = issue("broker", "-CA", "ca.pem", "-CAkey", "ca.key", *leaf)
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.load_cert_chain(served, served.with_suffix(".key"))

    def as_from_python_3_13(cafile, default=ssl.create_default_context):
        context = default(cafile=cafile)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", as_from_python_3_13)
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        Thread(target=shake_hands, args=(listener, server), daemon=True).start()
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        with pytest.raises(ConnectionError, match=remedy):
            cluster.KafkaCluster(address, tls=True, ca_file=authorities[trusted]).admin()
