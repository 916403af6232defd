"""How nearly a sender's scores sum to 1, which is what a smaller normalising sample would cost."""

from collections.abc import Iterator

import numpy as np

from replay.benchmarks import Result
from replay.benchmarks.streams import real_streams, simulated
from replay.records import STREAMS
from streamlp import LinkPredictor
from streamlp.model.ids import Id

_MOST = 200_000  # messages of each stream


def run(quick: bool) -> Iterator[Result]:
    names = ("CollegeMsg",) if quick else STREAMS
    for name, messages, model in (*real_streams(*names), simulated(5000 if quick else 100_000)):
        random, learned, is_near = np.random.default_rng(0), 0, []
        for row in np.linspace(0, min(messages.size, _MOST) - 1, 101 if quick else 1001)[1:]:
            model.learn_many(*messages.take(slice(learned, learned := int(row))))
            now, nodes = model.moment(messages.time[learned]), model.inspect().graph.members[:, 0]
            if not (known := model.inspect().graph.pools["size"][0]):  # the first timestamp waits
                continue
            anyone = model.ids.name(random.choice(nodes[:known]))
            is_near.append(
                [abs(_sum(model, s, now) - 1) <= 0.2 for s in (messages.src[learned], anyone)]
            )
        real, random_node = 100 * np.mean(is_near, axis=0)
        yield Result(
            f"sums within 20%, real senders: {name}", real, "%", "any known node", random_node
        )


def _sum(model: LinkPredictor, src: Id, time: float) -> float:
    sender = model.ids.number(src)
    nodes, logs = model.inspect().log_scores(sender, time)
    newcomer = model.score_one(src, "a newcomer", time) * (20 + len(nodes) ** 0.5)
    return np.exp(logs[nodes != sender]).sum() + newcomer
