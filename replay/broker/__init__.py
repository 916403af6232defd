"""A one-node Apache Kafka on 127.0.0.1, for trying the service and for testing it.

It needs Java 17 or later, and Maven to fetch Kafka's jars once.
"""

import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

POM = Path(__file__).with_name("pom.xml")
JARS = Path(__file__).parents[2] / ".cache" / "kafka"
COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies"
JAVA = ["java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", f"{JARS}/*"]
USER, PASSWORD = "streamlp", "only-for-local-tests"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def install() -> None:
    """Fetches the jars, unless those of this pom.xml are here already."""
    installed = JARS / "pom.xml"
    if installed.exists() and installed.read_bytes() == POM.read_bytes():
        return
    if not (shutil.which("java") and shutil.which("mvn")):
        raise SystemExit("A local Kafka needs Java 17 or later and Maven (mvn) on the PATH.")
    shutil.rmtree(JARS, ignore_errors=True)
    maven = ["mvn", "--quiet", "--batch-mode", "--file", POM]
    subprocess.run([*maven, COPY_JARS, f"-DoutputDirectory={JARS}"], check=True)
    shutil.copy(POM, installed)


class Broker:
    """With `secure`, it also listens for SASL over TLS, as USER and PASSWORD.

    It is then set up as a company's might be: USER has only the rights that it is given, and
    groups need longer sessions than by default.
    """

    def __init__(self, folder: Path, port: int | None = None, secure: bool = False) -> None:
        self.folder = folder
        self.port = port or free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.secure_address = f"127.0.0.1:{free_port()}"
        self.certificate = folder / "certificate.pem"
        self._properties = folder / "server.properties"
        controller = f"127.0.0.1:{free_port()}"
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "log.dirs": folder / "data",
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{controller}",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"1@{controller}",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "log.cleaner.dedupe.buffer.size": 2**22,
            # A killed broker may register again only when its old session has run out.
            "broker.heartbeat.interval.ms": 500,
            "broker.session.timeout.ms": 4000,
        }
        if secure:
            settings["listeners"] = f"{settings['listeners']},SASL_SSL://{self.secure_address}"
            settings |= self._secure_listener()
        self._properties.write_text("".join(f"{k}={v}\n" for k, v in settings.items()))
        format_storage = ["format", "-t", uuid.uuid4().hex[:22], "-c", self._properties]
        subprocess.run(
            [*JAVA, "kafka.tools.StorageTool", *format_storage], check=True, capture_output=True
        )

    def _secure_listener(self) -> dict[str, str]:
        keys = self.folder / "keys.p12"
        keytool = ["keytool", "-keystore", str(keys), "-storepass", PASSWORD, "-alias", "broker"]
        for task in (
            ["-genkeypair", "-keyalg", "EC", "-dname", "CN=broker", "-ext", "san=ip:127.0.0.1"],
            ["-exportcert", "-rfc", "-file", str(self.certificate)],
        ):
            subprocess.run([*keytool, *task], check=True, capture_output=True)
        login = "org.apache.kafka.common.security.plain.PlainLoginModule required"
        return {
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,"
            "SASL_SSL:SASL_SSL",
            "ssl.keystore.type": "PKCS12",
            "ssl.keystore.location": str(keys),
            "ssl.keystore.password": PASSWORD,
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS",
            "group.min.session.timeout.ms": 10_000,
            "sasl.enabled.mechanisms": "PLAIN",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": f'{login} user_{USER}="{PASSWORD}";',
        }

    def start(self) -> None:
        """Returns once clients can connect."""
        log = self.folder / "broker.log"
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [*JAVA, "kafka.Kafka", self._properties], stdout=output, stderr=output
            )
        deadline = time.monotonic() + 120
        while "Kafka Server started" not in log.read_text():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError(f"Kafka did not start:\n{log.read_text()[-3000:]}")
            time.sleep(0.2)

    def stop(self, how: signal.Signals = signal.SIGKILL) -> None:
        self.process.send_signal(how)
        self.process.wait()


@contextmanager
def local_broker(port: int | None = None, secure: bool = False) -> Iterator[Broker]:
    """A running broker whose topics are gone afterwards."""
    install()
    with tempfile.TemporaryDirectory(prefix="kafka-") as folder:
        broker = Broker(Path(folder), port, secure)
        try:
            broker.start()
            yield broker
        finally:
            broker.stop()
