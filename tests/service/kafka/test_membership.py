from unittest.mock import Mock

from kafka import TopicPartition
from kafka.structs import MemberState

from streamlp.service.kafka import membership


def member_in(state):
    member = Mock()
    member.assignment.return_value = {TopicPartition("t", 2)}
    member.group_metadata().state = state
    return member


def test_a_member_that_is_stuck_in_a_rebalance_joins_anew(monkeypatch):
    clock, settings, stuck = Mock(), Mock(), member_in(MemberState.REBALANCING)
    settings.cluster.consumer.side_effect = [stuck, member_in(MemberState.STABLE)]
    monkeypatch.setattr(membership, "time", clock)
    clock.monotonic.return_value = 0
    group, answers = membership.Membership(settings.cluster, settings.topics), []
    for clock.monotonic.return_value in (1, 7, 10, 11):
        answers.append(group.shards())
    assert answers == [None, None, None, {(2,)}]
    stuck.close.assert_called_once()
