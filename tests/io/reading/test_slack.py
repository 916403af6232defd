import json

import pytest

from streamlp import read_log


def post(user, ts, text="", **more):
    return {"type": "message", "user": user, "ts": f"{ts}.000000", "text": text, **more}


EXPORT = {
    "users.json": [
        *({"id": f"U{n}", "name": name} for n, name in enumerate(["ana", "bo", "cy", "jo", "jo"])),
        {"id": "UBOT", "name": "deploy", "is_bot": True},
    ],
    "channels.json": [{"id": "C1", "name": "_general", "members": ["U0", "U1", "U2"]}],
    "dms.json": [{"id": "D1", "members": ["U0", "U1"]}],
    "mpims.json": [{"id": "G1", "name": "mpdm-ana--bo--cy-1", "members": ["U0", "U1", "U2"]}],
    "integration_logs.json": [{"user_id": "U0", "date": "1"}],
    "_general/2024-01-01.json": [
        post("U1", 1, "<@U1> was added by <@U0>", subtype="channel_join"),
        post("U0", 2, "<!here> half an emoji \ud83d", thread_ts="2.000000"),
        post("U0", 3, "<@U1|bo> <@W9> <@U1> <@U0> <@UBOT> <@U3>"),
        post("UBOT", 4, "<@U0>"),
        {"user": "U0", "text": "<@U1>"},
    ],
    "_general/2024-01-02.json": [
        post("U1", 5, "<@U0>", thread_ts="2.000000", parent_user_id="U0"),
        post("U2", 6, thread_ts="2.000000", subtype="thread_broadcast"),
        post("U2", 7, thread_ts="0.000000", parent_user_id="U1"),
    ],
    "D1/2024-01-02.json": [post("U1", 8, subtype="file_share")],
    "mpdm-ana--bo--cy-1/2024-01-02.json": [post("U2", 9)],
}
FILES = {name: json.dumps(content) for name, content in EXPORT.items()}
EXPECTED = [
    *[("ana", "bo", 3), ("ana", "W9", 3), ("ana", "U3", 3)],
    *[("bo", "ana", 5), ("cy", "ana", 6), ("cy", "bo", 7)],
    *[("bo", "ana", 8), ("cy", "ana", 9), ("cy", "bo", 9)],
]


def test_direct_messages_replies_and_mentions(saved, rows):
    log = read_log(saved(FILES))
    assert rows(log) == EXPECTED
    assert (
        "10 posts, 1 without a time left out, 2 notices and bots' posts left out, 1 to nobody in "
        "particular left out; 1 id not in the list of users"
    ) in log.description


def test_exports_that_overlap_count_each_post_once(saved, rows):
    zipped = saved({f"Acme/{name}": text for name, text in FILES.items()}, "export.zip")
    assert rows(read_log(zipped)) == rows(read_log([zipped, saved(FILES)])) == EXPECTED


def test_faults_name_the_day(saved):
    with pytest.raises(ValueError, match="a Slack export has no columns"):
        read_log(saved(FILES), src_column="user")
    day = "D1/2024-01-03.json"
    with pytest.raises(ValueError, match=f"{day}, entry 2: time"):
        read_log(saved(FILES | {day: json.dumps([post("U0", 10), post("U0", "soon")])}))
    with pytest.raises(ValueError, match=f"{day}: this is not as Slack writes it"):
        read_log(saved({day: '[{"user": '}))
