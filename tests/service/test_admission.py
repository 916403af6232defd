import json
from types import SimpleNamespace

from streamlp.service.admission import Admission
from streamlp.service.kafka.parsing import MOST_RECIPIENTS, RecordFormat
from tests.service.expected import message


def test_an_entry_is_filled_by_messages_and_not_by_records():
    value = json.dumps(message("a", list(range(MOST_RECIPIENTS)), 1)).encode()
    records = (SimpleNamespace(value=value, partition=0, offset=offset) for offset in range(600))
    context = SimpleNamespace(settings=SimpleNamespace(format=RecordFormat()))
    arrived, _ = Admission(context, 0, graphs=[""]).take(records)
    assert len(arrived[""]) == MOST_RECIPIENTS
    assert next(records).offset == 1
