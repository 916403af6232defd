import os
import tarfile
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from replay.broker.harness import Deployment
from streamlp import LinkPredictor
from streamlp.simulation import simulate


@pytest.fixture(scope="session")
def brokers():
    address = os.environ.get("STREAMLP_TEST_BROKERS")
    if not address:
        pytest.skip("needs Kafka: run `make broker`, and set STREAMLP_TEST_BROKERS=127.0.0.1:9092")
    return address


@pytest.fixture
def deploy(brokers, tmp_path):
    """Makes a deployment with so many input partitions."""
    with ExitStack() as made:
        yield lambda partitions=1, brokers=brokers: made.enter_context(
            closing(Deployment(brokers, tmp_path, partitions, forked=True))
        )


@pytest.fixture(scope="session")
def stream():
    """Times in whole minutes, so that many messages share one."""
    messages = simulate(6000, 150)
    messages = messages._replace(time=messages.time // 60 * 60)
    LinkPredictor().process_many(*messages)  # compiles here, and not in a test's own process
    return messages


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """A folder of what the first release stored. test_released.py says what it holds."""
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).parent / "released" / "format-1.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture
def quick_disk(monkeypatch):
    """A crash in this process loses nothing that was written, so nothing need wait for the disk."""
    monkeypatch.setattr("os.fsync", lambda _: None)
