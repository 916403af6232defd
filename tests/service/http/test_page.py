"""The live page in a real browser, and `streamlp replay --port` behind it."""

import re
import shutil
import signal

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from replay.broker.harness import Command, wait_for
from streamlp import LinkPredictor
from streamlp.alerts import AlertBudget
from streamlp.service.http.access import Access
from streamlp.service.http.api import serving
from streamlp.service.http.backend import Progress
from streamlp.service.live_replay import LiveReplay
from streamlp.service.state.live_graph import LiveGraph
from streamlp.service.state.skew import Skew
from tests.service.expected import TOKEN


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def marked_up(number):
    return f"<img src={number}>"


def test_a_live_replay_shows_quality_alerts_and_recommendations(browser, stream, tmp_path):
    messages = stream._replace(
        src=list(map(marked_up, stream.src)), dst=list(map(marked_up, stream.dst))
    )
    rows = (f"{src},{dst},{time}\n" for src, dst, time, _ in zip(*messages, strict=True))
    (tmp_path / "log.csv").write_text("src,dst,time\n" + "".join(rows))
    options = ["--speed", np.ptp(stream.time) / 2, "--alerts", 0.1, "--save", tmp_path / "model"]
    replay = Command(
        ["replay", tmp_path / "log.csv", *options], tmp_path / "replay.log", forked=True
    )
    page, problems = browser.new_page(viewport={"width": 390, "height": 800}), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    try:
        wait_for(lambda: "played to its end" in replay.ready().status()["source"])
        page.goto(replay.url)
        expect(page.locator("#messages")).to_have_text(f"{stream.size:,}")
        expect(page.locator("#quality tr").first).to_contain_text(re.compile(r"streamlp0\.\d{3}"))
        expect(page.locator("#quality")).to_contain_text("Recent contact")

        sender = page.locator("#recent-alerts button").first
        sender.click()
        model = LinkPredictor()
        model.learn_many(*messages)
        best = [dst for dst, _ in model.recommend(sender.inner_text(), 6)]
        expect(page.locator("#recommendations button")).to_have_text(best)
        expect(page.locator("#recommendations .note").first).not_to_be_empty()
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        assert problems == []
    finally:
        status = replay.end(signal.SIGINT)
    assert status == 0
    assert LinkPredictor.load(tmp_path / "model").recommend(best[0]) == model.recommend(best[0])
    expect(page.locator("#state")).to_have_text("The service does not answer.")


def test_the_page_asks_for_the_token_and_names_a_partition_that_is_behind(browser, monkeypatch):
    monkeypatch.setattr(LiveReplay, "progress", lambda _: Progress(True, held=7, skew=Skew(600, 1)))
    backend = LiveReplay(LiveGraph(LinkPredictor(), AlertBudget()), "Our topic")
    with serving(backend, Access(0, token=TOKEN)) as url:
        page = browser.new_page()
        page.goto(url)
        for token, state in [("wrong", "That is not the token."), (TOKEN, "Running.")]:
            expect(page.locator("main")).to_be_hidden()
            page.get_by_label("Token").fill(token)
            page.get_by_role("button", name="Sign in").click()
            expect(page.locator("#state")).to_have_text(state)
        expect(page.locator("#messages")).to_have_text("0")
        behind = "Partition 1 is 600 s behind, and 7 messages wait for it."
        expect(page.get_by_text(behind)).to_be_visible()
