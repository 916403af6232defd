"""The one rule for when two spellings are the same id, whichever way they came in."""

import re
import unicodedata

# Every Unicode blank lies below U+3001. The other two are invisible, and come with pasted text.
BLANKS = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\u200b\ufeff"

_USER = r"""[^\s<>()@,;:/"]+"""
_NAME = rf"""(?:"[^"]*"\s*|{_USER}@[\w.'-]+\s*|[^<>@()]*\([^()]*\)\s*|[^<>@]*)"""
_MAIL_ADDRESS = re.compile(
    rf"{_NAME}<\s*(?:mailto:)?(?P<named>{_USER}@[\w.-]+)\s*>"
    rf"|(?:mailto:)?(?P<quote>'?)(?P<bare>{_USER}@[\w-]+(?:\.[\w-]+)+)(?P=quote)(?:\s+\([^()@]*\))?"
)


def canonical(text: str) -> str:
    """Without blanks around it, with accents composed, and a mail address bare, in lower case.

    >>> canonical(" 323 "), canonical("Ann <ANN@x.org>"), canonical("Ann")
    ('323', 'ann@x.org', 'Ann')
    """
    text = unicodedata.normalize("NFC", text.strip(BLANKS))
    if "@" in text and (address := _MAIL_ADDRESS.fullmatch(text)):
        return unicodedata.normalize("NFC", (address["named"] or address["bare"]).lower())
    return text
