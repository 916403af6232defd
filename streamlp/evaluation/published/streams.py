"""Recognising a benchmark's stream by its content."""

import hashlib

import numpy as np

from streamlp.io.reading import MessageLog

# Each stream's number of messages, and its fingerprint.
KNOWN = {
    "CollegeMsg": (59_835, "6a02253de4ad5810"),
    "Enron": (125_235, "c95e3e313ffc5c85"),
    "Wikipedia": (157_474, "b8e079ed1e99e144"),
    "CanParl": (74_478, "3d3361e1b5f1b924"),
    "USLegis": (60_396, "4c0b704016c128f5"),
}


def known_stream(log: MessageLog) -> str | None:
    sized = [(name, digest) for name, (size, digest) in KNOWN.items() if size == log.size]
    return next((name for name, digest in sized if digest == fingerprint(log)), None)


def fingerprint(log: MessageLog) -> str:
    """The same for copies that differ in their ids, their origin of time or their order of ties.

    A message is described by its time, and by how often its sender, destination and pair occur.
    """
    src, dst, time = log.numbered()
    rows = [np.round(time - time[0])]
    for codes in (src, dst, src.astype(np.int64) << 32 | dst):
        _, places, counts = np.unique(codes, return_inverse=True, return_counts=True)
        rows.append(counts[places])
    table = np.array(rows, "<i8")
    return hashlib.sha256(table[:, np.lexsort(table)].tobytes()).hexdigest()[:16]
