import json
from email.utils import formatdate

import pytest

from streamlp import LinkPredictor, read_log
from streamlp.stream.times import DAY, YEAR

START, IN_2099, IN_2020 = 1_082_000_000, 4_070_908_800, 1_600_000_000


def rows(size):
    return [(f"p{i % 7}", f"p{i % 5 + 7}", START + 3600 * i) for i in range(size)]


@pytest.mark.parametrize("size", [5, 200])
@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("wrong", [[IN_2099], [IN_2020], [IN_2099, IN_2020]])
def test_a_row_dated_far_ahead_takes_its_earlier_neighbours_time(size, step, wrong):
    given = rows(size)
    given[3:3] = [("odd", ["p1", "p2"], time) for time in wrong]
    log = read_log(given[::step])
    messages = log.messages()
    assert set(messages.time[messages.src == "odd"]) == {given[2][2]}
    assert (log.size, log.early) == (size + 2 * len(wrong), len(wrong))
    assert "dated far ahead (row " in log.description


@pytest.mark.parametrize("wrong", [IN_2099, 2_600_000_000])
def test_many_rows_in_the_future_amid_the_others(wrong):
    given = rows(100)
    given[5:85:4] = [(a, b, wrong + time - START) for a, b, time in given[5:85:4]]
    log = read_log(given)
    assert (log.early, log.time_quantile(1)) == (20, given[-1][2])


def test_a_wrong_year_among_years():
    years = [2006 + i // 50 for i in range(200)]
    log = read_log([("a", "b", year) for year in [*years[:120], 2099, *years[120:]]])
    assert (log.early, log.time_quantile(1)) == (1, 2009 * YEAR)


def test_a_real_gap_may_reach_the_future():
    assert read_log(rows(200) + [(a, b, time + 45 * YEAR) for a, b, time in rows(20)]).early == 0


def test_at_the_end_of_a_file_only_the_future_is_wrong():
    assert read_log([*rows(200), ("a", "b", IN_2099)]).time_quantile(1) == rows(200)[-1][2]
    assert read_log([*rows(200), ("a", "b", IN_2020)]).time_quantile(1) == IN_2020


@pytest.mark.parametrize("gap", [10 * YEAR, 20 * YEAR])
def test_a_real_gap_is_left_alone_in_any_order(gap):
    given = rows(200) + [(a, b, time + gap) for a, b, time in rows(20)]
    log = read_log(sorted(given))
    assert (log.early, log.messages().time.tolist()) == (0, [row[2] for row in given])


def test_so_is_one_with_many_rows_at_a_single_time():
    assert read_log(sorted(rows(200) + [(a, b, IN_2020) for a, b, _ in rows(20)])).early == 0


def mbox(path, days):
    mails = [(f"p{day % 3}", f"p{day % 4 + 3}", START + day * DAY) for day in range(days)]
    mails.insert(9, ("odd", "p1", IN_2099))
    path.write_text(
        "".join(
            f"From x Mon Jan  1 10:00:00 2024\nFrom: {src}@x.org\nTo: {dst}@x.org\n"
            f"Date: {formatdate(time)}\n\ntext\n\n"
            for src, dst, time in mails
        )
    )


def test_a_mail_dated_2099_is_named_and_a_grown_mailbox_resumes(streamlp, tmp_path):
    mbox(tmp_path / "mail", 20)
    _, out, err = streamlp("replay", "mail", "--save", "model", "--json")
    assert "line 64: 2099-01-01" in err
    assert json.loads(out)["early"] == 1
    assert LinkPredictor.load(tmp_path / "model").clock == START + 19 * DAY
    mbox(tmp_path / "mail", 30)
    _, out, _ = streamlp("replay", "mail", "--resume", "model", "--overlap", "skip", "--json")
    assert json.loads(out)["messages"] == 10


def test_so_does_one_whose_snapshot_ends_on_the_wrong_date(streamlp, tmp_path):
    model = LinkPredictor()
    model.learn_many("a", "b", [*(START + day * DAY for day in range(20)), IN_2099])
    model.save(tmp_path / "model")
    mbox(tmp_path / "mail", 30)
    streamlp("replay", "mail", "--resume", "model", "--overlap", "skip", "--save", "model")
    model = LinkPredictor.load(tmp_path / "model")
    assert (model.n_messages, model.clock, model.n_late) == (31, START + 29 * DAY, 0)
