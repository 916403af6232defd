from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from kafka import OffsetAndMetadata, TopicPartition, errors

from streamlp.service.kafka.intake import Intake

PLACE = TopicPartition("t", 0)


def intake_of(*polls, skip_lost=False):
    """Each poll gives the records at some offsets, or an error."""
    consumer = Mock()
    consumer.poll.side_effect = [
        poll
        if isinstance(poll, Exception)
        else {PLACE: [SimpleNamespace(offset=offset, leader_epoch=3) for offset in poll]}
        for poll in polls
    ]
    consumer.position.return_value = 0
    consumer.beginning_offsets.return_value = {PLACE: 0}
    consumer.end_offsets.return_value = {PLACE: 9}
    return Intake(consumer, consumer, "t", {0: 0}, {}, skip_lost), consumer


def offsets(intake):
    return [record.offset for record in intake.records(0, paused=set())]


def test_offsets_that_a_client_delivers_again_are_dropped():
    intake, _ = intake_of([0, 1, 2], [1, 2, 3], [])
    assert offsets(intake) == [0, 1, 2, 3]


def test_records_that_are_not_taken_are_not_counted_as_read():
    intake, _ = intake_of([0, 1, 2], [])
    assert next(intake.records(0, paused=set())).offset == 0
    assert (intake.positions, intake.epochs) == ({0: 1}, {0: (0, 3)})
    assert offsets(intake) == [1, 2]


@pytest.mark.parametrize(("divergence", "resumed"), [(OffsetAndMetadata(1), 1), (None, 3)])
def test_a_truncated_log_counts_as_lost_records(divergence, resumed):
    polls = ([0, 1, 2], errors.LogTruncationError({PLACE: divergence}))
    with pytest.raises(ValueError, match=r"lost records of partition 0 of t .* --skip-lost"):
        offsets(intake_of(*polls)[0])

    intake, consumer = intake_of(*polls, skip_lost=True)
    offsets(intake)
    assert intake.positions == {0: resumed}
    consumer.seek.assert_called_with(PLACE, resumed)


def test_a_truncation_is_noticed_after_a_restart_too():
    _, consumer = intake_of([4, 5], [], [4, 5])
    assert offsets(Intake(consumer, consumer, "t", {0: 5}, {0: (4, 3)}, skip_lost=False)) == [5]
    consumer.seek.assert_called_with(PLACE, 4)
    with pytest.raises(ValueError, match="lost records of partition 0"):
        offsets(Intake(consumer, consumer, "t", {0: 5}, {0: (4, 2)}, skip_lost=False))
