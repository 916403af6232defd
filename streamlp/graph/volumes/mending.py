"""Mending the counts after a wrong date or a removal, and guessing them for an old snapshot."""

import numpy as np

from streamlp.compiled import Array, Record, inline
from streamlp.stream.times import DAY


@inline
def note_pause(norms: Record, accounts: Array, message: Record) -> None:
    """Or one wrongly dated message would wipe out the counts of an attack that is under way."""
    pause = norms.pause
    pause.began, pause.ended, pause.active = norms.time, message.time, norms.active
    for end, node in enumerate((message.src, message.dst)):
        pause.ends[end], pause.accounts[end] = node + 1, accounts[node]
        pause.accounts[end].strangeness = 0  # it lags behind the counts, by up to a batch


@inline
def rewind_stream(norms: Record, accounts: Array, time: float) -> None:
    pause = norms.pause
    if time >= pause.ended:
        norms.active -= max(norms.time - time, 0.0)
    else:
        norms.active = max(pause.active + min(max(time - pause.began, -DAY), DAY), 0.0)
        for end in range(2):
            if pause.ends[end]:
                node, before = pause.ends[end] - 1, pause.accounts[end]
                before.strangeness = accounts[node].strangeness
                accounts[node], pause.ends[end] = before, 0
        pause.began, pause.ended, pause.active = time, time, norms.active
    norms.time = min(norms.time, time)


@inline
def rewind_account(norms: Record, account: Record, time: float) -> None:
    """After `rewind_stream`."""
    if account.sent.day > time:  # its silence ended sooner
        account.silent_seconds = max(account.silent_seconds - (account.sent.day - time), 0.0)
        account.silence = min(account.silence, account.silent_seconds)
    if account.wrote_at > time:
        account.wrote_at, account.active_at = time, norms.active
    for side in (account.sent, account.received):
        side.last, side.day = min(side.last, time), min(side.day, time)
        side.day_before = min(side.day_before, time)
        for tally in (side.all, side.fresh):
            tally.began = min(tally.began, time)


def renumber(norms: Array, accounts: Array, new: Array) -> None:
    """`new` takes each node's old number to its new one."""
    accounts["main_sender"] = new[accounts["main_sender"]]
    for name in ("ends", "accounts"):
        norms["pause"][name] = 0


def estimate(norms: Array, accounts: Array, nodes: Array, now: float) -> None:
    """What is usual, roughly, from the totals of a graph that has no such counts."""
    born = nodes["born"][nodes["key"] != 0]
    if not len(born):
        return
    norms["time"], norms["active"] = now, now - born.min()
    days = np.maximum((now - nodes["born"]) / DAY, 1)
    for name in ("sent", "received"):
        side, count = accounts[name], nodes[name]["count"]
        side["last"] = np.where(count > 0, nodes[name]["last"], 0)
        for tally, total in (("all", count), ("fresh", np.minimum(count, nodes["degree"]))):
            side[tally]["earlier"] = total
            side[tally]["fast"]["usual"] = total / days / 2
            side[tally]["slow"]["usual"] = 3 * total / days
    accounts["wrote_at"] = accounts["sent"]["last"]
    accounts["active_at"] = accounts["wrote_at"] - born.min()
