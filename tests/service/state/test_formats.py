import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamlp.service.state.folder import StateFolder
from streamlp.service.state.formats import FORMAT, decode, pack, unpack
from streamlp.service.state.messages import Message
from streamlp.service.state.shard import Forget, JournalEntry
from tests.service.state.test_folder import shard_with


def group_message(offset, recipients, src="a"):
    return [Message(1.0, 0, offset, i, src, f"to-{i}", 2.0) for i in range(recipients)]


def read(entry):
    return unpack(decode(entry, JournalEntry, "the journal"))


@given(st.lists(st.booleans(), min_size=9, max_size=9))
def test_an_entry_comes_back_whatever_is_left_of_its_records(kept):
    single = Message(1.0, 0, 1, None, 1, "01", 1.0)
    messages = [*group_message(0, 4), single, *group_message(2, 1), *group_message(3, 3)]
    arrived = {"g": [message for message, keep in zip(messages, kept, strict=True) if keep]}
    entry = JournalEntry({0: 4}, 1, arrived, {}, [Forget("g", "x")], ["h"], "9d", {"g": 1})
    entry.epochs = {0: (4, 2)}
    assert read(msgspec.json.encode(pack(entry))) == msgspec.structs.replace(entry, format=FORMAT)


def test_an_entry_is_about_as_large_as_its_record():
    messages = group_message(0, 10_000, src="a" * 1000)
    record = json.dumps({"src": messages[0].src, "dst": [message.dst for message in messages]})
    assert len(msgspec.json.encode(pack(JournalEntry(arrived={"": messages})))) < len(record)


def test_an_invisible_id_of_format_1_can_be_learned():
    shard = shard_with()
    shard.repeat(read(b'{"arrived":{"":[[1.0,0,0,null,"a","\\u200b",1.0]]},"released":{"":1}}'))
    assert shard.graphs[""].model.knows(r"\u200b")


def test_a_newer_journal_folder_or_checkpoint_is_refused(tmp_path):
    newer = json.dumps({"format": FORMAT + 1, "positions": "of another shape"})
    refusal = f"is from a newer streamlp: its format is {FORMAT + 1}"
    with pytest.raises(ValueError, match=f"the journal {refusal}"):
        read(newer.encode())

    state = StateFolder(tmp_path)
    for file in (tmp_path / "service.json", state.take(0, None).path / "checkpoint.json"):
        file.write_text(newer)
    with pytest.raises(ValueError, match=f"service.json {refusal}"):
        state.check_purpose({})
    with pytest.raises(ValueError, match=f"checkpoint.json {refusal}"):
        state.take(0, None)
