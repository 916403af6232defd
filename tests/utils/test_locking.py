"""One model, several threads."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

from streamlp import LinkPredictor
from streamlp.simulation import simulate
from tests.streams import behaviour

STREAM = simulate(6000)
QUERIES = {
    "recommend": lambda model, id: model.recommend(id),
    "score_many": lambda model, id: model.score_many(id, range(50), 2e9).tolist(),
    "rate_one": lambda model, id: model.rate_one(id, 3, 2e9),
    "standings": lambda model, id: model.standings(id).logits.tolist(),
    "measures": lambda model, id: model.measures(id, 3),
    "explain": lambda model, id: model.explain(id, 3),
}


@pytest.mark.parametrize("query", QUERIES.values(), ids=QUERIES)
def test_threads_get_the_answers_that_one_would(query):
    model = LinkPredictor()
    model.learn_many(*STREAM)
    alone = copy.deepcopy(model)
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda id: query(model, id), range(200)))
    assert answers == [query(alone, id) for id in range(200)]
    assert behaviour(model) == behaviour(alone)


def test_learning_beside_asking_copying_and_saving(tmp_path):
    stream = STREAM._replace(time=range(STREAM.size))  # no ties, so no query can split one
    model, alone = LinkPredictor(retention=2000), LinkPredictor(retention=2000)
    alone.learn_many(*stream)

    def learn():
        for start in range(0, STREAM.size, 100):
            model.learn_many(*stream.take(slice(start, start + 90)))
            for row in zip(*stream.take(slice(start + 90, start + 100)), strict=True):
                model.learn_one(*row)

    with ThreadPoolExecutor(1) as pool:
        learning, copies = pool.submit(learn), []
        while not learning.done():
            for query in QUERIES.values():
                query(model, 1)
            model.save(tmp_path / "model")
            copies += [LinkPredictor.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))]
        learning.result()
    for twin in [model, *copies[:6]]:
        twin.learn_many(*stream.take(slice(twin.n_messages, None)))
        assert behaviour(twin) == behaviour(alone)
