"""The topics that the service writes: made if they are missing, refused if they would lose data."""

import logging
from dataclasses import dataclass

from kafka import KafkaAdminClient, errors
from kafka.admin import ConfigResource, ConfigResourceType

from streamlp.service.kafka.clients import Topic, ensure_topic, refusal

log = logging.getLogger(__name__)

# Compaction would refuse records without a key, and keep only the last of each graph's.
OUTPUT_CONFIGS = {"cleanup.policy": "delete"}
# Entries are deleted once a checkpoint covers them, and must never expire before.
JOURNAL_CONFIGS = OUTPUT_CONFIGS | {"retention.ms": "-1", "retention.bytes": "-1"}


@dataclass(frozen=True)
class Topics:
    """The output topic names the service: replicas with the same one are the same service."""

    input: str
    output: str
    dead_letters: str
    incidents: str | None = None

    def __post_init__(self) -> None:
        if len({self.input, self.output, self.dead_letters, self.incidents, self.journal}) < 5:
            raise ValueError(
                "the input, output, dead-letter, incident and journal topics must all differ"
            )

    @property
    def journal(self) -> str:
        return f"{self.output}.journal"

    @property
    def group(self) -> str:
        return f"streamlp.{self.output}"


def own_topic(
    admin: KafkaAdminClient, name: str, partitions: int, configs: dict[str, str]
) -> Topic:
    """The topic, which has these settings whoever made it."""
    topic = ensure_topic(admin, name, partitions, configs)
    resource = ConfigResource(ConfigResourceType.TOPIC, name, list(configs))
    found = admin.describe_configs([resource], config_filter="all")["topic"][name]
    if not found:  # the client drops the brokers' reason
        log.warning(
            "Cannot check that %s has %s: that needs the right DescribeConfigs.",
            *(name, _listed(configs)),
        )
    wrong = {key: one["value"] for key, one in found.items() if one["value"] != configs[key]}
    if wrong:
        raise ValueError(
            f"the topic {name} has {_listed(wrong)}, so it would lose records:"
            f" set {_listed({key: configs[key] for key in wrong})}"
        )
    return topic


def widen_journal(admin: KafkaAdminClient, name: str, partitions: int) -> None:
    if ensure_topic(admin, name, partitions, JOURNAL_CONFIGS).partitions >= partitions:
        return
    (result,) = admin.create_partitions({name: partitions}, raise_errors=False).results
    error = errors.for_code(result.error_code)
    if error not in (errors.NoError, errors.InvalidPartitionsError):  # another replica was quicker
        task = f"give the topic {name} {partitions} partitions"
        raise refusal(task, "Alter", error(result.error_message))


def _listed(configs: dict[str, str]) -> str:
    return ", ".join(f"{key}={value}" for key, value in configs.items())
