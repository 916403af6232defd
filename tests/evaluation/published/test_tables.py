import pytest

from replay import records
from replay.tables import DOCS
from streamlp import LinkPredictor, evaluate


@pytest.fixture(scope="module")
def results(tying_stream):
    return {
        setup: [evaluate(tying_stream, protocol=protocol, frozen=setup.frozen)]
        for protocol in records.TABLES
        for setup in records.setups(protocol, ["Wikipedia"])
    }


def test_the_tables_set_our_figures_beside_the_streams_published_ones(results):
    def table(protocol, frozen):
        [result] = results[records.Setup(protocol, "Wikipedia", frozen)]
        tables = [
            tabulate(results, ["Wikipedia"]) for tabulate in records.TABLES[protocol].values()
        ]
        return "\n".join(tables), result.metrics

    text, ours = table("dyglib", True)
    row, lifted = [line for line in text.splitlines() if "| historical" in line]
    divided, raw = (100 * ours[f"historical_ap{end}"] for end in ("", "_by_raw_rate"))
    assert row.startswith(f"| Wikipedia | historical | {divided:.2f} | {raw:.2f} |")
    assert lifted.startswith(
        f"| Wikipedia | historical | 93.28 | {100 * ours['historical_ap_new_first']:.2f} |"
    )
    assert row.endswith("| – | **93.28** | – |")
    alone = [f"{100 * ours[name]:.2f}" for name in ("ap_by_rate", "historical_ap", "inductive_ap")]
    assert f"| Wikipedia | `rate` / the stream's | {' | '.join(alone)} |" in text
    text, ours = table("tgb", True)
    assert f"| streamlp, frozen | {100 * ours['mrr']:.2f} |" in text and "| 82.84 |" in text
    text, ours = table("next", False)
    assert f"| {ours['mrr']:.3f} ± " in text


def test_a_stream_of_few_timestamps_is_given_by_its_first_seed_and_over_all(tying_stream):
    runs = [evaluate(tying_stream, LinkPredictor(seed=seed)) for seed in range(2)]
    results = dict.fromkeys(records.setups("next", ["USLegis"]), runs)
    first, second = (run.metrics["mrr"] for run in runs)
    assert f"| {first:.3f} ± " in records.next_table(results, ["USLegis"])
    row = f"| USLegis, undirected | {(first + second) / 2:.3f} ({min(first, second):.3f}–"
    assert row in records.seeds_table(results, ["USLegis"])


def test_tgb_runs_with_separate_ids_as_well_unless_the_stream_is_bipartite():
    separate = {s.stream for s in records.setups("tgb", list(records.STREAMS)) if s.separate_ids}
    assert separate == {"CollegeMsg", "Enron"}


def test_every_table_has_its_place_in_the_docs():
    page = (DOCS / "accuracy.md").read_text("utf-8")
    for tables in records.TABLES.values():
        assert all(f"<!-- figures: {section} -->" in page for section in tables)
