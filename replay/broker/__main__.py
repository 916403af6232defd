"""Runs a local Kafka until Ctrl-C, or for as long as a command that is given its address."""

import argparse
import os
import signal
import subprocess
import sys
from contextlib import suppress

from replay.broker import local_broker

parser = argparse.ArgumentParser(prog="python -m replay.broker", description=__doc__)
parser.add_argument("--port", type=int, help="a free one by default")
parser.add_argument("command", nargs=argparse.REMAINDER, help="run with STREAMLP_TEST_BROKERS set")
arguments = parser.parse_args()

signal.signal(signal.SIGTERM, signal.default_int_handler)
with local_broker(arguments.port) as broker:
    if arguments.command:
        environment = os.environ | {"STREAMLP_TEST_BROKERS": broker.address}
        sys.exit(subprocess.call(arguments.command, env=environment))
    print(f"Kafka is at {broker.address}. Ctrl-C stops it and discards its topics.", flush=True)
    with suppress(KeyboardInterrupt):
        broker.process.wait()
