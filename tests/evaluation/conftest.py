import numpy as np
import pytest

from streamlp.simulation import simulate
from streamlp.stream.messages import Messages


@pytest.fixture(scope="session")
def tying_stream():
    """600 messages among 40 people, with shared timestamps and some self-messages."""
    src, dst, time, weight = simulate(600, 40, seed=3)
    dst = np.where(np.arange(600) % 23 == 5, src, dst)
    return Messages(
        src.astype(str).astype(object), dst.astype(str).astype(object), time // 7200, weight
    )
