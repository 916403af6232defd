from decimal import Decimal
from enum import StrEnum
from fractions import Fraction
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamlp import LinkPredictor
from streamlp.model.ids import Ids, text_of
from streamlp.stream.spelling import canonical

Team = StrEnum("Team", ["red"])
SPELLINGS = [
    [
        1,
        "1",
        " 1",
        "1\u200b",
        1.0,
        True,
        b"1",
        np.int8(1),
        np.float32(1),
        np.True_,
        Decimal("1.0"),
        pa.scalar(1),
    ],
    [-5, "-5", Fraction(-5)],
    [0, "0", -0.0],
    [10**200, str(10**200)],
    [2**64 - 1, np.uint64(2**64 - 1)],
    [0.5, "0.5", np.float32(0.5)],
    [np.float32(0.1), float(np.float32(0.1))],
    ["red", Team.red, np.str_("red"), pa.scalar("red")],
    [(1, "a"), (np.int64(1), np.str_("a")), "(1, 'a')"],
    ["zoe\u0308", "zoë", "\ufeffzoë\xa0", "zoë".encode()],
    ["Ann <ANN@x.org>", "ann@x.org", "Ann@X.org (Ann)", '"Lee, Ann" <ann@x.org>', "<ann@x.org>"],
    [
        "mailto:Bo@x.org",
        "Bo@x.org <bo@x.org>",
        "bo@x.org",
        "'Bo@x.org'",
        "Bo (bo@x.org) <bo@x.org>",
    ],
    *([text] for text in ["Red", "a@x.org, Bo <bo@x.org>", "x.org/@Bo.b", "x.org/@bo.b", "A@b"]),
    [UUID(int=7), str(UUID(int=7))],
    *([text] for text in ["01", "+1", "1.0", "-0", "--1", "١", "1_0", "NA", "nan", "None"]),
    *([odd] for odd in ["9" * 5000, "\udc80", b"\xff", b"\xfe", float("inf"), "a\0", "a", "é😀"]),
]
NODES = [(node, id) for node, spellings in enumerate(SPELLINGS) for id in spellings]


@given(st.lists(st.sampled_from(NODES), max_size=60), st.booleans())
def test_spellings_name_one_node_in_any_order(drawn, in_a_batch):
    ids, given_ids = Ids(bipartite=False), [id for _, id in drawn]
    if in_a_batch:
        numbers = ids.add_many(given_ids, given_ids)[:, 0].tolist()
    else:
        numbers = [ids.add_one(id, id)[0] for id in given_ids]
    arrivals = list(dict.fromkeys(node for node, _ in drawn))
    assert numbers == [arrivals.index(node) for node, _ in drawn]
    expected = [arrivals.index(node) if node in arrivals else -1 for node, _ in NODES]
    assert ids.numbers([id for _, id in NODES], "src").tolist() == expected
    assert [ids.number(id) for _, id in NODES] == expected


def test_odd_ids_keep_their_node_and_their_type_through_a_snapshot(tmp_path):
    model, firsts = LinkPredictor(), [spellings[0] for spellings in SPELLINGS]
    model.learn_many("hub", firsts, range(len(firsts)))
    model.save(tmp_path / "model")
    loaded = LinkPredictor.load(tmp_path / "model")
    assert [loaded.ids.number(id) for _, id in NODES] == [node + 1 for node, _ in NODES]
    as_text = (UUID(int=7), float("inf"))
    assert loaded.ids.names == [str(id) if id in as_text else id for id in model.ids.names]


@pytest.mark.parametrize(
    "id", [None, np.nan, pd.NA, pd.NaT, np.datetime64("NaT"), Decimal("nan"), pa.scalar(None)]
)
def test_a_missing_id_is_refused(id):
    with pytest.raises(ValueError, match="missing"):
        text_of(id)
    with pytest.raises(ValueError, match="missing"):
        LinkPredictor().learn_many(["a", id], ["b", "c"], [1, 2])


def test_numpy_ids_come_back_as_plain_python():
    model = LinkPredictor()
    model.learn_one(np.int64(3), np.str_("a"), 0)
    model.learn_many(np.array([4]), np.array(["b"]), 1)
    assert [type(name) for name in model.ids.names] == [int, str, int, str]


def test_a_tuple_is_one_id_to_the_methods_that_take_one():
    model = LinkPredictor()
    model.learn_one((0, 0), (0, 1), 1)
    assert model.recommend((0, 0)) == [
        ((0, 1), model.score_one((0, 0), (0, 1), np.nextafter(1, 2)))
    ]
    model.forget((0, 1))
    assert model.ids.names == [(0, 0)]


@given(st.text('aB@.<> ,("\u0308\u200bİ:', max_size=12))
def test_the_canonical_spelling_is_its_own(text):
    assert canonical(canonical(text)) == canonical(text)


def test_two_spellings_that_a_snapshot_holds_apart_stay_apart_and_are_forgotten_together():
    names = ["Ann@x.org", "bo", "ann@x.org", " 7", 7, "\u200b"]
    ids = Ids.from_names(names, np.zeros(len(names), np.int8), bipartite=False)
    assert [ids.number(name) for name in names] == list(range(len(names)))
    assert ids.matching(["ANN@x.org", "7"], "src").nonzero()[0].tolist() == [0, 2, 3, 4]


@pytest.mark.parametrize("ids", [np.array([1, 2**53 + 1], "f8"), np.array([1, 2**24 + 1], "f4")])
def test_a_float_that_has_lost_digits_is_refused(ids):
    model = LinkPredictor()
    for learn, dst in ((model.learn_many, ids), (model.learn_one, ids[1])):
        with pytest.raises(ValueError, match="too large to tell ids apart"):
            learn("a", dst, 1)
    assert model.n_nodes == 0


@pytest.mark.parametrize(
    ("given", "plain"),
    [("Bo@cafe\u0301.fr", "bo@caf\xe9.fr"), (StrEnum("Person", ["ana"]).ana, "ana")],
)
def test_an_unusual_spelling_is_one_node_and_can_be_forgotten(given, plain):
    model = LinkPredictor()
    model.learn_many([given] * 3, "cy", [1, 2, 3])
    assert (model.n_nodes, model.forget(plain), model.knows(given)) == (2, True, False)
