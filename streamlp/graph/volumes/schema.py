"""The records that hold the counts."""

from streamlp.compiled import record
from streamlp.stream.times import DAY

FAST, SLOW = 600.0, DAY  # half-lives, in seconds
KINDS = SENT, NEW_CONTACTS, RECEIVED, SENDERS, AFTER_SILENCE = range(5)  # of count

WINDOW = record(count="f4", peak="f4", usual="f4")  # decayed; its highest today; and on other days
TALLY = record(
    began="f8",  # of the run: the latest messages that came with no long pause
    run="u4",
    today="u4",
    yesterday="u4",
    earlier="f4",  # before today, with a day of attack cut down to an ordinary one
    fast=WINDOW,
    slow=WINDOW,
    has_passed="?",  # its limit, today
)
# A day lasts 24 hours from its first message.
SIDE = record(
    last="f8",
    day="f8",
    day_before="f8",  # or `day`, if yesterday had no message
    all=TALLY,
    fresh=TALLY,  # of a sender: new contacts. Of a destination: senders, each once in 24 hours
)
ACCOUNT = record(
    sent=SIDE,
    received=SIDE,
    wrote_at="f8",  # in an undirected graph, either end of a message writes
    active_at="f8",  # the same moment on the clock `NORMS.active`
    silence="f4",  # before today, on that clock
    silent_seconds="f4",
    longest_silence="f4",
    effort="f4",  # messages since the silence, with those to many at once counting less
    strangeness="f4",  # how far the surprise of its latest new contacts is above the stream's
    width="i4",  # destinations at the time `sent.last`
    main_sender="i4",  # of the run that it receives, by the Boyer-Moore majority vote,
    lead="u4",  # and its votes
    is_second_day="?",  # since the silence
)
# The stream's latest pause, which may turn out to be a wrong date.
PAUSE = record(
    began="f8",
    ended="f8",
    active="f8",  # when it began
    ends=("i4", (2,)),  # 1 + those of the message that ended it, or 0
    accounts=(ACCOUNT, (2,)),  # theirs before that message
)
NORMS = record(
    time="f8",
    active="f8",  # seconds, with a pause of the whole stream counting as a day at most
    stretches=("f4", (len(KINDS),)),  # how far each slack is above its least
    days=("f4", (len(KINDS),)),  # that it has been fitted to
    pause=PAUSE,
)
