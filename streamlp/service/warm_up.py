"""Loading the kernels, or compiling them, so that no message or query has to wait for that."""

import math

import numpy as np

from streamlp.alerts import AlertBudget
from streamlp.evaluation import RollingQuality
from streamlp.model.predictor import LinkPredictor
from streamlp.service.state.live_graph import LiveGraph
from streamlp.stream.messages import Messages


def warm_up() -> None:
    graph = LiveGraph(LinkPredictor(), AlertBudget())
    graph.quality = RollingQuality(time_share=math.inf)
    graph.learn(Messages(np.arange(3), np.arange(1, 4), np.arange(3.0), np.ones(3)), top_k=1)
    graph.model.explain(0, 1)
    graph.learn(Messages(np.arange(1), np.arange(1, 2), np.array([1e9]), np.ones(1)))
    graph.learn(Messages(np.arange(1), np.arange(1, 2), np.array([4.0]), np.ones(1)))  # a rewind
    graph.forget("0", None)
