"""Each node's habits against a slow recomputation."""

import numpy as np
import pytest

from streamlp.graph import half_lives
from streamlp.stream.times import DAY, HOUR
from tests.graph.test_state import replay
from tests.streams import chatter, new_model


@pytest.mark.parametrize("kind", ["directed", "undirected", "bipartite"])
def test_habits_follow_from_the_messages_sent(kind):
    model = new_model(kind)
    rows = [(src, dst, 2000 * time - DAY, weight) for src, dst, time, weight in chatter(300)]
    naive = replay(model, rows, {150: "n3"})
    model.close_timestamp()
    for habits, sent in zip(model.inspect().graph.habits, naive.sent.values(), strict=False):
        times = np.array([message.time for message in sent])
        hours, firsts = np.unique((times // HOUR).astype(int), return_index=True)
        hours = hours[:-1]
        assert habits["by_hour"].tolist() == np.bincount(hours % 24, minlength=24).tolist()
        assert habits["by_weekday"].tolist() == np.bincount(hours // 24 % 7, minlength=7).tolist()
        kept = 0.5 ** np.divide.outer(times.max(initial=-DAY) - times, half_lives.HABITS)
        assert habits["messages"] == pytest.approx(kept.sum(axis=0), rel=0.02)
        assert habits["hours"] == pytest.approx(kept[firsts].sum(axis=0), rel=0.02)


def test_old_habits_fade():
    model = new_model()
    model.learn_many("a", "b", DAY * np.arange(400) + HOUR * np.repeat([9, 21], 200))
    by_hour = model.inspect().graph.habits[0]["by_hour"]
    assert by_hour[21] > 20 * int(by_hour[9])
