"""A network kept as its first rows answers as one that was built from the start."""

import pytest

from streamlp import LinkPredictor
from streamlp.classifiers import infancy
from streamlp.snapshot import SnapshotError
from tests.snapshot.test_files import rewrite
from tests.streams import behaviour, chatter, learned


@pytest.mark.parametrize("size", [1, 10, 90])
def test_it_is_the_same_however_often_it_is_built_again(size, tmp_path):
    grown, young = LinkPredictor(), LinkPredictor()
    assert grown._engine.classifier.network and grown._engine.sender_classifier.network
    for number, row in enumerate(chatter(size)):
        infancy._built.clear()
        if number % 20 == 5:
            young.save(tmp_path / "model")
            young = LinkPredictor.load(tmp_path / "model")
        assert young.process_one(*row) == grown.process_one(*row)
    assert behaviour(young) == behaviour(grown)
    assert (young._engine.classifier._infancy is None) == (size == 90)


def test_ten_messages_make_a_small_snapshot(tmp_path):
    model = learned([(2 * i, 2 * i + 1, i) for i in range(10)])
    model.close_timestamp()
    model.save(tmp_path / "model")
    assert (tmp_path / "model").stat().st_size < 50_000


def test_rows_that_do_not_add_up_are_refused(tmp_path):
    learned(chatter(10)).save(path := tmp_path / "model")
    rewrite(path, "destinations/sizes.npy", lambda sizes: sizes + 1)
    with pytest.raises(SnapshotError, match="do not add up"):
        LinkPredictor.load(path)
