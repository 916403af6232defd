"""The live page in a real browser."""

import math
import re
import signal
from contextlib import contextmanager
from threading import Event, Thread
from urllib.parse import urlencode, urlsplit
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from playwright.sync_api import expect

from replay.broker.harness import Command, wait_for
from streamlp import LinkPredictor, read_log
from streamlp.service.http.access import Access
from streamlp.service.http.api import serving
from streamlp.service.http.backend import Elsewhere, Progress
from streamlp.service.live_replay import LiveReplay
from streamlp.service.saved_model import SavedModel
from streamlp.service.state.live_graph import LiveGraph
from streamlp.service.state.skew import Skew
from streamlp.snapshot import read_notes
from streamlp.stream.messages import Messages
from streamlp.utils.formatting import Calendar
from tests.service.expected import (
    AUTHORISED,
    TOKEN,
    WITH_TOKEN,
    files_with,
    graph_of,
    halves,
    message,
    replay_of,
)

BERLIN = ZoneInfo("Europe/Berlin")
PHONE = {"viewport": {"width": 390, "height": 700}, "has_touch": True, "is_mobile": True}


def marked_up(number):
    return f"<img src={number}>&id=#%zz+{'long' * 12}"


@pytest.fixture(scope="module")
def parts(stream):
    """A stream in two halves, whose ids would break a page that took them for code."""
    src, dst = (np.array(list(map(marked_up, ids)), object) for ids in stream[:2])
    return halves(stream._replace(src=src, dst=dst))


@pytest.fixture
def graph(site, parts):
    graph = graph_of(parts[0])
    site.backend = replay_of(graph)
    return graph


def address(id, **more):
    return f"/#{urlencode({'id': id, **more})}"


def card(page, title):
    return page.locator("section.card", has=page.get_by_role("heading", name=title, exact=True))


def tile(page, name):
    return page.locator(".tiles > div:visible", has=page.get_by_text(name, exact=True)).locator(
        ".value"
    )


def best(model, src, **options):
    return [str(dst) for dst, _ in model.recommend(src, 5, **options)]


def listed(page):
    return page.locator("#incidents > .stack > ol > li > a")


def test_signing_in_and_out(reader, site, graph):
    page = reader.page
    page.goto(site.url + address(marked_up(3)))
    for token in ("not-the-token-at-all", "pasted with a … in it"):
        page.get_by_label("Token").fill(token)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("alert")).to_have_text("That is not the token.")
        expect(page.locator("main")).to_be_hidden()
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(card(page, "Likely next")).to_be_visible()
    page.reload()
    expect(card(page, "Likely next")).to_be_visible()
    assert not any(TOKEN in url for url in [page.url, *reader.requests])

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Token")).to_be_focused()
    expect(page.locator("main")).to_be_hidden()


def test_finding_a_person_by_keyboard_and_going_on_with_links_reload_and_back(reader, site, graph):
    page, model, id = reader.open(site.url), graph.model, marked_up(3)
    page.get_by_role("combobox", name="Search ids").fill("SRC=3")
    expect(page.locator("#matches bdi").first).to_contain_text("src=3")
    for _ in range(page.locator("#matches bdi").all_inner_texts().index(id)):
        page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")

    expect(page.get_by_role("heading", name=id)).to_be_focused()
    expect(card(page, "Likely next").get_by_role("link")).to_have_text(best(model, id))
    new_ones = best(model, id, new_only=True)
    expect(card(page, "Likely new contacts").get_by_role("link")).to_have_text(new_ones)
    expect(card(page, "Likely next").locator(".reasons li").first).not_to_be_empty()
    expect(tile(page, "Sent")).to_have_text(
        str(model.inspect().messages_sent(model.ids.number(id)))
    )
    assert sorted(page.locator(".picture a.new").all_inner_texts()) == sorted(new_ones)
    expect(page.locator(".picture path.new")).to_have_count(5)

    page.locator(".picture").get_by_role("link", name=new_ones[0]).press("Enter")
    for step, shown in [(page.reload, new_ones[0]), (page.go_back, id)]:
        step()
        expect(page.locator("#person h1")).to_have_text(shown)
        expect(card(page, "Likely next").get_by_role("link")).to_have_text(best(model, shown))
    assert page.locator("img").count() == 0


@pytest.mark.parametrize("take", ["hover", "focus"])
def test_a_list_holds_still_for_the_pointer_and_the_keyboard(reader, site, graph, parts, take):
    page = reader.open(site.url)
    chosen = listed(page).nth(1)
    getattr(chosen, take)()
    before, id, place = listed(page).all_inner_texts(), chosen.inner_text(), chosen.bounding_box()
    graph.learn(parts[1])
    [reason] = graph.model.incidents(id, k=1)["reason"]
    reader.wait_a_minute()
    expect(tile(page, "Messages")).to_have_text(f"{graph.counts.messages:,}")
    expect(page.locator("#incidents .stamp")).to_contain_text("Holding still")
    assert (listed(page).all_inner_texts(), chosen.bounding_box()) == (before, place)

    if take == "focus":
        page.keyboard.press("Enter")
        expect(page.locator("#person h1")).to_have_text(id)
        expect(card(page, "Incidents")).to_contain_text(reason, ignore_case=True)
        page.go_back()
        expect(chosen).to_be_focused()
        chosen.blur()
    page.mouse.move(0, 0)
    reader.wait_a_minute()
    expect(listed(page)).to_have_text(list(graph.model.incidents(k=8)["account"]))
    assert listed(page).all_inner_texts() != before


def test_incidents_unfold_and_are_narrowed_to_a_period(reader, site, graph):
    page, model = reader.open(site.url), graph.model
    every = page.locator("#incidents li > a:visible")
    page.locator("#incidents summary").press("Enter")
    expect(every).to_have_text(list(model.incidents(k=100)["account"]))
    page.get_by_text("Last day").click()
    recent = model.incidents(k=100, since=model.clock - 86_400)
    assert 0 < recent.n_rows < model.incidents(k=100).n_rows
    expect(every).to_have_text(list(recent["account"]))


@pytest.mark.parametrize("reader", [PHONE], indirect=True)
def test_on_a_phone_the_answer_is_in_view_and_nothing_is_too_wide(reader, site, graph):
    page = reader.open(site.url)
    id = listed(page).last.inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    listed(page).last.tap()
    expect(page.get_by_role("heading", name=id)).to_be_in_viewport()
    expect(tile(page, "Contacts")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_an_open_view_follows_the_stream_and_drops_an_id_that_is_forgotten(
    reader, site, graph, parts
):
    id = marked_up(3)
    page = reader.open(site.url + address(id))
    likely = card(page, "Likely next").get_by_role("link")
    expect(likely).to_have_text(best(graph.model, id))
    graph.learn(parts[1])
    reader.wait_a_minute()
    expect(likely).to_have_text(before := best(graph.model, id))

    likely.nth(1).focus()  # which holds the view still, but not against a forget
    page.request.post(f"{site.url}/forget", data={"id": before[0]}, headers=AUTHORISED)
    reader.wait_a_minute()
    expect(likely).to_have_text(best(graph.model, id))
    expect(page.locator("#profile")).not_to_contain_text(before[0])
    expect(page.locator(":focus")).to_have_text(before[1])


def test_a_slow_answer_is_never_shown_under_another_id(reader, site, graph):
    first, second, third = map(marked_up, (3, 4, 5))
    page, held = reader.open(site.url + address(first)), []
    likely = card(page, "Likely next").get_by_role("link")
    expect(likely).to_have_text(best(graph.model, first))
    page.route("**/person?*", lambda route: held.append(route), times=1)
    page.goto(site.url + address(second))
    expect(page.locator("#person h1")).to_have_text(second)
    expect(page.locator("#profile")).to_have_text("Loading…Refresh")
    wait_for(lambda: page.wait_for_timeout(10) or held, pause=0)  # or the third's might be held

    page.goto(site.url + address(third))
    expect(likely).to_have_text(best(graph.model, third))
    held[0].fulfill(response=page.request.get(held[0].request.url, headers=AUTHORISED))
    with page.expect_response("**/status?*"):
        reader.wait_a_minute()
    assert likely.all_inner_texts() == best(graph.model, third) != best(graph.model, second)


def test_a_bipartite_destination_has_a_view_and_is_forgotten_on_its_side(reader, site, stream):
    graph = graph_of(halves(stream)[0], bipartite=True)
    site.backend = replay_of(graph)
    page, [id, *_] = reader.open(site.url + address(3)), best(graph.model, 3)
    card(page, "Likely next").get_by_role("link").first.click()
    expect(tile(page, "Received")).to_have_text(str((halves(stream)[0].dst == int(id)).sum()))
    expect(card(page, "Likely next senders").get_by_role("link")).to_have_count(5)

    page.get_by_role("button", name="Forget…").click()
    expect(page.get_by_role("dialog")).to_contain_text("No file is changed.")
    page.get_by_role("button", name="Forget for good").click()
    expect(page.locator("#news")).to_contain_text("Forgotten.")
    assert (graph.model.knows(id, "src"), graph.model.knows(id, "dst")) == (True, False)


def test_an_id_too_large_for_a_javascript_number_stays_itself(reader, site):
    ids = 2**60 + np.arange(40) % 7
    graph = LiveGraph(LinkPredictor(), 0.999)
    graph.learn(Messages(ids, np.roll(ids, 1), np.arange(40.0), np.ones(40)))
    site.backend = replay_of(graph)
    page, alert = reader.open(site.url), graph.recent_alerts()[0]
    card(page, "Latest alerts").get_by_role("link").first.click()
    expect(page.locator("#person h1")).to_have_text(str(alert.src))
    expect(card(page, "Contacts")).to_contain_text(str(alert.dst))


def test_how_long_ids_and_a_stream_s_times_are_told(reader, site, graph):
    def call(module, function, *arguments):
        script = "async ([module, name, given]) => (await import(module))[name](...given)"
        return reader.page.evaluate(script, [f"/page/{module}.js", function, arguments])

    site.backend.source = site.backend.source._replace(calendar=Calendar("dates", BERLIN))
    expect(reader.open(site.url).locator("#clock")).to_contain_text("Europe/Berlin")
    assert call("words", "moment", 1700003000) == "15 Nov 2023, 00:03"
    assert call("words", "hoursAhead", 1700003000) == 1
    text = "ana@x.org wrote to bo@x.org (not ana@y.org) and a\u202eb"
    assert call("names", "abridged", text, ["bo@x.org", "a\u202eb"]) == (
        "ana@x.org wrote to bo (not ana@y.org) and \u2068a\u202eb\u2069"
    )


def test_quality_is_judged_only_on_enough_messages(reader, site, graph, parts):
    graph.quality = type(graph.quality)(time_share=math.inf)
    few = int(parts[1].time.searchsorted(parts[1].time[20]))
    graph.learn(parts[1].take(slice(few)))
    page = reader.open(site.url)
    expect(page.locator("#verdict")).to_contain_text("Too early to say.")
    expect(tile(page, "First guess right")).to_have_text("–")

    graph.learn(parts[1].take(slice(few, 400)))
    reader.wait_a_minute()
    page.get_by_text("Top ten").first.click()
    hits = graph.quality.summary()["metrics"]["hits_at_10"]
    expect(page.locator("#verdict")).to_contain_text(f"top ten guesses for {hits:.0%} of")
    expect(page.locator("#trend polyline")).to_have_count(5)
    expect(page.locator("#rankers")).to_contain_text("Whoever they were last in touch with")


@contextmanager
def playing(replay):
    thread = Thread(target=replay.run, args=(stopping := Event(),))
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def test_a_replay_is_paused_and_sped_up(reader, site):
    log = read_log({"src": list("abc"), "dst": list("bca"), "time": [0, 1e6, 2e6]})
    site.backend = replay = LiveReplay(graph_of(), log, "", 1, None)
    with playing(replay):
        page = reader.open(site.url)
        expect(page.locator("#state")).to_have_text("Playing")
        page.get_by_role("button", name="Pause").click()
        expect(page.locator("#state")).to_have_text("Paused")
        with page.expect_response("**/replay?*"):
            page.get_by_label("Speed").select_option("Full speed")
        expect(page.locator("#played-share")).to_have_text("1 of 3 messages")
        page.get_by_role("button", name="Play").click()
        wait_for(lambda: replay.progress().replay.played == 3)
        reader.wait_a_minute()
        expect(page.locator("#state")).to_have_text("Log ended")
        expect(page.locator("#played-time")).to_have_text("day 23, 03:33")


def test_without_a_token_a_replay_says_how_to_steer_it(reader, graph):
    with serving(replay_of(graph), Access(0)) as url:
        page = reader.open(url, token=None)
        expect(page.locator("#playback-note")).to_contain_text("STREAMLP_TOKEN")
        expect(page.get_by_role("button", name="Pause")).to_be_disabled()
        expect(page.get_by_label("Speed")).to_be_disabled()


def test_a_service_s_troubles_are_named(reader, site, graph, monkeypatch):
    def elsewhere(key):
        raise Elsewhere(site.url + "/other")

    monkeypatch.setattr(site.backend, "progress", lambda: Progress(True, held=7, skew=Skew(600, 1)))
    monkeypatch.setattr(site.backend, "graph", elsewhere)
    page = reader.open(f"{site.url}/?graph=acme")
    expect(page.locator("#trouble")).to_have_text(
        "Partition 1 is 10 minutes behind, and holds back 7 messages."
    )
    there = page.get_by_role("link", name="Open it at")
    expect(there).to_have_attribute("href", f"{site.url}/other/#graph=acme")
    monkeypatch.setattr(site.backend, "progress", lambda: Progress(ready=False))
    reader.wait_a_minute()
    expect(page.locator("#state")).to_have_text("Not ready")


def test_a_forget_in_a_snapshot_is_claimed_only_once_the_file_is_rewritten(reader, site, tmp_path):
    model, file = LinkPredictor(), tmp_path / "mail.streamlp"
    model.learn_many(["ana", "bo", "secret"], ["bo", "secret", "ana"], [1, 2, 3])
    model.save(file, notes={"source": "march.csv"})
    site.backend = SavedModel(file)
    page = reader.open(site.url + address("secret"))
    expect(page.locator("#state")).to_have_text("Saved model")
    page.get_by_role("button", name="Forget…").click()
    expect(page.get_by_role("dialog")).to_contain_text("rewrites mail.streamlp")

    moved = file.rename(tmp_path / "moved")
    page.get_by_role("button", name="Forget for good").click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing is forgotten")
    moved.rename(file)
    page.get_by_role("button", name="Forget for good").click()
    expect(page.locator("#news")).to_contain_text("gone from the model and from mail.streamlp")
    assert (files_with("secret", tmp_path), read_notes(file)) == ([], {"source": "march.csv"})
    expect(card(page, "Busiest lately").get_by_role("link")).to_have_count(2)
    assert "secret" not in page.url + page.content()
    expect(tile(page, "Alerts")).to_have_text("–")
    expect(page.locator("#incidents")).to_contain_text("does not mean that none happened")


def test_the_true_state_of_a_real_replay_that_ends_is_suspended_and_stops(reader, tmp_path):
    rows = "".join(f"secret-{i % 3},secret-{i % 5},{1.7e9 + i}\n" for i in range(200))
    (tmp_path / "log.csv").write_text("src,dst,time\n" + rows + "a,b,never\n" * 5)
    options = ["--skip-bad-rows", "--save", tmp_path / "model"]
    replay = Command(["replay", tmp_path / "log.csv", *options], tmp_path / "log", forked=True)
    try:
        page = reader.open(replay.ready().url, token=None)
        state = page.locator("#state")
        expect(state).to_have_text("Log ended")
        expect(tile(page, "Bad rows")).to_have_text("5")
        page.get_by_role("link", name="secret-1").first.click()
        page.get_by_role("button", name="Forget…").click()
        expect(page.get_by_role("button", name="Forget for good")).to_be_disabled()
        expect(page.get_by_role("dialog")).to_contain_text("STREAMLP_TOKEN")
        page.keyboard.press("Escape")

        replay.process.send_signal(signal.SIGSTOP)
        with reader.impatient():
            expect(state).to_have_text("Not answering")
        replay.process.send_signal(signal.SIGCONT)
        reader.wait_a_minute()
        expect(state).to_have_text("Log ended")
    finally:
        replay.process.send_signal(signal.SIGCONT)
        status = replay.end(signal.SIGINT)
    assert (status, LinkPredictor.load(tmp_path / "model").n_messages) == (0, 200)
    assert "secret-" not in replay.log and "STREAMLP_TOKEN" in replay.log
    reader.wait_a_minute()
    expect(state).to_have_text("Server gone")
    expect(page.locator("#trouble")).to_contain_text(re.compile(r"you see is from \d\d:\d\d"))
    expect(page.locator("#profile .stamp")).to_contain_text(re.compile(r"Updated at \d\d:\d\d"))

    # Another process at the same address, whose model lacks one of the ids on show.
    (model := LinkPredictor.load(tmp_path / "model")).forget("secret-2")
    model.save(tmp_path / "model")
    expect(page.locator("#profile")).to_contain_text("secret-2")
    with serving(SavedModel(tmp_path / "model"), Access(urlsplit(replay.url).port)):
        reader.wait_a_minute()
        expect(state).to_have_text("Saved model")
        expect(page.locator("#profile")).not_to_contain_text("secret-2")
        expect(page.locator("#trouble")).to_be_hidden()


def test_the_page_over_a_kafka_service_with_many_graphs(reader, deploy):
    kafka = deploy()
    kafka.send(*(message("ana", f"acme-{i}", i, team="acme") for i in range(3)), b"no JSON")
    kafka.send(message("ana", "secret", 1, team="<b>&#"), message("bo", "ana", 2, team="<b>&#"))
    service = kafka.serve("--graph-key", "team", env=WITH_TOKEN).ready()
    kafka.reader().at_least(5)
    page = reader.open(service.url)
    expect(page.locator("#state")).to_have_text("Live")
    expect(page).to_have_url(f"{service.url}/#graph=acme")
    expect(tile(page, "Bad records")).to_have_text("1")
    expect(card(page, "Lag")).to_contain_text("0 records unread")

    page.get_by_role("link", name="All graphs (2)").click()
    page.get_by_role("link", name="<b>&#").click()
    card(page, "Busiest lately").get_by_role("link", name="ana").click()
    expect(card(page, "Contacts").get_by_role("link")).to_have_text(["bo", "secret"])
    card(page, "Contacts").get_by_role("link", name="secret").click()
    page.get_by_role("button", name="Forget…").click()
    page.get_by_role("button", name="Forget for good").click()
    expect(page.locator("#news")).to_contain_text("from the state folder")
    assert files_with("secret", kafka.folder) == []  # which has the service's log too

    service.http.delete("/graph", params={"graph": "<b>&#"}).raise_for_status()
    reader.wait_a_minute()
    expect(page.locator("#no-graph")).to_contain_text("it has been deleted")
