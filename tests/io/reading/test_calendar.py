"""A log tells its times as they were written."""

import pytest

from streamlp import read_log

MARCH = [f"2024-03-{day} 00:30" for day in range(11, 20)]


@pytest.mark.parametrize(
    ("times", "options", "first", "last"),
    [
        (range(2006, 2020), {}, "2006", "2019"),
        (["1970-01-01 00:00", *MARCH], {}, "1970-01-01 00:00 UTC", "2024-03-19 00:30 UTC"),
        ([0, 1.7e9, 1.7e9 + 60], {}, "1970-01-01 00:00 UTC", "2023-11-14 22:14 UTC"),
        (["1965-05-01", "1966-05-01"], {}, "1965-05-01 00:00 UTC", "1966-05-01 00:00 UTC"),
        (MARCH, {"time_zone": "europe/berlin"}, "2024-03-11 00:30 CET", "2024-03-19 00:30 CET"),
        ([0, 9e7, 93_786_455], {}, "day 0, 00:00", "day 1,085, 11:47"),
        ([45_000, 45_001.5], {"time_unit": "d"}, "day 45,000, 00:00", "day 45,001, 12:00"),
        ([0, 20, 61.5], {}, "0 s", "61.5 s"),
    ],
)
def test_times_are_told_in_the_logs_own_terms(tmp_path, times, options, first, last):
    path = tmp_path / "log.csv"
    path.write_text("src,dst,time\n" + "".join(f"a,b,{time}\n" for time in times))
    log = read_log(path, **options)
    assert [log.calendar.moment(log.time_quantile(end)) for end in (0, 1)] == [first, last]
