import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamlp import LinkPredictor, evaluate, read_log, sweep
from streamlp.io.reading import ids
from streamlp.stream.messages import Messages
from streamlp.stream.spelling import canonical


def test_spellings_of_an_address_are_one_id(read, rows):
    text = "from,to,time\nAnn <ANN@x.org>,Bob,1\nmailto:Jo@X.org, ann@x.org\u2003,2\n"
    assert rows(read(text)) == [("ann@x.org", "Bob", 1), ("jo@x.org", "ann@x.org", 2)]


@given(st.from_regex(ids._PLAIN, fullmatch=True))
def test_what_is_taken_for_plain_is_canonical(text):
    assert canonical(text) == text


def test_graph_keys_stay_text_in_their_own_case():
    table = {"src": [7, 7], "dst": ["A@x.org", "b"], "time": [1, 2], "org": [7, "A@x.org"]}
    graphs = dict(read_log(table, graph_column="org").by_graph())
    assert list(graphs) == ["7", "A@x.org"]
    assert graphs["7"].messages().dst.tolist() == ["a@x.org"]


@pytest.mark.parametrize(
    ("field", "separator"),
    [
        ('"Doe, Jo" <JO@x.org>, Ann <ann@x.org>', ","),
        ('Doe, Jo <jo@x.org>, "Lee, Ann" <ann@x.org>,', ","),
        ("jo@x.org (Doe, Jo), ann@x.org", ", "),
        ('"Doe; Jo" <jo@x.org>; Lee, Ann <ann@x.org>', ";"),
        ("jo@x.org || ann@x.org", "||"),
        ("jo@x.org ann@x.org", " "),
    ],
)
def test_a_separator_inside_a_name_parts_nothing(field, separator):
    log = read_log([("a", field, 1)], dst_separator=separator)
    assert log.messages().dst.tolist() == ["jo@x.org", "ann@x.org"]


def test_undisclosed_recipients_are_nobody_in_a_table_too(read, rows):
    log = read("from,to,time\na,undisclosed-recipients:;,1\na,b,2\n")
    assert rows(log) == [("a", "b", 2)]
    assert "1 message to undisclosed recipients left out" in log.description


@pytest.mark.parametrize(
    "rounded",
    ["4.91569E+12", "4,91569E+12", "1E+15", "4.92e+12", "4.91569E12", "1.23457e+08",
     "1.2345678901234568e+17", "9007199254740994.0"],
)  # fmt: skip
def test_rounded_ids_are_bad_rows_and_never_skipped_if_most_are(read, rounded):
    good, bad = "1;2;1\n", f"1;{rounded};2\n"
    with pytest.raises(ValueError, match=f"line 3: dst .{re.escape(rounded)}.* rounded"):
        read(f"src;dst;time\n{good}{bad}{good}")
    assert read(f"src;dst;time\n{good}{bad}{good}", skip_bad_rows=True).rejected == 1
    with pytest.raises(ValueError, match=r"rounded.*none is skipped"):
        read(f"src;dst;time\n{good}{bad}{bad}", skip_bad_rows=True)


def test_ids_that_only_look_like_powers_of_ten_stay(read):
    honest = ["1e5", "12E45", "1e+05", "4.915691234567E+12", "12345678901234567890", "1.5"]
    assert read("".join(f"a,{id_},1\n" for id_ in honest)).messages().dst.tolist() == honest


@pytest.mark.parametrize("make", [dict, pd.DataFrame, lambda c: pd.DataFrame(c).itertuples()])
@pytest.mark.parametrize("large", [2.0**53, 1.234e17, -1e30])
def test_floats_too_coarse_for_whole_numbers_are_refused(make, large):
    with pytest.raises(ValueError, match=r"row 2: src .* rounded"):
        read_log(make({"src": [1.0, large], "dst": [1, 2], "time": [1, 2]}))


def test_narrow_floats_are_coarse_sooner():
    with pytest.raises(ValueError, match="rounded"):
        read_log(pd.DataFrame({"src": np.float32([2**24 + 1]), "dst": 1, "time": 1}))


def as_parquet(columns, folder):
    pd.DataFrame(columns).to_parquet(folder / "log")
    return folder / "log"


@pytest.mark.parametrize(
    "make",
    [
        lambda c, _: pd.DataFrame(c),
        lambda c, _: pd.DataFrame(c).astype({"src": "category", "dst": "UInt64"}),
        lambda c, _: pd.DataFrame(c).astype(object),
        lambda c, _: pl.DataFrame(c),
        lambda c, _: c,
        lambda c, _: Messages(*map(np.array, c.values()), np.ones(len(c["src"]))),
        lambda c, _: zip(*c.values(), strict=True),
        as_parquet,
    ],
)
def test_integers_come_back_as_integers(rows, tmp_path, make):
    log = read_log(make({"src": [0, -2], "dst": [137, 2**62 + 1], "time": [1, 2]}, tmp_path))
    assert rows(log) == [(0, 137, 1), (-2, 2**62 + 1, 2)]
    assert {type(id_) for id_ in [*log.messages().src, *log.messages().dst]} == {int}


@pytest.mark.parametrize("make", [dict, pd.DataFrame])
def test_digits_given_as_text_stay_text(rows, make):
    log = read_log(make({"src": [1, 2], "dst": ["137", "007"], "time": [1, 2]}))
    assert rows(log) == [(1, "137", 1), (2, "007", 2)]


def test_a_model_trained_by_evaluate_recommends_integers():
    frame = pd.DataFrame({"src": 1, "dst": 137, "time": range(20)})
    evaluate(frame, model := LinkPredictor())
    assert model.recommend(1)[0][0] == 137


@pytest.mark.parametrize(
    "header", ["user_id,item_id", "CustomerID,StockCode", "userId,movieId", "page,author"]
)
def test_two_kinds_with_shared_ids_need_a_bipartite_model(read, header):
    text = f"{header},timestamp\n1,2,5\n2,3,6\n"
    with pytest.raises(ValueError, match=r"'2' are in both.*bipartite=True.*columns="):
        read(text).check_kinds(bipartite=False)
    read(text).check_kinds(bipartite=True)
    read(text, columns="src,dst,time").check_kinds(bipartite=False)
    read(f"{header},timestamp\nu1,i1,5\n").check_kinds(bipartite=False)


@pytest.mark.parametrize("header", ["from,to", "u,i", "user1,user2", "author,recipient"])
def test_other_headings_are_one_kind(read, header):
    assert read(f"{header},time\n1,2,5\n2,3,6\n").check_kinds(bipartite=False) is None


def test_naming_the_columns_does_not_make_two_kinds_one(read):
    log = read("user,thread,time\n1,1,5\n", src_column="user", dst_column="thread")
    with pytest.raises(ValueError, match="'user' and 'thread'"):
        log.check_kinds(bipartite=False)


@pytest.mark.parametrize("run", [evaluate, sweep])
def test_python_refuses_to_take_a_user_for_an_item_too(run):
    table = {"user_id": [1, 2, 3] * 5, "item_id": [2, 3, 1] * 5, "timestamp": range(15)}
    with pytest.raises(ValueError, match="bipartite=True"):
        run(table)
    assert run(table, model=LinkPredictor(bipartite=True)).protocol == "next"
