import json
import pickle

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from streamlp import LinkPredictor, read_log
from streamlp.features.scaling import scaled, scaling_of
from streamlp.features.selection import FeatureSet
from streamlp.simulation import simulate
from streamlp.studies import a, a_samples
from streamlp.studies.a_classifiers import CLASSIFIERS, CrossValidate, Prequential
from streamlp.studies.a_samples import ALPHAS, WEIGHTED, describe, draw_samples
from streamlp.studies.numbering import in_numbers


@pytest.fixture(scope="module")
def messages():
    messages = simulate(1500)
    return in_numbers(messages._replace(time=np.arange(1500) // 5 * 600.0))


def test_the_paper_s_formula_on_its_data(data_file):
    messages = in_numbers(read_log(data_file("CollegeMsg.txt.gz")).messages())
    samples, population = draw_samples(messages, True, None, 0)
    assert population[:3] == (1899, 20_296, 20_182)
    assert len(samples.time) == 20_182


@pytest.mark.parametrize("directed", [True, False])
def test_links_are_first_messages_and_the_others_never_link(messages, directed):
    first, born = {}, {}
    for src, dst, time, _ in zip(*messages, strict=True):
        for pair in [(src, dst)] if directed else [(src, dst), (dst, src)]:
            first.setdefault(pair, time)
        born.setdefault(src, time), born.setdefault(dst, time)
    samples, _ = draw_samples(messages, directed, None, 0)
    assert len(samples.time) > 100
    for src, dst, time in zip(*samples, strict=True):
        link, anyone, same_sender = zip(src, dst, strict=True)
        assert first[link] == time and same_sender[0] == link[0]
        for x, y in (anyone, same_sender):
            assert x != y and (x, y) not in first and (y, x) not in first and born[y] < time
        assert born[anyone[0]] < time


def test_features_are_taken_before_the_link_s_timestamp(messages):
    samples, _ = draw_samples(messages, True, 60, 0)
    described, names = describe(messages, samples, True, map), [*WEIGHTED, "neumann", "cn"]
    scaling = scaling_of(FeatureSet(names).features)
    for row in range(30, 60, 3):
        model, time = LinkPredictor(), samples.time[row]
        model.freeze()
        model.learn_many(*messages.take(messages.time < time))
        for alpha, found in (
            (1, described.columns(",".join(names))[row]),
            (-0.3, described.weighted_by_alpha[row, :, ALPHAS.index(-0.3)]),
        ):
            values = model.measures_many(
                samples.src[row], samples.dst[row], time, names, alpha=alpha
            )
            expected = scaled(scaling, np.column_stack(list(values.values())).astype(np.float32))
            assert found == pytest.approx(expected[: len(found), : found.shape[1]], abs=1e-5)


@pytest.mark.parametrize("name", [*CLASSIFIERS, "prequential"])
def test_classifiers_find_a_signal_and_none_in_noise(name):
    noise = np.random.default_rng(0).normal(size=(600, 2, 2)).astype(np.float32)

    def auc(values):
        job = CrossValidate(values, name, 0)
        job = Prequential(values, np.arange(600) // 2, 0) if name == "prequential" else job
        return roc_auc_score(np.repeat([1, 0], 600), job.run().ravel())

    assert 0.43 < auc(noise) < 0.57
    assert auc(noise + np.float32([[2], [0]])) > 0.9


def quick_and_backwards(function, jobs):
    """As a cluster might run them, but with the quickest classifier in place of every one."""
    jobs = [CrossValidate(j.values, "LDA", j.seed) if type(j) is CrossValidate else j for j in jobs]
    return [function(pickle.loads(pickle.dumps(job))) for job in reversed(jobs)][::-1]


def test_the_command(streamlp, monkeypatch, tmp_path):
    monkeypatch.setattr("streamlp.cli.studying.with_progress", lambda _: quick_and_backwards)
    monkeypatch.setattr(a_samples, "_SEGMENTS", 3)
    streamlp("simulate", "<b>.csv", "--messages", 1000)
    options = ("--samples", 100, "--workers", 1, "--json", "--report", "a.html")
    code, out, err = streamlp("study", "a", "<b>.csv", *options)
    assert code == 0, err
    result, page = json.loads(out), (tmp_path / "a.html").read_text()
    assert result["samples"] == 100 and result["published"]["auc"]["all"]["RF"] == 0.937
    assert list(result["results"]) == list(a.FEATURE_SETS)
    assert result["results"]["everything"]["LDA"]["auc"] > 0.6
    assert page.count("<svg") >= 3 and "&lt;b&gt;.csv" in page and "<b>" not in page


def test_too_little_data_is_refused():
    for log in ([("a", "a", 1)], [("a", "b", 1), ("b", "c", 2)]):
        with pytest.raises(ValueError, match="needs 50 links"):
            a.study_a(log)
