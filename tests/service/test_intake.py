from types import SimpleNamespace
from unittest.mock import Mock

from kafka import TopicPartition

from streamlp.service.intake import Intake


def test_offsets_that_a_client_delivers_again_are_dropped():
    consumer = Mock()
    consumer.poll.side_effect = [
        {TopicPartition("t", 0): [SimpleNamespace(offset=offset) for offset in offsets]}
        for offsets in ([0, 1, 2], [1, 2, 3])
    ]
    consumer.position.side_effect = [3, 4]
    intake = Intake(consumer, "t", {0: 0}, skip_lost=False)
    records = intake.poll(0, paused=set()) + intake.poll(0, paused=set())
    assert [record.offset for record in records] == [0, 1, 2, 3]
