from datetime import UTC, datetime

import pytest

from streamlp.stream.times import DAY, YEAR

MOMENT = datetime(2024, 3, 13, 17, 5, tzinfo=UTC).timestamp()


@pytest.fixture
def times(read):
    def of(*values, **options):
        text = "src\tdst\ttime\n" + "".join(f"a\tb\t{value}\n" for value in values)
        return read(text, **options).messages().time.tolist()

    return of


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-03-13T17:05:00Z",
        "2024-03-13 17:05",
        "2024-03-13T22:35:00.000+05:30",
        "2024-03-13 12:05:00 -0500",
        "2024-03-13 17:05:00 UTC",
        "2024-03-13 18:05:00 Europe/Berlin",
        "2024/03/13 17:05",
        "2024-03-13 5:05 PM",
        "13.03.2024 17:05",
        "13.3.24 17:05",
        "13/03/2024 17:05:00",
        "3/13/24 5:05 PM",
        "3/13/2024, 5:05:00\u202fpm",
        "13-Mar-2024 17:05",
        "March 13, 2024 at 5:05 PM",
        "Wed, 13 Mar 2024 17:05:00 GMT",
        "Wed Mar 13 18:05:00 +0100 2024",
        "1710349500",
        "1710349500000",
        "1710349500000000",
        "1710349500000000000",
        "1.710349500000000000e+09",
    ],
)
def test_spellings_of_one_moment(times, spelling):
    assert times(spelling) == [MOMENT]


def test_close_times_stay_apart(times):
    first, second = times(1700000001, 1700000060)
    assert second - first == 59


def test_declared_milliseconds_give_exactly_the_seconds(times):
    seconds = range(0, 100_000, 997)
    assert times(*(1000 * s for s in seconds), time_unit="ms") == list(seconds)


def test_years(times):
    assert times(1999, 2012) == times(1999, 2012, time_unit="y") == [1999 * YEAR, 2012 * YEAR]
    assert times(1999, 2012, time_unit="s") == [1999, 2012]
    assert times(0, 1999, 2012) == [0, 1999, 2012]


def test_the_zone_applies_only_to_dates_without_one(times):
    summer = datetime(2024, 7, 13, 16, 5, tzinfo=UTC).timestamp()
    zone = {"time_zone": "Europe/Berlin"}
    assert times("2024-03-13 18:05", "2024-03-13T17:05Z", **zone) == [MOMENT, MOMENT]
    assert times("13.03.2024 18:05", "13.07.2024 18:05", **zone) == [MOMENT, summer]


def test_a_date_without_a_zone_does_not_borrow_its_neighbours(times):
    dates = ("13.03.2024 22:05 +0500", "13.03.2024 18:05")
    assert times(*dates, time_zone="Europe/Berlin") == [MOMENT, MOMENT]


def test_a_late_row_settles_day_and_month(times):
    assert times(*["01/02/1970"] * 3000, "01/13/1970")[0] == DAY
    assert times(*["01/02/1970"] * 3000, "13/01/1970")[-1] == 31 * DAY


def test_a_late_midnight_may_lack_its_clock(times):
    assert times(*["13.01.1970 10:00"] * 3000, "02.01.1970")[0] == DAY


@pytest.mark.parametrize(
    ("values", "remedy", "options", "first"),
    [
        (["02/01/1970", "03/04/1970"], "%d/%m/%Y.*%m/%d/%Y", {"date_format": "%d/%m/%Y"}, DAY),
        (["02/01/1970", "1970-03-04"], "date_format=", {"date_format": "%d/%m/%Y"}, DAY),
        (["13-03-24 17:05"], "%y-%m-%d", {"date_format": "%d-%m-%y %H:%M"}, MOMENT),
        (["19700102", "19700315"], "date_format='%Y%m%d' ", {"date_format": "%Y%m%d"}, DAY),
        (["45364.5", "45365"], "time_unit='d'", {"time_unit": "d"}, 45364.5 * DAY),
        (["200000000000"], "time_unit=", {"time_unit": "ns"}, 200),
        (["1970 002"], "date_format=", {"date_format": "%Y %j"}, DAY),
    ],
)
def test_doubtful_times_are_refused_until_an_option_settles_them(
    times, values, remedy, options, first
):
    with pytest.raises(ValueError, match=remedy):
        times(*values)
    assert times(*values, **options)[0] == first


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("1710349500", "1710349500000"),
        ("1710349500000", "1710349500"),
        ("1710349500000", "1.71035E+12"),
        ("1710349500", "2024-03-13"),
        ("2024-03-13", "1710349500"),
        ("2024-03-13", "2024-02-30"),
        ("2024-03-13", "20240314"),
        ("2024-03-13", "2024-03-13 17.05"),
        ("2024-03-13", "infinity"),
        ("2024-03-13", "0001-01-01T00:00:00"),
        ("2024-03-13", "2024-03-13 17:05:00 BST"),
        ("13/03/2024", "03/13/2024"),
    ],
)
def test_a_time_unlike_the_others_is_a_bad_row(times, good, bad):
    with pytest.raises(ValueError, match="line 3: time"):
        times(good, bad, good)


@pytest.mark.parametrize(
    "options",
    [
        {"time_unit": "fortnights"},
        {"time_zone": "BST"},
        {"time_zone": "Europe/Atlantis"},
        {"encoding": "runes"},
        {"columns": "src,dst"},
        {"columns": "src,dst,time,weight"},
        {"columns": "src,dst,time", "src_column": "src"},
        {"weight_column": "size"},
        {"date_format": "%Y-%m-%d"},
        {"date_format": "%Q"},
    ],
)
def test_a_wrong_option_is_named(times, options):
    with pytest.raises(ValueError, match=next(iter(options)) + "="):
        times(5, **options)
