"""Senders in list archives that hide some letters of each address, as those of R's lists do.

`jane.doe@uni.edu` may stand as `j@ne@doe @end|ng |rom un|@edu`. The letters cannot be had back
from that alone, but the sender's name and other spellings of the address give many away.
"""

import re
from collections import defaultdict
from collections.abc import Iterable

from streamlp.io.reading.mail.headers import decoded

Letters = tuple[frozenset[str], ...]  # what each character of an address may be

# What stands for the @ tells which letters each sign may hide.
_SCHEMES = {
    "@ending from": {"@": "as."},
    "@end|ng |rom": {"@": "as.", "|": "fil"},
    "m@ili@g off": {"@": "an."},
    "m@iii@g oii": {"@": "an.", "i": "fil"},
}
_SCRAMBLED = re.compile(rf"([^\s<(]+) ({'|'.join(map(re.escape, _SCHEMES))}) ([^\s>)]+)(.*)")
_ALIKE = str.maketrans("sn.fl", "aaaii")


def is_scrambled(sender: str) -> bool:
    return bool(_SCRAMBLED.search(sender))


def unscrambled(senders: Iterable[str]) -> dict[str, str]:
    """An id for each of a mailbox's senders, with ? for each letter that stays unknown.

    >>> unscrambled(["j@ne @end|ng |rom un|@edu (Jane Doe)"])
    {'j@ne @end|ng |rom un|@edu (Jane Doe)': 'jane@un??edu'}
    """
    spellings: dict[Letters, list[str]] = defaultdict(list)
    for sender in sorted(senders):
        spellings[_letters(sender)].append(sender)
    lookalikes: dict[str, list[tuple[list[frozenset[str]], list[str]]]] = defaultdict(list)
    for letters in sorted(spellings, key=lambda letters: sum(map(len, letters))):  # clearest first
        people = lookalikes["".join(map(min, letters)).translate(_ALIKE)]
        fitting = [one for one in people if all(map(frozenset.intersection, one[0], letters))]
        if len(fitting) == 1:
            known, own = fitting[0]
            known[:] = map(frozenset.intersection, known, letters)
            own += spellings[letters]
        else:  # somebody new, or nobody can tell which of several
            people.append((list(letters), spellings[letters]))
    return {
        sender: "".join(min(choice) if len(choice) == 1 else "?" for choice in known)
        for people in lookalikes.values()
        for known, own in people
        for sender in own
    }


def _letters(sender: str) -> Letters:
    if not (found := _SCRAMBLED.search(sender.lower())):
        return tuple(map(frozenset, sender))
    hidden = _SCHEMES[found[2]]
    user, domain = ([frozenset(hidden.get(c, c)) for c in found[part]] for part in (1, 3))
    name = "" if is_scrambled(found[4]) else decoded(found[4].strip(" ()")).lower()
    for word in sorted(re.findall("[a-z]{2,}", name), key=len, reverse=True):
        places = [slice(at, at + len(word)) for at in range(len(user) - len(word) + 1)]
        fits = [at for at in places if all(map(frozenset.__contains__, user[at], word))]
        if len(fits) == 1 and len(word) >= min(3, len(user)):
            user[fits[0]] = map(frozenset, word)
    return (*user, frozenset("@"), *domain)
