"""Kills the service and its broker again and again, and checks that nothing is lost or doubled.

python -m replay.soak
"""

import argparse
import random
import signal
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from replay.broker import Broker, local_broker
from replay.broker.harness import Command, Deployment, wait_for
from streamlp import LinkPredictor
from streamlp.simulation import simulate
from streamlp.stream.messages import Messages


def learned(service: Command) -> int:
    return (service.status().get("graph") or {"messages": 0})["messages"]


def disturb(
    kafka: Deployment, broker: Broker, size: int, kills: int, restarts: int, chance: random.Random
) -> tuple[Command, list[float]]:
    """The last replica, and the seconds from each start to being ready."""
    blows = ["kill"] * kills + ["restart"] * restarts
    chance.shuffle(blows)
    service, recoveries = kafka.serve().ready(), []
    for number, blow in enumerate(blows, 1):
        due = 0.9 * size * number / len(blows)
        wait_for(lambda: learned(service) >= due, 600, pause=0.2)  # noqa: B023
        time.sleep(chance.uniform(0, 0.2))
        print(f"{blow} at {learned(service):,} messages", file=sys.stderr)
        if blow == "restart":
            broker.stop(signal.SIGKILL)
            broker.start()
        else:
            service.end(signal.SIGKILL)
            began = time.monotonic()
            service = kafka.serve().ready()
            recoveries.append(time.monotonic() - began)
    wait_for(lambda: learned(service) >= size, 600, pause=0.2)
    return service, recoveries


def faults(kafka: Deployment, messages: Messages, learned: int) -> dict[str, int]:
    predictions = kafka.reader().everything()
    places = {(p["partition"], p["offset"]) for p in predictions}
    scores = np.array([p["score"] for p in predictions[: messages.size]])
    undisturbed = LinkPredictor().process_many(*messages)[: len(scores)]
    return {
        "predictions lost": messages.size - len(places),
        "predictions doubled": len(predictions) - len(places),
        "messages not learned exactly once": abs(learned - messages.size),
        "scores unlike an undisturbed run's": int(np.count_nonzero(scores != undisturbed)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    defaults = {"messages": 1_000_000, "partitions": 4, "kills": 20, "restarts": 2, "seed": 0}
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    asked = parser.parse_args()
    messages = simulate(asked.messages, seed=asked.seed)
    messages = messages._replace(time=messages.time - messages.time[0])  # none in the future

    with (
        local_broker() as broker,
        tempfile.TemporaryDirectory() as folder,
        closing(Deployment(broker.address, Path(folder), asked.partitions)) as kafka,
    ):
        kafka.play(messages)
        chance = random.Random(asked.seed)
        service, recoveries = disturb(
            kafka, broker, messages.size, asked.kills, asked.restarts, chance
        )
        count = learned(service)
        service.end()
        found = faults(kafka, messages, count)

    print(", ".join(f"{value:,} {name}" for name, value in vars(asked).items() if name != "seed"))
    if recoveries:
        median, longest = statistics.median(recoveries), max(recoveries)
        print(f"From a kill to ready: median {median:.1f} s, longest {longest:.1f} s")
    for name, number in found.items():
        print(f"{number:,} {name}")
    sys.exit(any(found.values()))


if __name__ == "__main__":
    main()
