import copy

import pytest

from streamlp import LinkPredictor
from streamlp.simulation import simulate


@pytest.fixture(scope="session")
def community():
    """About four months of 300 people."""
    return simulate(18_000, 300, seed=3)


@pytest.fixture(scope="session")
def _watching(community):
    model = LinkPredictor()
    model.watch_many(*community)
    return model


@pytest.fixture
def model(_watching):
    """One that has watched the community."""
    return copy.deepcopy(_watching)
