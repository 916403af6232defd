"""The reports in a real browser."""

import json
import re
from itertools import pairwise

import pandas as pd
import pytest

from streamlp.evaluation.published import streams
from streamlp.io.reading import read_log
from streamlp.simulation import simulate

TAG = "<script>document.title='run'</script>@<img src=x>"
A4_WIDTH = 703  # in pixels, inside the margins
CLIPPED = """() => [...document.querySelectorAll("html, .card, .tile, .scroll, th, td")]
    .filter(part => part.scrollWidth > part.clientWidth + 1).map(part => part.innerText)"""


@pytest.fixture
def open_report(streamlp, window, tmp_path):
    """Runs a command, and opens its report. It must fit a desk, a phone and a sheet of A4."""

    def run(*arguments):
        code, out, err = streamlp(*arguments, "--report", "r.html", "--json")
        assert code == 0, err
        page, events = window.new_page(), []
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.goto((tmp_path / "r.html").as_uri())
        assert events == [page.url]  # nothing else was loaded, blocked or complained of
        for media, width in (("print", A4_WIDTH), ("screen", 1280), ("screen", 390)):
            page.emulate_media(media=media)
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate(CLIPPED) == []
        assert not re.search(r"\bnan\b|None\b(?![,\n]| of| was)", page.inner_text("main"))
        return page, json.loads(out)

    return run


def write_log(size, nodes, **columns):
    table = pd.DataFrame(simulate(size, nodes)._asdict()).astype({"time": int})
    table.assign(**columns).to_csv("log.csv", index=False)
    return "log.csv"


def test_the_page_has_every_part_and_users_text_stays_text(open_report, tmp_path):
    table = pd.DataFrame(simulate(6000, 150)._asdict()).astype({"time": int})
    table.loc[3000:4500, "dst"] = table["dst"].sample(1501, random_state=0).to_numpy()
    table["src"], table["dst"] = (TAG + table[end].astype(str) for end in ("src", "dst"))
    (tmp_path / "<b>.csv").write_text(table.to_csv(index=False) + "a,b,<i>noon,1\n")
    options = ("--skip-bad-rows", "--seed", 4, "--incidents", "i.csv")
    options += ("--save", "my model", "--time-zone", "Asia/Tokyo")
    page, result = open_report("replay", "<b>.csv", *options)

    sections = page.eval_on_selector_all("section", "all => all.map(each => each.id)")
    assert " ".join(sections) == "verdict curves groups network incidents rivals scores run"
    verdict = result["verdict"]
    assert page.locator("h2").first.inner_text() == verdict["summary"]
    for sentence in (verdict["how_much"], verdict["how_sure"], *verdict["weaknesses"]):
        assert sentence in page.inner_text("#verdict")
    low, high = result["intervals"]["mrr"]
    tile = page.locator(".tile").first.inner_text()
    assert f"{result['metrics']['mrr']:.3f}" in tile and f"{low:.3f}–{high:.3f}" in tile
    assert f"{max(rival['mrr'] for rival in result['rivals'].values()):.3f}" in tile
    assert all(line.bounding_box()["width"] > 50 for line in page.locator(".line.c0").all())
    assert f"{result['links']:,} links" in page.inner_text(".stages > :last-child")
    assert "--seed 4" in page.inner_text("#run") and "seed=4" in page.inner_text("#run")
    assert "streamlp explore 'my model' --time-zone Asia/Tokyo\n" in page.inner_text("#run")

    marks = [mark.bounding_box() for mark in page.locator(".mark text").all()]
    assert marks and all(a["x"] + a["width"] < b["x"] for a, b in pairwise(marks))
    assert len(re.findall(r"\d{4}-\d\d-\d\d", page.inner_text("#drifts"))) == len(marks)

    assert page.locator("script, img, b, i").count() == 0
    assert page.title() == "<b>.csv · streamlp"
    incidents = pd.read_csv("i.csv")[:10]
    for row, incident in zip(
        page.locator(".incidents li").all(), incidents.itertuples(), strict=True
    ):
        assert incident.account in row.inner_text() and incident.reason in row.inner_text()
    assert page.inner_text("#incidents").count(TAG) <= 20
    assert page.locator(".account").first.bounding_box()["height"] < 70  # three lines, on a phone
    assert page.content().count("document.title") == page.inner_text("#incidents").count(TAG)
    assert "line 6002" in page.inner_text("#rejections")

    # Printing drops backgrounds, so a legend's colours must not be one, nor the ink light.
    page.emulate_media(media="print", color_scheme="dark")
    keys = page.eval_on_selector_all(
        "#curves .legend li",
        """all => all.map(key => getComputedStyle(key, "::before"))
            .filter(key => parseFloat(key.borderTopWidth)).map(key => key.borderTopColor)""",
    )
    assert len(set(keys)) == 5
    assert page.evaluate("getComputedStyle(document.body).color") == "rgb(23, 28, 40)"
    assert 3 <= len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 6


def test_sixty_rows_get_no_figure_but_an_interval(open_report):
    page, result = open_report("replay", write_log(60, 8))
    assert page.locator("h2").first.inner_text() == "Too little data to judge the model."
    assert "only 9 messages" in page.inner_text("#verdict")
    assert page.locator(".tile, .best, .good, strong").count() == 0
    low, high = result["intervals"]["hits_at_10"]
    assert f"{low:.2f}–{high:.2f}" in page.inner_text("#rivals")
    assert not re.search(r"0\.\d{3}", page.inner_text("main"))


def test_a_validation_run_in_years_spans_what_was_replayed(open_report):
    log = write_log(1000, 40, time=lambda table: 2000 + table.index // 50)
    page, _ = open_report("replay", log, "--part", "validation", "--bipartite")
    assert "streamlp explore SNAPSHOT\n" in page.inner_text("#run")
    assert "850 messages" in page.inner_text("header")
    assert "from 2000 to 2016." in page.inner_text("header")
    assert page.locator(".stages h4").all_inner_texts() == ["2001", "2006", "2016"]


def test_a_horizon_report_states_its_question_and_chance_level(open_report):
    options = ("--protocol", "in-touch", "--horizon", "2d")
    page, result = open_report("replay", write_log(2500, 120), *options)
    assert "another message within 2 days?" in page.inner_text(".question")
    for tile, chance in zip(
        page.locator(".tile").all(), (0.5, result["talked_share"]), strict=True
    ):
        assert f"Chance\n{chance:.3f}" in tile.inner_text()


@pytest.mark.parametrize(("protocol", "record"), [("dyglib", "0.993"), ("tgb", "0.828")])
def test_a_known_stream_stands_beside_its_records(open_report, monkeypatch, protocol, record):
    log = read_log(write_log(1300, 60))
    monkeypatch.setitem(streams.KNOWN, "Wikipedia", (log.size, streams.fingerprint(log)))
    page, result = open_report("replay", "log.csv", "--protocol", protocol)
    assert "behind the published records" in page.locator("h2").first.inner_text()
    assert page.locator("#published .best").first.inner_text() == record
    assert f"Best published\n{record}" in page.locator(".tile").first.inner_text()
    places = [each["place"] for each in result["verdict"]["published"]["records"].values()]
    assert page.locator("#verdict .good").count() == places.count("ahead")  # not over EdgeBank


def test_a_study_cites_its_paper_and_spells_out_its_measures(open_report):
    page, result = open_report("study", "b", write_log(3000, 100), "--workers", 1)
    assert "Dong, Li, Yin, Le and Rui (2013)" in page.inner_text("header")
    assert page.locator("h2").first.inner_text() == result["verdict"]
    assert "Katz index with node guidance, against Katz index" in page.inner_text("#claims")
