"""One score from a message's reading and its surprise; the alert budget; and alerts' incidents."""

import math

import numpy as np

from streamlp.alerts.budget import FIRST_STEP, SETTLED_STEP
from streamlp.alerts.signs import EVIDENCE, is_of_destination, is_of_one_message
from streamlp.compiled import Array, Record, exact_kernel, inline, record
from streamlp.graph.schema import NONE
from streamlp.graph.volumes.schema import FAST

QUIET = 6 * 3600.0  # seconds with no alert, which end an incident
# How far an alert lifts the threshold: far at first, to find its level, then little.
_FIRST_LIFT, _FIRST_ALERTS, _SETTLED_LIFT = 0.03, 10, 0.003
# An incident's first alerts count against the budget, unless it goes far past the threshold.
MOST_CHARGED, FAR = 25, 1.0
_REFUNDED = -1
# The limit of surprise is the level that this share of the stream's messages pass.
_SURPRISING_SHARE, FIRST_SURPRISE_LIMIT = 0.01, 14.5
_BITS_PER_DOUBLING, _FAN_OUT_BITS_PER_DOUBLING = 3.0, 4.0
# One message alone is never as grave as a long attack: past a point, its bits count little.
_FULL_DOUBLINGS, _LATER_WEIGHT = 0.8, 0.15
_NEW_CONTACT_MEMORY = 500
_LEAST_PACE = 0.1  # at which an attack goes on, as a share of its pace so far

STATE = record(
    threshold="f8",  # of the anomaly
    surprise_limit="f8",  # in bits
    judged="i8",
    new_contacts="i8",
    new_contact_bits="f8",  # their recent mean surprise
    opened="i8",  # incidents ever
    held="i8",
)
INCIDENT = record(
    number="i8",
    start="f8",
    end="f8",
    alerts="i8",
    lifted="f8",  # the threshold
    anomaly="f8",  # its highest
    account="i4",
    partner="i4",  # in the message that the evidence is of
    evidence=EVIDENCE,
)
VERDICT = record(score="f8", anomaly="f8", incident="i8", evidence=EVIDENCE)


@exact_kernel
def judge(
    state: Array,
    accounts: Array,
    messages: Array,
    readings: Array,
    verdicts: Array,
    incidents: Array,
    latest: Array,
    budget: float,
    first: int,
    first_flagged: int,
) -> int:
    """Complete verdicts that have their scores, until `incidents` is full. The next position.

    `latest` is the place of each node's latest incident as a sender, and as a destination.
    """
    now = state[0]
    for position in range(first, len(messages)):
        if now.held == len(incidents):
            return position
        message, verdict = messages[position], verdicts[position]
        if verdict.score == 0:
            continue
        ratio = _oddness(now, accounts[message.src], readings[position], verdict)
        verdict.anomaly = math.log2(1 + 3 * ratio)
        step = max(_FIRST_LIFT / (1 + budget * now.judged / _FIRST_ALERTS), _SETTLED_LIFT)
        if verdict.anomaly <= now.threshold:
            now.threshold = max(now.threshold - step * budget, 0.0)
        elif position >= first_flagged:
            incident = incidents[_place(now, incidents, latest, message, verdict.evidence.sign)]
            _file(incident, message, verdict)
            _charge(now, incident, step * (1 - budget))
    return len(messages)


@inline
def _oddness(now: Record, sender: Record, reading: Record, verdict: Record) -> float:
    """How many times its limit the oddest sign is. That one's facts go into the verdict."""
    bits, fan_out = -math.log2(verdict.score), 0.0
    if reading.newest_share:
        now.new_contacts += 1
        memory = min(now.new_contacts, _NEW_CONTACT_MEMORY)
        now.new_contact_bits += (bits - now.new_contact_bits) / memory
        excess = bits - now.new_contact_bits
        sender.strangeness += (excess - sender.strangeness) * reading.newest_share
        doublings = min(sender.strangeness / _FAN_OUT_BITS_PER_DOUBLING, 1.0)
        fan_out = reading.fan_out_ratio * 2**doublings
    volume = max(reading.ratio, fan_out)

    over = (bits + reading.extra_bits - now.surprise_limit) / _BITS_PER_DOUBLING
    if volume <= 1:  # an attack must not raise the limit
        step = max(FIRST_STEP / (1 + _SURPRISING_SHARE * (now.judged + 500)), SETTLED_STEP)
        now.surprise_limit += step * ((over > 0) - _SURPRISING_SHARE)
        now.judged += 1
    unlikely = 2 ** min(over, _FULL_DOUBLINGS + _LATER_WEIGHT * (over - _FULL_DOUBLINGS))
    if reading.is_repeat:  # its score is that of the first, which has had its alert
        unlikely = min(unlikely, volume)

    # A flood's senders are often unlikely ones, but it is one incident.
    is_flood = reading.ratio > 1 and is_of_destination(reading.evidence.sign)
    if reading.ratio >= fan_out and (reading.ratio >= unlikely or is_flood):
        verdict.evidence = reading.evidence
    else:
        verdict.evidence = reading.fan_out
        if unlikely > volume:
            verdict.evidence.sign, verdict.evidence.bits = reading.destination, bits
    return max(volume, unlikely)


@inline
def _place(now: Record, incidents: Array, latest: Array, message: Record, sign: int) -> int:
    """Of the incident that an alert belongs to, which may be a new one."""
    side = int(is_of_destination(sign))
    account = message.dst if side else message.src
    if latest[account, side] == NONE or message.time - incidents[latest[account, side]].end > QUIET:
        latest[account, side] = now.held
        now.held += 1
        now.opened += 1
        opened = incidents[latest[account, side]]
        opened.number, opened.account = now.opened, account
        opened.start, opened.anomaly = message.time, -np.inf
        opened.alerts = opened.lifted = 0
    return latest[account, side]


@inline
def _file(incident: Record, message: Record, verdict: Record) -> None:
    incident.end = message.time
    incident.alerts += 1
    if verdict.anomaly > incident.anomaly or _goes_on(incident.evidence, verdict.evidence):
        incident.anomaly = max(incident.anomaly, verdict.anomaly)
        incident.partner = message.src + message.dst - incident.account
        incident.evidence = verdict.evidence
    verdict.incident = incident.number


@inline
def _goes_on(told: Record, evidence: Record) -> bool:
    """A steady attack is oddest early on, but its reason should count all of it."""
    if evidence.sign != told.sign or is_of_one_message(told.sign) or evidence.count <= told.count:
        return False
    pace = told.count / max(told.seconds, FAST)
    return evidence.count - told.count >= _LEAST_PACE * pace * (evidence.seconds - told.seconds)


@inline
def _charge(now: Record, incident: Record, lift: float) -> None:
    """Each alert lifts the threshold and each quiet message lowers it, to balance at the budget."""
    if incident.lifted == _REFUNDED:
        return
    if incident.alerts <= MOST_CHARGED:
        incident.lifted += lift
        now.threshold += lift
    if incident.anomaly > now.threshold + FAR:  # then it costs as much as one alert
        now.threshold = max(now.threshold - incident.lifted + lift, 0.0)
        incident.lifted = _REFUNDED
