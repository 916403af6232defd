"""A Slack export: lists of users and conversations, and for each of those a file a day."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple, TypeVar

import msgspec

from streamlp.io.reading.json_lines import message_rows
from streamlp.io.reading.parts import Part
from streamlp.io.reading.workspace import RawRows, Workspace
from streamlp.utils.formatting import counted

_USERS = ("users.json", "org_users.json")
_DIRECT = ("dms.json", "mpims.json")
_DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")
_MENTION = re.compile(r"<@(\w+)[|>]")
# Any other subtype is a notice, such as channel_join, or an edit.
_WRITTEN = (None, "thread_broadcast", "reply_broadcast", "file_share", "me_message")

Record = TypeVar("Record")


class _Listed(msgspec.Struct):
    """A user or a conversation."""

    id: str = ""
    name: str | None = None
    is_bot: bool | None = None
    members: list[str] | None = None


class _Entry(msgspec.Struct):
    ts: str | float | None = None
    user: str | None = None
    subtype: str | None = None
    text: str | None = None
    thread_ts: str | float | None = None
    parent_user_id: str | None = None


class _Post(NamedTuple):
    day: Part
    number: int
    entry: _Entry


def slack_parts(parts: Sequence[Part]) -> list[Part]:
    """Those that belong to an export, which is known by its lists beside folders of days."""
    roots = {p.path.parent for p in parts if p.path.name in (*_USERS, *_DIRECT, "channels.json")}
    if not any(_DAY.fullmatch(p.path.name) and p.path.parent.parent in roots for p in parts):
        return []
    return [part for part in parts if part.path.suffix == ".json"]


def slack_rows(work: Workspace, parts: Sequence[Part]) -> RawRows:
    users = {user.id: user for user in _listed(parts, _USERS)}
    bots = {"USLACKBOT", *(user.id for user in users.values() if user.is_bot)}
    # A direct message's folder is named by its id, and a group's by its name.
    members = {key: c.members or [] for c in _listed(parts, _DIRECT) for key in (c.id, c.name)}
    bearers = Counter(user.name for user in users.values())
    names = {id: user.name for id, user in users.items() if user.name and bearers[user.name] == 1}

    posts, counts, total = _distinct_posts(parts)
    places, messages, people = [], [], set[str]()
    for (conversation, _), (day, number, entry) in posts.items():
        if not entry.user or entry.user in bots or entry.subtype not in _WRITTEN:
            counts["notices and bots' posts"] += 1
            continue
        first = posts.get((conversation, entry.thread_ts))
        answered = entry.parent_user_id or (first and first.entry.user)
        addressed = [*members.get(conversation, ()), answered, *_MENTION.findall(entry.text or "")]
        ids = [id for id in dict.fromkeys(addressed) if id and id != entry.user and id not in bots]
        if not ids:
            counts["to nobody in particular"] += 1
            continue
        people.update(ids, [entry.user])
        src, *dst = (names.get(id, id) for id in (entry.user, *ids))
        messages.append((src, dst, entry.ts))
        places.append((number, day.place(f"entry {number}")))

    description = f"a Slack export of {counted(total, 'post')}"
    description += "".join(f", {count:,} {what} left out" for what, count in counts.items())
    if unknown := people - users.keys():
        description += f"; {counted(len(unknown), 'id')} not in the list of users"
    return message_rows(work, messages, places, description, "direct recipient, reply and mention")


def _distinct_posts(
    parts: Sequence[Part],
) -> tuple[dict[tuple[str, object], _Post], Counter[str], int]:
    """Posts by conversation and time, how many were left out and why, and how many were found."""
    posts, counts = dict[tuple[str, object], _Post](), Counter[str]()
    for day in (part for part in parts if _DAY.fullmatch(part.path.name)):
        conversation = day.path.parent.name
        for number, entry in enumerate(_decoded(day, list[_Entry]), 1):
            if not entry.ts:
                counts["without a time"] += 1
            elif (conversation, entry.ts) in posts:  # as where two exports overlap
                counts["copies"] += 1
            else:
                posts[conversation, entry.ts] = _Post(day, number, entry)
    return posts, counts, len(posts) + counts.total()


def _listed(parts: Sequence[Part], names: Sequence[str]) -> Iterator[_Listed]:
    return chain(*(_decoded(part, list[_Listed]) for part in parts if part.path.name in names))


def _decoded(part: Part, kind: type[list[Record]]) -> list[Record]:
    # The json module, unlike msgspec's, takes an emoji that was cut in half.
    with part.named_in_errors(), part.text() as text:
        try:
            return msgspec.convert(json.loads(text.read().strip() or "[]"), kind)
        except (ValueError, RecursionError, msgspec.ValidationError) as error:
            raise ValueError(f"this is not as Slack writes it ({error})") from None
