"""Groups and their features, the slow and obvious way."""

from collections import defaultdict

import numpy as np

from streamlp.graph.update import LONG_AGO
from streamlp.groups.memory import MOST_RECIPIENTS, REMEMBERED


def office(size=60, teams=4, seed=0):
    """Rows of mail to parts of standing teams, with ties, repeats and copies to oneself."""
    random, rows, time = np.random.default_rng(seed), [], 0.0
    for _ in range(size):
        time += random.choice([0.0, 1.0, 2.0])
        team = 3 * random.integers(teams) + np.arange(4)
        sender = 0 if random.random() < 0.5 else random.choice(team)
        recipients = random.choice(team, random.integers(1, 6))
        rows += [(f"n{sender}", f"n{dst}", time, 1.0) for dst in recipients]
    order = np.lexsort((random.random(len(rows)), [row[2] for row in rows]))
    return [rows[position] for position in order]


def groups_of(rows, bipartite=False):
    """(time, sender, recipients), oldest first. A bipartite graph's senders are marked."""
    turns = defaultdict(set)
    for src, dst, time, *_ in rows:
        if bipartite or src != dst:
            turns[time, ("src", src) if bipartite else src].add(dst)
    return [(*turn, them) for turn, them in turns.items() if 1 < len(them) <= MOST_RECIPIENTS]


def features(groups, sender, typed, now, bipartite=False):
    """Each candidate's features by name, leaving out sums of nothing."""

    def history(node):
        return [group for group in reversed(groups) if node in {group[1], *group[2]}]

    def candidates(author, recipients):
        return (recipients if bipartite else {author, *recipients}) - typed - {sender}

    rows = defaultdict(lambda: defaultdict(float, best_age=LONG_AGO, last_age=LONG_AGO))
    precedent = 0
    for rank, (time, author, recipients) in enumerate(history(sender)[:REMEMBERED]):
        members, age, weight = {author, *recipients} - {sender}, now - time, 1 / (1 + rank / 8)
        shared, sent, hour, day = len(members & typed), author == sender, 3600, 86400
        likeness = shared / max(len(members | typed) - 1, 1) if members - typed else 0
        precedent += weight * likeness**2
        for node in candidates(author, recipients):
            row, completes = rows[node], members == typed | {node}
            for name, value in {
                "with_sender": weight / len(members - typed),
                "from_sender": sent * weight / len(members - typed),
                "overlap": weight * shared / len(typed),
                "overlap_day": shared / len(typed) / (1 + age / day),
                "likeness": weight * likeness**2,
                "likeness_sent": sent * weight * likeness**2,
                "likeness_hour": likeness / (1 + age / hour),
                "likeness_week": likeness**4 / (1 + age / (7 * day)) ** 2,
                "completes": weight * completes,
                "completes_sent": sent * weight * completes,
                "completes_day": completes / (1 + age / day),
                "wrote_hour": (node == author) * likeness / (1 + age / hour),
            }.items():
                row[name] += value
            if shared:
                row["last_age"] = min(row["last_age"], age)
            if likeness > row["best"]:
                row["best"], row["best_age"] = likeness, age

    histories = [history(node)[:64] for node in typed if history(node)]
    for own in histories:
        weights = 1 / (1 + np.arange(len(own)) / 8)
        for weight, (_, author, recipients) in zip(weights, own, strict=True):
            for node in candidates(author, recipients):
                members, taken = {author, *recipients} - {node}, typed | {sender}
                likeness = len(members & taken) / len(members | taken)
                rows[node]["typed_share"] += weight / (weights.sum() + 0.5) / len(histories)
                rows[node]["typed_likeness"] += weight * likeness**2 / len(histories)
    for node, row in rows.items():
        row.update(groups=len(history(node)), group_age=now - history(node)[0][0])
        row.update(typed=len(typed), precedent=precedent)
    return rows
