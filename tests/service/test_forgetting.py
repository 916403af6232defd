"""Ids and graph keys in any spelling, and forgets whose answer is true, against a real broker."""

import json
import signal
from contextlib import closing

from streamlp import LinkPredictor
from streamlp.parallel.backfills import Backfill
from tests.service.expected import WITH_TOKEN, files_with, message


def test_a_backfilled_graph_is_found_and_forgets_before_and_after_its_first_record(
    deploy, released
):
    kafka = deploy()
    options = ["--graph-key", "graph", "--from-snapshot", released / "backfill"]
    service = kafka.serve(*options, env=WITH_TOKEN).ready()

    def forget(id, graph="team@example.org"):
        return service.http.post("/forget", params={"graph": graph}, json={"id": id})

    model = LinkPredictor.load(Backfill(released / "backfill").snapshot("Team@Example.org"))
    first, second, third = model.ids.names[:3]
    assert forget(f" {first} ").json() == {"forgotten": f" {first} ", "known": True}
    assert forget(first).json() == {"forgotten": None, "known": False}
    assert forget(first, graph="nowhere").status_code == 404
    service.end(signal.SIGKILL)
    kafka.evict()

    kafka.send(
        message(f"{second} ", third, 9000, graph=" TEAM@example.org"),
        message("Ana <ANA@x.org>", "zoe\u0308", 9001, graph="Team@Example.org"),
        message("ana@x.org", "\u200b", 9002, graph="Team@Example.org"),
        message("a", "b", 9002, graph="\ufeff"),
        message("ana@X.org", "zo\u00eb", 9003, graph="team@example.org"),
    )
    service = kafka.serve(*options, env=WITH_TOKEN).ready()
    model.close_timestamp()
    model.forget(first)
    sources, destinations = [second, "ana@x.org", "ana@x.org"], [third, "zo\u00eb", "zo\u00eb"]
    scores = model.process_many(sources, destinations, [9000, 9001, 9003])
    predictions = kafka.reader().at_least(3)
    assert [(p["graph"], p["score"]) for p in predictions] == [
        ("Team@Example.org", score) for score in scores
    ]
    assert [letter["offset"] for letter in kafka.reader(".rejected").at_least(2)] == [2, 3]
    query = {"src": " ANA@X.ORG", "dst": "zoe\u0308 ", "graph": "team@example.org "}
    answer = service.http.get("/score", params=query).json()
    assert answer["score"] == model.score_one("ana@x.org", "zo\u00eb", answer["time"])

    assert forget("Ana@x.org").json()["known"]
    assert forget(second).json()["known"]
    assert not files_with("x.org", kafka.state)
    assert not files_with(f'"{second}"', kafka.state)


def test_records_that_were_unread_at_a_forget_do_not_bring_the_id_back(deploy):
    kafka = deploy()
    kafka.send(message("ana", "secret", 1))
    service = kafka.serve(env=WITH_TOKEN).ready()
    kafka.reader().at_least(1)
    with closing(kafka.cluster.producer(transactional_id=kafka.topic)) as producer:
        producer.init_transactions()
        producer.begin_transaction()  # which keeps all after its first record unread
        producer.send(kafka.topic, json.dumps(message("secret ", "bo", 2)).encode()).get()
        kafka.send(message("ana", ["secret", "bo"], 3))
        assert service.http.post("/forget", json={"id": "secret"}).json()["known"]
        service.end(signal.SIGKILL)
        producer.commit_transaction()
    assert not files_with("secret", kafka.state)

    kafka.send(message("secret", "cy", 4))  # written after the forget, and so a new id
    service = kafka.serve()
    pairs = [(p["src"], p["dst"]) for p in kafka.reader().at_least(3)]
    assert pairs == [("ana", "secret"), ("ana", "bo"), ("secret", "cy")]
    assert service.end() == 0
    assert not files_with("tombstones", kafka.state)
