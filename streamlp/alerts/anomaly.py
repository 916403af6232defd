"""One score from a message's reading and its surprise; the alert budget; and alerts' incidents."""

import math

import numpy as np

from streamlp.alerts.budget import FIRST_STEP, SETTLED_STEP
from streamlp.alerts.readings import EVIDENCE, FLOOD, TO_CONTACT
from streamlp.compiled import Array, Record, exact_kernel, inline, record
from streamlp.graph.schema import NONE

QUIET = 6 * 3600.0  # seconds with no alert, which end an incident
_THRESHOLD_STEP = 0.01
# An incident's first alerts count against the budget, unless it goes far past the threshold.
MOST_CHARGED, FAR = 25, 1.0
_REFUNDED = -1
# The limit of surprise is the level that this share of the stream's messages pass.
_SURPRISING_SHARE, FIRST_SURPRISE_LIMIT = 0.005, 13.0
_BITS_PER_DOUBLING = 4.0
_NEW_CONTACT_MEMORY = 500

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
    charged="i8",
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

    `latest` is the place of each node's latest incident.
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
        if verdict.anomaly <= now.threshold:
            now.threshold = max(now.threshold - _THRESHOLD_STEP * budget, 0.0)
        elif position >= first_flagged:
            _file(now, incidents, latest, message, verdict)
            _charge(now, incidents[latest[_account(message, verdict)]], budget)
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
        fan_out = reading.fan_out_ratio * 2 ** min(sender.strangeness / _BITS_PER_DOUBLING, 1.0)
    volume = max(reading.ratio, fan_out)

    # A mail to many has as many chances to hold an unlikely recipient.
    over = (bits - math.log2(reading.width) - now.surprise_limit) / _BITS_PER_DOUBLING
    if volume <= 1:  # an attack must not raise the limit
        step = max(FIRST_STEP / (1 + _SURPRISING_SHARE * (now.judged + 500)), SETTLED_STEP)
        now.surprise_limit += step * ((over > 0) - _SURPRISING_SHARE)
        now.judged += 1
    # One message alone is never as grave as a long attack.
    unlikely = 2 ** min(over, 0.45 + over / 4)

    evidence = verdict.evidence
    _copy(
        reading.evidence if reading.ratio >= max(fan_out, unlikely) else reading.fan_out, evidence
    )
    if unlikely > volume:
        evidence.sign, evidence.detail = reading.destination, bits
    return max(volume, unlikely)


@inline
def _account(message: Record, verdict: Record) -> int:
    return message.dst if verdict.evidence.sign >= FLOOD else message.src


@inline
def _file(now: Record, incidents: Array, latest: Array, message: Record, verdict: Record) -> None:
    """Add an alert to its account's incident."""
    account = _account(message, verdict)
    if latest[account] == NONE or abs(message.time - incidents[latest[account]].end) > QUIET:
        latest[account] = now.held
        now.held += 1
        now.opened += 1
        opened = incidents[latest[account]]
        opened.number, opened.account = now.opened, account
        opened.start, opened.anomaly = message.time, -np.inf
        opened.alerts = opened.charged = 0
    incident = incidents[latest[account]]
    incident.start, incident.end = min(incident.start, message.time), message.time
    incident.alerts += 1
    told, evidence = incident.evidence, verdict.evidence
    # A steady attack is oddest early on, but its reason should count all of it.
    goes_on = evidence.sign == told.sign > TO_CONTACT and evidence.count > told.count
    if verdict.anomaly > incident.anomaly or goes_on:
        incident.anomaly = max(incident.anomaly, verdict.anomaly)
        incident.partner = message.src + message.dst - account
        _copy(evidence, told)
    verdict.incident = incident.number


@inline
def _charge(now: Record, incident: Record, budget: float) -> None:
    """Each alert lifts the threshold and each quiet message lowers it, to balance at the budget."""
    if incident.charged == _REFUNDED:
        return
    lift = _THRESHOLD_STEP * (1 - budget)
    if incident.charged < MOST_CHARGED:
        incident.charged += 1
        now.threshold += lift
    if incident.anomaly > now.threshold + FAR:  # then it costs as much as one alert
        now.threshold = max(now.threshold - lift * (incident.charged - 1), 0.0)
        incident.charged = _REFUNDED


@inline
def _copy(evidence: Record, into: Record) -> None:
    into.sign, into.count, into.seconds = evidence.sign, evidence.count, evidence.seconds
    into.usual, into.detail = evidence.usual, evidence.detail
