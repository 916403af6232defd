"""Kafka clients with safe settings, and the first contact with the brokers and their topics."""

import logging
import re
import ssl
import time
from dataclasses import dataclass, field
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any, NamedTuple

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition, errors
from kafka.net import KafkaNetClient

log = logging.getLogger(__name__)

CONNECT_SECONDS = 5


@dataclass(frozen=True)
class KafkaCluster:
    """Where the brokers are, and how to log in. It makes the real `Clients`."""

    brokers: str
    tls: bool = False
    ca_file: Path | None = None
    cert_file: Path | None = None  # the client's certificate and key, in one PEM file
    sasl: str | None = None
    user: str | None = None
    password: str | None = field(default=None, repr=False)

    def admin(self) -> KafkaAdminClient:
        """Also the first contact, so it says why the brokers cannot be reached."""
        # The client raises the same timeout for every cause, and only logs the cause itself.
        logged = BufferingHandler(capacity=10_000)
        logging.getLogger("kafka").addHandler(logged)
        try:
            return KafkaAdminClient(**self._settings(), request_timeout_ms=10_000)
        except errors.KafkaTimeoutError:
            mentioned = (item for record in logged.buffer for item in record.args or ())
            causes = [item for item in mentioned if isinstance(item, BaseException)]
            raise ConnectionError(self._unreachable(causes)) from None
        finally:
            logging.getLogger("kafka").removeHandler(logged)

    def consumer(self, **settings: Any) -> KafkaConsumer:
        safe = {
            "enable_auto_commit": False,
            "auto_offset_reset": "none",
            "isolation_level": "read_committed",
            "allow_auto_create_topics": False,
            "metrics_enabled": False,
            "fetch_max_wait_ms": 100,
            "max_poll_records": 5000,
        }
        return KafkaConsumer(**self._settings() | safe | settings)

    def producer(self, **settings: Any) -> "BulkProducer":
        batched = {
            "allow_auto_create_topics": False,
            "batch_size": 256 * 1024,
            "linger_ms": 20,
            "metrics_enabled": False,
            "kafka_client": _RetryingClient,
        }
        return BulkProducer(**self._settings() | batched | settings)

    def _settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = {
            "bootstrap_servers": [address.strip() for address in self.brokers.split(",")],
            "client_id": "streamlp",
            "bootstrap_timeout_ms": CONNECT_SECONDS * 1000,
            "reconnect_backoff_max_ms": 1000,
            "security_protocol": ("SASL_" if self.sasl else "")
            + ("SSL" if self.tls else "PLAINTEXT"),
            "sasl_mechanism": self.sasl,
            "sasl_plain_username": self.user,
            "sasl_plain_password": self.password,
        }
        if self.tls:
            settings["ssl_context"] = context = ssl.create_default_context(cafile=self.ca_file)
            if self.cert_file:
                context.load_cert_chain(self.cert_file)
        return settings

    def _unreachable(self, causes: list[BaseException]) -> str:
        for cause in causes:
            # A broker hangs up as it refuses a login, and the client may notice only that.
            hung_up = self.sasl and "socket disconnected" in str(cause)
            if hung_up or isinstance(cause, errors.SaslAuthenticationFailedError):
                advice = "check the password, --user and --sasl"
                return f"{self.brokers} refused the login of {self.user!r}: {advice}"
            if failed := re.search(r"certificate verify failed: (.*?)\.? \(_ssl", str(cause)):
                reason = failed[1]
                return f"the certificate of {self.brokers} {self._remedy(reason)} ({reason})"
        answer = f" ({causes[0]})" if causes else ""
        return f"cannot reach Kafka at {self.brokers}: check the address, --tls and --sasl{answer}"

    def _remedy(self, reason: str) -> str:
        """For OpenSSL's reason to refuse a certificate."""
        if "mismatch" in reason:
            return "is for another host: give --brokers a name that it lists"
        if re.search("expired|not yet valid", reason):
            return "or of its CA is out of date: renew it, or correct this machine's clock"
        if re.search("key usage|key identifier|basic constraints|critical", reason, re.IGNORECASE):
            return (
                "or of its CA breaks RFC 5280, which Python checks from 3.13 on: issue it again"
                " with the extension, for a CA keyUsage=critical,keyCertSign, or use Python 3.12"
            )
        if self.ca_file:
            return f"is not vouched for by {self.ca_file}: that must hold its CA, up to the root"
        return "is not trusted; see --ca-file"


class BulkProducer(KafkaProducer):
    def send_many(
        self, topic: str, values: list[bytes], key: bytes | None, partition: int
    ) -> list[Any]:
        """`send` for each value, of which there is at least one. Call `flush` afterwards.

        Over half of a `send` goes on checking the topic, the partition and the transaction. So
        only the first record takes that way, and the others join it in the client's queue. That
        queue is no documented interface either: see `_RetryingClient`.
        """
        first = self.send(topic, values[0], key, partition=partition)
        if first.failed():
            return [first]
        place, append = TopicPartition(topic, partition), self._accumulator.append
        return [first, *(append(place, None, key, value, ())[0] for value in values[1:])]


class _RetryingClient(KafkaNetClient):
    """kafka-python's producer retries a transactional request if `await_ready` is false.

    If it raises instead, as it does while a broker is down, the request is dropped and its
    transaction never ends. No setting mends that, and `await_ready` is no documented interface,
    so pyproject.toml keeps kafka-python below 3.1.
    """

    def await_ready(self, node_id: Any, timeout_ms: int = 30_000) -> bool:
        try:
            return bool(super().await_ready(node_id, timeout_ms))
        except errors.KafkaConnectionError:
            time.sleep(0.05)  # the producer would ask again at once
            return False


class Topic(NamedTuple):
    id: str  # differs from that of a deleted topic of the same name
    partitions: int


def find_topic(admin: KafkaAdminClient, name: str) -> Topic | None:
    (topic,) = admin.describe_topics([name])
    error = errors.for_code(topic["error_code"])
    if error is errors.UnknownTopicOrPartitionError:
        return None
    if error is errors.InvalidTopicError:
        raise ValueError(f"{name!r} is no topic name: use letters, digits, '.', '_' and '-'")
    if error is errors.TopicAuthorizationFailedError:
        raise PermissionError(f"this user has no right to the topic {name}")
    if error is not errors.NoError:
        raise error(name)
    return Topic(topic["topic_id"], len(topic["partitions"]))


def ensure_topic(
    admin: KafkaAdminClient, name: str, partitions: int, configs: dict[str, str] | None = None
) -> Topic:
    """The topic, created with the brokers' default replication if it is missing."""
    if find_topic(admin, name) is None:
        wanted = {name: {"num_partitions": partitions, "configs": configs or {}}}
        (result,) = admin.create_topics(wanted, raise_errors=False)["topics"]
        error = errors.for_code(result["error_code"])
        if error is errors.NoError:
            log.info("Created the topic %s.", name)
        elif error is not errors.TopicAlreadyExistsError:  # another replica was quicker
            task = f"create the missing topic {name}"
            raise refusal(task, "Create", error(result["error_message"]))
        admin.wait_for_topics([name])
    topic = find_topic(admin, name)
    if topic is None:
        raise errors.UnknownTopicOrPartitionError(name)
    return topic


def refusal(task: str, right: str, error: errors.KafkaError) -> Exception:
    """What to raise for the brokers' answer to a change of a topic."""
    if isinstance(error, errors.AuthorizationError):
        return PermissionError(
            f"this user may not {task}: grant it {right} on the topic, or do that yourself"
        )
    return error if error.retriable else ValueError(f"cannot {task}: {error}")
