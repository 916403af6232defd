"""Kafka's failures: which are worth another try, and the others in plain words."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from kafka import errors

log = logging.getLogger(__name__)

_COMPACTED = "a topic refuses this service's records: its cleanup.policy must be delete"
_TOO_LARGE = "a topic refuses a batch of records: raise its max.message.bytes to 1 MB"
_OTHER_GROUP = "another kind of consumer is in this service's group: give it a group.id of its own"
# Trying again cannot mend these.
_LASTING: dict[type[Exception], str] = {
    errors.AuthorizationError: "this user lacks a right that docs/service.md lists under Topics",
    errors.CorruptRecordError: f"a record is damaged, or {_COMPACTED}",
    errors.GroupMaxSizeReachedError: "there are more replicas than the brokers' group.max.size",
    errors.InconsistentGroupProtocolError: _OTHER_GROUP,
    errors.InvalidRecordError: _COMPACTED,
    errors.InvalidSessionTimeoutError: "the brokers' group.min.session.timeout.ms and"
    " group.max.session.timeout.ms allow none of the session timeouts that were tried",
    errors.InvalidTimestampError: "a topic refuses this machine's time: check its clock",
    errors.InvalidTransactionTimeoutError: "the brokers' transaction.max.timeout.ms is too short",
    errors.MessageSizeTooLargeError: _TOO_LARGE,
    errors.PolicyViolationError: "a policy of the brokers forbids the request",
    errors.RecordListTooLargeError: _TOO_LARGE,
    errors.UnsupportedCodecError: "the library for a topic's compression is not installed",
    errors.UnsupportedForMessageFormatError: "a topic's message format has no transactions",
    errors.UnsupportedVersionError: "the brokers are too old",
}


def _lasting_cause(error: Exception) -> str | None:
    for cause in (error, *error.args):  # a producer wraps the error that ended its transaction
        for kind, words in _LASTING.items():
            if isinstance(cause, kind):
                return f"{words} ({cause})"
    return None


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turns the client's errors into those that the command line prints as one line."""
    try:
        yield
    except errors.KafkaError as error:
        raise ConnectionError(f"Kafka: {_lasting_cause(error) or error}") from error


@contextmanager
def riding_out_trouble() -> Iterator[None]:
    """Only logs a failure that may be over when the caller tries again."""
    try:
        yield
    except (errors.KafkaError, TimeoutError) as error:
        if _lasting_cause(error):
            raise
        log.warning("Trying again after trouble with Kafka: %r", error)
