"""A mail's addresses and date, as mail programs really write them."""

import email.utils
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from email.errors import MessageError
from email.header import decode_header, make_header

from streamlp.io.reading.ids import PLACEHOLDER
from streamlp.stream.spelling import canonical
from streamlp.stream.times import iso_date

Headers = defaultdict[str, str]  # by name in lower case; "" for one that is missing

# Newer Pythons drop a whole header for one malformed address, unless told otherwise.
_LENIENT = {"strict": False} if hasattr(email.utils, "supports_strict_parsing") else {}
_CLOCK = re.compile(r"(.*?)(\d\d?)[:.](\d\d(?:[:.]\d\d)?)(?:\.\d+)? *(?:([AP])\.? ?M\b\.?)?(.*)")
_HOURS_AHEAD = {  # the mail standard's zones, and others with one meaning: BST and IST have several
    **dict.fromkeys(["UT", "UTC", "GMT", "Z", "WET"], 0),
    **dict.fromkeys(["CET", "MET", "MEZ", "WEST"], 1),
    **dict.fromkeys(["CEST", "MEST", "MESZ", "MET DST", "EET"], 2),
    **{"EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8},
    **{"EEST": 3, "HKT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}


def parse_headers(lines: Iterable[bytes]) -> Headers:
    # The email package's parser would stop at the first line that is no header.
    text = b"".join(lines).decode("utf-8-sig", "replace")
    headers = Headers(str)
    for name, value in re.findall(r"(?m)^([\w-]+) *:(.*(?:\n[ \t].*)*)", text):
        earlier = headers[name.lower()]
        headers[name.lower()] = f"{earlier}{', ' * bool(earlier)}{' '.join(value.split())}"
    return headers


def decoded(text: str) -> str:
    """With MIME's encoded words, such as =?utf-8?q?Zo=C3=AB?=, spelled out."""
    with suppress(MessageError, LookupError, ValueError):
        return str(make_header(decode_header(text))) if "=?" in text else text
    return text


def addresses(text: str) -> list[str]:
    # List archives write "ana at example.org (Ana)", with "at" in the list's language.
    text = re.sub(r"^([^\s@]+) [^\s@]+ (?=[\w-]+\.[\w.-]+ \(.*\)$)", r"\1@", text)
    text = re.sub(r"(?<=\S) at (?=[\w-]+\.[\w.-]+( \(|[>,]|$))", "@", text)
    text = re.sub(r"@[\w.'-]+ *<", " <", text)  # a name that is an address too
    # Outlook parts addresses by semicolons.
    pairs = email.utils.getaddresses([text.replace(";", ",")], **_LENIENT)
    found = (canonical(address.strip("'")).lower() for _, address in pairs)
    # Local mail goes to "root", but the "Doe" of "Doe, Jo <jo@example.org>" is no address.
    alone = re.sub(r"\(.*\)|[<>@]", "", text).strip().lower()
    whole = (one for one in found if re.fullmatch("[^@]+@[^@]+", one) or one == alone != "")
    return [one for one in whole if not re.match(PLACEHOLDER, one)]


def message_ids(text: str) -> list[str]:
    return re.findall(r"<([^<>]+)>", text) or text.split()


def mail_date(text: str) -> datetime | None:
    """None unless both the date and its zone are understood. With no zone, the result has none."""
    if moment := iso_date(text):
        return moment
    if not (parts := _CLOCK.fullmatch(text.upper())):
        return None
    day, hour, minutes, half, rest = parts.groups()
    year = "".join(re.findall(r"(?<![-+\d])(?:19|20)\d\d\b", rest)[:1])  # it may follow the clock
    if half:
        hour = int(hour) % 12 + 12 * (half == "P")
    # The email package drops a zone that it does not know, so it is given none.
    # dateutil is no better: it takes GMT+1 for an hour behind.
    try:
        moment = email.utils.parsedate_to_datetime(f"{day} {year} {hour}:{minutes}")
        return moment.replace(tzinfo=_zone(rest.replace(year, "", 1)))
    except (ValueError, OverflowError, KeyError):
        return None


def _zone(text: str) -> timezone | None:
    if offset := re.search(r"([-+])(\d\d?):?(\d\d)?(?!\d)", text):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-ahead if offset[1] == "-" else ahead)
    name = re.sub(r"\(.*\)", "", text).strip(' "') or text.strip(" ()")
    return timezone(timedelta(hours=_HOURS_AHEAD[name])) if name else None
