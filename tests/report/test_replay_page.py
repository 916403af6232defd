import json
import shutil

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from streamlp.evaluation.protocols import PROTOCOLS
from streamlp.simulation import simulate

TAG = "<script>document.title='run'</script><img src=x>"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_report(streamlp, browser, tmp_path):
    """Replays a log with markup in its name, its ids and a bad row, and opens the report."""
    table = pd.DataFrame(simulate(6000, 150)._asdict()).astype({"time": int})
    table.loc[3000:4500, "dst"] = table["dst"].sample(1501, random_state=0).to_numpy()
    table["src"], table["dst"] = (TAG + table[end].astype(str) for end in ("src", "dst"))
    (tmp_path / "<b>.csv").write_text(table.to_csv(index=False) + "a,b,<i>noon,1\n")

    def run(*options, width=1200):
        arguments = ("<b>.csv", "--skip-bad-rows", "--report", "r.html", "--json", *options)
        code, out, err = streamlp("replay", *arguments)
        assert code == 0, err
        page, events = browser.new_page(viewport={"width": width, "height": 800}), []
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.goto((tmp_path / "r.html").as_uri())
        assert events == [page.url]  # nothing else was loaded, blocked or complained of
        assert page.evaluate("document.documentElement.scrollWidth") == width
        return page, json.loads(out)

    return run


@pytest.mark.parametrize("width", [1200, 360])
def test_the_page_has_every_part_and_fits_the_window(open_report, width):
    page, result = open_report("--seed", 4, width=width)
    assert page.locator("h3").all_inner_texts() == [
        "Learning curve",
        "Surprise and drift",
        "ROC",
        "Precision and recall",
        "Calibration",
        "Repeated links",
        "New links",
        "By sender activity",
        "Feature importance",
        "Most surprising messages",
        "The data",
        "To repeat it",
    ]
    low, high = result["intervals"]["mrr"]
    tile = page.locator(".tile").first.inner_text()
    assert f"{result['metrics']['mrr']:.3f}" in tile and f"{low:.3f}–{high:.3f}" in tile
    assert f"{max(rival['mrr'] for rival in result['rivals'].values()):.3f}" in tile
    assert page.locator(".mark").count() == 2 * len(result["drifts"]) > 0
    assert all(line.bounding_box()["width"] > 50 for line in page.locator(".line.c0").all())
    assert "--seed 4" in page.inner_text("#run") and "seed=4" in page.inner_text("#run")

    assert page.locator("script, img, b, i").count() == 0
    assert page.title() == "<b>.csv · streamlp"
    assert TAG in page.inner_text("#surprising")
    assert "line 6002" in page.inner_text("#rejections")


@pytest.mark.parametrize(
    ("protocol", "metric"), [("dyglib", "ap"), ("tgb", "mrr"), ("in-touch", "auc")]
)
def test_the_other_protocols_have_a_page_too(open_report, protocol, metric):
    page, result = open_report("--protocol", protocol)
    assert page.locator(".tile .value").first.inner_text() == f"{result['metrics'][metric]:.3f}"
    assert PROTOCOLS[protocol].rivals in page.inner_text("#rivals")
