"""Loading the kernels, or compiling them, so that no message or query has to wait for that."""

import math

import numpy as np

from streamlp.evaluation import RollingQuality
from streamlp.features.selection import FeatureChoice
from streamlp.model.people import profile
from streamlp.model.predictor import LinkPredictor
from streamlp.service.state.live_graph import LiveGraph
from streamlp.stream.messages import Messages


def warm_up(features: FeatureChoice = "default") -> None:
    """Measures among the features have kernels of their own."""
    graph = LiveGraph(LinkPredictor(features=features))
    graph.quality = RollingQuality(time_share=math.inf)
    graph.learn(Messages(np.arange(3), np.arange(1, 4), np.arange(3.0), np.ones(3)), top_k=1)
    graph.learn(Messages(np.zeros(2, int), np.arange(1, 3), np.full(2, 3.0), np.ones(2)))  # a group
    graph.model.explain(0, 1, alongside=[2])
    graph.model.rate_many([0], [1])
    profile(graph.model, "0", "src", n_contacts=1)
    graph.learn(Messages(np.arange(1), np.arange(1, 2), np.array([1e9]), np.ones(1)))
    graph.learn(Messages(np.arange(1), np.arange(1, 2), np.array([4.0]), np.ones(1)))  # a rewind
    graph.forget("0", None)
