import pandas as pd
import polars as pl
import pytest

from streamlp import LinkPredictor, evaluate, read_log, sweep, write_report
from streamlp.simulation import simulate

TAG = "<img src=x>"
FRAME = pd.DataFrame(simulate(600, 30)._asdict())
FRAME = FRAME.assign(src=TAG + FRAME.src.astype(str), dst=TAG + FRAME.dst.astype(str))


def test_the_report_is_of_the_evaluation_that_is_returned(tmp_path):
    result = write_report(
        FRAME, tmp_path / "mail.html", model := LinkPredictor(), part="validation"
    )
    assert result.metrics == evaluate(FRAME, part="validation").metrics
    page = (tmp_path / "mail.html").read_text("utf-8")
    assert (
        result.estimates["streamlp"]["mrr"].range in page and f"{model.n_messages} messages" in page
    )
    assert TAG not in page
    table = pl.DataFrame(result.table())
    assert dict(table["metric", "streamlp"].rows()) == result.metrics


@pytest.mark.parametrize(
    ("name", "cause"), [("log.csv", "in .html"), ("no/r.html", "cannot write")]
)
def test_a_bad_path_is_refused_before_the_work(tmp_path, name, cause):
    with pytest.raises(ValueError, match=cause):
        write_report(FRAME, tmp_path / name, model := LinkPredictor())
    assert model.n_messages == 0


def test_results_show_themselves_in_short_and_as_text():
    log, model = read_log(FRAME), LinkPredictor()
    results = {
        "Log of 600 messages": log,
        "Messages in 600 rows": log.messages(),
        "Evaluation of the test part": evaluate(log, model),
        "Sweep of 2 trials with 1 seed": sweep(log, {"retention": [None, "7d"]}, seeds=1),
        "probability": model.explain(FRAME.src[599], FRAME.dst[599]),
    }
    for caption, result in results.items():
        assert repr(result).startswith(caption) and len(repr(result)) < 2000
        assert f"<caption>{caption}" in result._repr_html_() and TAG not in result._repr_html_()
