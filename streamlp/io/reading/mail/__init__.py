"""Mail as messages: one for each recipient, or in a list archive one for each reply."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from streamlp.io.reading.json_lines import message_rows
from streamlp.io.reading.mail.headers import Headers, addresses, decoded, mail_date, message_ids
from streamlp.io.reading.mail.mailboxes import DRAFT, Found, in_part
from streamlp.io.reading.mail.scrambling import is_scrambled, unscrambled
from streamlp.io.reading.parts import Part
from streamlp.io.reading.workspace import RawRows, Workspace
from streamlp.utils.formatting import counted

# An archive puts the address first, and the name in brackets after it.
_VIA = re.compile(r"(?:\S+(?:@| \w+ )\S+\.\S+ \()?(?P<name>.+) via (?P<list>[^<]+)")


@dataclass(slots=True)
class _Mail:
    place: str
    sender: str | None
    recipients: list[str]
    list_address: list[str]
    date: str
    parents: list[str]  # the Message-IDs that it may answer
    was_delivered: bool


def mail_rows(work: Workspace, parts: Sequence[Part]) -> RawRows:
    mails, counts, total = _distinct_mails(chain.from_iterable(map(in_part, parts)))
    kind = "a folder" if parts[0].name else "an mbox"
    senders = {mail.sender for mail in mails.values() if mail.sender}
    if any(map(is_scrambled, senders)):
        people = unscrambled(senders)
        for mail in mails.values():
            mail.sender = people.get(mail.sender or "")

    archived = _archived_list(mails)
    places, messages = list[tuple[int, str]](), []
    for mail in mails.values():
        nobody = (archived, mail.sender) if archived else ()
        recipients = [one for one in dict.fromkeys(mail.recipients) if one not in nobody]
        if (answered := _answered(mail, mails)) and recipients in ([], mail.list_address):
            recipients = [answered]
            counts["linked by In-Reply-To"] += 1
        if recipients:
            places.append((len(places) + 1, mail.place))
            messages.append((mail.sender, recipients, mail.date))
        else:
            counts["with no recipient left out"] += 1
    notes = "".join(f", {count:,} {what}" for what, count in counts.items())
    notes += f"; the list {archived!r} is no node" if archived else ""
    description = f"{kind} of {counted(total, 'mail')}{notes}"
    rows = message_rows(work, messages, places, description, "To, Cc and Bcc address")
    query = f"""
        select * replace (if(starts_with(time, 'Date:'),
            shown(time) || ' is no date, or its zone is unknown', fault) as fault)
        from ({rows.query})"""
    return replace(rows, query=query)


def _distinct_mails(found: Iterable[Found]) -> tuple[dict[str, _Mail], Counter[str], int]:
    """The mails by Message-ID, how many were left out for each reason, and how many were found."""
    # One mail may be filed in several folders, but some programs also use a Message-ID twice.
    copies: dict[tuple[str, str | None, str], _Mail] = {}
    total, counts, drafts = 0, Counter[str](), set()
    for one in found:
        mail, ids, why = _mail(one), message_ids(one.headers["message-id"]), one.why_left_out
        key, total = (ids[0] if ids else one.place, mail.sender, mail.date), total + 1
        if why:
            counts[f"{why} left out"] += 1
            drafts |= {key} if why == DRAFT else set()
        elif copies.setdefault(key, mail) is not mail:
            copies[key].recipients += mail.recipients  # only the sender's copy has the Bcc
            counts["copies left out"] += 1
    mails: dict[str, _Mail] = {}
    for key, mail in copies.items():
        if key in drafts:  # as in Gmail's All Mail
            counts[f"{DRAFT} left out"] += 1
        else:
            mails[mail.place if key[0] in mails else key[0]] = mail
    return mails, counts, total


def _mail(found: Found) -> _Mail:
    headers, date = found.headers, mail_date(found.headers["date"])
    return _Mail(
        found.place,
        _sender(headers),
        [address for name in ("to", "cc", "bcc") for address in addresses(headers[name])],
        re.findall(r"mailto:([^>?]+)", headers["list-post"].lower()),
        date.isoformat() if date else f"Date: {headers['date']}",
        message_ids(headers["in-reply-to"]) + message_ids(headers["references"])[-1:],
        bool(headers["received"] or headers["delivered-to"]),
    )


def _sender(headers: Headers) -> str | None:
    """An address, or the whole header if that is scrambled."""
    text = headers["from"]
    if is_scrambled(text):
        return text
    stated = next(iter(addresses(text)), None)
    # A list may send its members' mail as "Ana via Dev <dev@example.org>", all from one address.
    via = _VIA.match(decoded(text))
    lists = re.findall(r"[\w.-]+", via["list"].lower()) if via else []
    if not (via and stated and (headers["list-id"] or stated.partition("@")[0] in lists)):
        return stated
    name = via["name"].strip("\"' ")
    in_cc = re.findall(rf'{re.escape(name)}"? (<.*?>)', decoded(headers["cc"]))
    others = map(addresses, [headers["x-original-from"], *in_cc, headers["reply-to"]])
    return next((one for one in chain(*others) if one != stated), name)


def _answered(mail: _Mail, mails: dict[str, _Mail]) -> str | None:
    return next((mails[parent].sender for parent in mail.parents if parent in mails), None)


def _archived_list(mails: dict[str, _Mail]) -> str | None:
    """The address of the list whose archive this is. As a node, it would be everyone's contact."""
    every = mails.values()
    for address, count in Counter(a for mail in every for a in mail.list_address).most_common(1):
        if count >= 0.9 * len(every):
            return address
    # HyperKitty names its list only in To. An inbox has one recipient too, but was delivered.
    recipients = {address for mail in every for address in mail.recipients}
    if len(recipients) != 1 or any(m.was_delivered or m.sender in recipients for m in every):
        return None
    is_discussion = any(_answered(mail, mails) not in (None, mail.sender) for mail in every)
    return recipients.pop() if is_discussion else None
