"""`/person`, `/ids` and `/incidents`, against counts made from the messages themselves."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamlp import LinkPredictor
from streamlp.model.people.finding import Directory
from streamlp.model.people.ties import highest
from streamlp.stream.times import DAY, YEAR
from tests.service.expected import graph_of, halves
from tests.service.http.test_api import client_of


def graph_with(src, dst, **settings):
    model = LinkPredictor(**settings)
    model.learn_many(src, dst, range(len(src)))
    return graph_of(model=model)


@pytest.mark.parametrize(
    ("settings", "side"),
    [
        ({}, "src"),
        ({"directed": False}, "src"),
        *(({"bipartite": True}, s) for s in ("src", "dst")),
    ],
)
def test_a_person_s_contacts_habits_and_picture_are_those_of_the_messages(stream, settings, side):
    messages = halves(stream)[0]
    graph, other = graph_of(messages, **settings), "dst" if "bipartite" in settings else "src"
    rows = [((str(s), "src"), (str(d), other), t) for s, d, t, _ in zip(*messages, strict=True)]
    flows, me = Counter(row[:2] for row in rows), ("3", side)
    links = Counter(frozenset(row[:2]) for row in rows if row[0] != row[1])
    contacts = {one: count for link, count in links.items() if me in link for one in link - {me}}
    person = client_of(graph).get("/person", params={"id": " 3", "side": side, "k": 4}).json()

    assert (person["id"], person["habits"]["contacts"]) == ("3", len(contacts))
    listed = [(one["id"], "src" if side == "dst" else other) for one in person["contacts"]]
    assert [contacts[one] for one in listed] == sorted(contacts.values(), reverse=True)[:4]
    for one, told in zip(listed, person["contacts"], strict=True):
        counts = (flows[me, one], flows[one, me]) if person["directed"] else (contacts[one],) * 2
        assert (told["sent"], told["received"]) == counts
        assert told["last"] == max(time for *ends, time in rows if {*ends} == {me, one})
    days = Counter(
        day
        for day, ends in {(t // DAY, frozenset(e)) for *e, t in rows}
        if me in ends and len(ends) == 2
    )
    today = int(person["time"] // DAY)
    assert person["habits"]["contacts_by_step"] == [days[today - back] for back in range(30)][::-1]

    dots = [(dot["id"], dot["side"]) for dot in person["picture"]["dots"]]
    drawn = {
        frozenset([dots[one["a"]], dots[one["b"]]]): one["messages"]
        for one in person["picture"]["links"]
    }
    among = map(frozenset, combinations(dots, 2))
    assert (dots[0], drawn) == (me, {pair: links[pair] for pair in among if pair in links})
    predicted = {dot["id"] for dot in person["picture"]["dots"] if dot["is_predicted"]}
    assert predicted == {one["id"] for one in person["likely_next"] + person["likely_new"]}
    assert not {one["id"] for one in person["likely_new"]} & {id for id, _ in contacts}
    assert len({(dot["x"], dot["y"]) for dot in person["picture"]["dots"]}) == len(dots)


def test_habits_tell_the_hours_and_weekdays_of_someone_s_messages():
    model, tuesday = LinkPredictor(), datetime(2024, 1, 2, 9, 30)
    model.learn_many("ana", "bo", [tuesday + timedelta(weeks=week) for week in range(6)])
    habits = client_of(graph_of(model=model)).get("/person?id=ana").json()["habits"]
    assert np.flatnonzero(habits["by_hour"]).tolist() == [9]
    assert np.flatnonzero(habits["by_weekday"]).tolist() == [tuesday.weekday()]


def test_a_destination_s_likely_senders_are_ranked_by_their_rate():
    graph = graph_with(list("abcdab" * 5), list("xxyyxz" * 5), bipartite=True)
    person = client_of(graph).get("/person?id=x").json()
    rates = {src: graph.model.rate_one(src, "x") for src in "abcd"}
    best = sorted(rates.items(), key=lambda item: -item[1])
    assert [(one["id"], one["rate"]) for one in person["likely_next"]] == best
    assert {one["id"]: one["sent"] for one in person["likely_new"]} == {"c": 5, "d": 5}
    for one in person["likely_next"]:  # and not of x alone, which would be the same for each
        assert all(one["id"] in reason["text"].split() for reason in one["reasons"])
    assert (person["side"], {one["id"] for one in person["likely_new"]}) == ("dst", {"c", "d"})


def test_a_stream_in_years_is_predicted_for_its_next_year():
    model = LinkPredictor()
    model.learn_many(list("abcabc"), list("bcacab"), np.repeat([2017, 2018, 2019], 2) * YEAR)
    person = client_of(graph_of(model=model)).get("/person?id=a").json()
    likely = [(one["id"], one["score"]) for one in person["likely_next"]]
    assert (person["predicted_for"], likely) == (2020 * YEAR, model.recommend("a", 5, 2020 * YEAR))


@pytest.mark.parametrize("directed", [True, False])
def test_a_message_to_oneself_counts_once(directed):
    client = client_of(graph_with(list("aaab"), list("aaba"), directed=directed))
    assert client.get("/ids?q=a").json()["ids"][0]["messages"] == 4


@pytest.mark.parametrize("ids", [["a", "a"], [2**70, b"\xc3\xa9"], [1.5, ("a", 1)]], ids=str)
def test_every_id_that_is_listed_can_be_opened(ids):
    client = client_of(graph_with(ids[:1], ids[1:], self_links=True))
    listed = [one["id"] for one in client.get("/ids").json()["ids"]]
    opened = [client.get("/person", params={"id": id}).json() for id in listed]
    assert [person["picture"]["dots"][0]["id"] for person in opened] == listed
    assert len(listed) == len(set(ids))


def test_a_search_puts_a_whole_id_first_then_beginnings_then_the_busiest():
    src = ["Joanna"] * 5 + ["hannah"] * 6 + ["Anna", "Annabel", "annalena", "annalena", "ZOË"]
    client = client_of(graph_with(src, [7] * len(src)))

    def found(**params):
        answer = client.get("/ids", params=params).json()
        return [one["id"] for one in answer["ids"]], answer["total"]

    assert found(q=" ANNA ") == (["Anna", "annalena", "Annabel", "hannah", "Joanna"], 5)
    assert found(q="anna", k=1) == (["Anna"], 5)
    assert [found(q=q) for q in ("zoe\u0308", "7", ".*")] == [(["ZOË"], 1), (["7"], 1), ([], 0)]
    assert found(k=3) == (["7", "hannah", "Joanna"], 7)


def test_the_graph_is_free_during_a_search_and_an_id_forgotten_meanwhile_is_left_out(monkeypatch):
    graph, search = graph_with(["a1", "a2"], ["a2", "a3"]), Directory.search

    def forgetting_first(*arguments):
        with ThreadPoolExecutor(1) as other_thread:
            assert other_thread.submit(graph.forget, "a1", None).result()
        return search(*arguments)

    monkeypatch.setattr(Directory, "search", forgetting_first)
    found = client_of(graph).get("/ids?q=a").json()["ids"]
    assert [(one["id"], one["contacts"]) for one in found] == [("a2", 1), ("a3", 1)]


def test_incidents_are_ranked_and_picked_by_account_side_and_time(stream):
    client = client_of(graph := graph_of(halves(stream)[0]))
    everything = [
        row | {"account": str(row["account"]), "partner": str(row["partner"])}
        for row in graph.model.incidents().records()
    ]
    account, since = everything[3]["account"], everything[3]["end"]
    for query, is_picked in [
        ({}, lambda row: True),
        ({"account": account}, lambda row: row["account"] == account),
        ({"account": "nobody"}, lambda row: False),
        ({"side": "dst"}, lambda row: row["side"] == "dst"),
        ({"since": since}, lambda row: row["end"] >= since),
    ]:
        found = client.get("/incidents", params=query | {"k": 7}).json()["incidents"]
        assert found == list(filter(is_picked, everything))[:7]


@given(st.lists(st.integers(0, 5)), st.integers(1, 8))
def test_the_highest_are_the_start_of_a_stable_sort(values, count):
    expected = sorted(range(len(values)), key=lambda position: -values[position])[:count]
    assert highest(np.array(values, int), count).tolist() == expected
