import random
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from streamlp import read_log
from streamlp.cli.studying import time_of
from streamlp.stream.times import SECONDS_PER_UNIT, duration, parse_time, seconds, seconds_array

NEW_YEAR = 1_704_067_200  # 2024-01-01 00:00 UTC


@pytest.mark.parametrize(
    "time",
    [
        *[NEW_YEAR, np.int32(NEW_YEAR), Decimal(NEW_YEAR), date(2024, 1, 1)],
        *[datetime(2024, 1, 1), datetime(2024, 1, 1, tzinfo=UTC)],
        datetime(2024, 1, 1, 5, 30, tzinfo=timezone(timedelta(hours=5.5))),
        datetime(2023, 12, 31, 19, tzinfo=ZoneInfo("America/New_York")),
        *[pd.Timestamp("2024-01-01"), pd.Timestamp("2024-01-01 09:00", tz="Asia/Tokyo")],
        *[np.datetime64("2024"), np.datetime64("2024-01-01", "ns")],
        *[timedelta(seconds=NEW_YEAR), np.timedelta64(NEW_YEAR * 10**9, "ns")],
    ],
)
def test_spellings_of_one_time(time):
    assert seconds(time) == NEW_YEAR
    assert seconds_array(np.array([time])).tolist() == [NEW_YEAR]


@pytest.mark.parametrize("text", ["2024-03-01 10:00:00.123456789", "1950-03-01 10:00:00.7"])
def test_a_fraction_is_the_same_alone_and_in_a_column(text):
    assert seconds(pd.Timestamp(text)) == seconds_array(np.array([text], "datetime64[ns]"))[0]


def test_the_repeated_hour_of_autumn_is_two_hours():
    first = pd.Timestamp("2024-11-03 05:30", tz="UTC").tz_convert("America/New_York")
    assert seconds(first + pd.Timedelta(hours=1)) - seconds(first) == 3600


@pytest.mark.parametrize(
    "time",
    [np.nan, -np.inf, 1.7e18, "5", None, pd.NA, pd.NaT, np.datetime64("NaT"), 1j, 10**400],
    ids=lambda time: repr(time)[:20],
)
def test_what_is_no_time_is_refused(time):
    with pytest.raises(ValueError, match="time must be"):
        seconds(time)
    with pytest.raises(ValueError, match="time must be"):
        seconds_array(np.array([time]))


@pytest.mark.parametrize(
    "length",
    [5400, "5400", "90min", " 1.5 H ", timedelta(hours=1.5), np.timedelta64(5400 * 10**9, "ns")],
)
def test_spellings_of_one_duration(length):
    assert duration(length) == 5400


@pytest.mark.parametrize("length", [0, -1, np.nan, np.inf, "", "1m", "-1d", "d", None, [1]])
def test_what_is_no_duration_is_refused_by_name(length):
    with pytest.raises(ValueError, match="horizon must be"):
        duration(length, "horizon")


def spelled(rng):
    """A random instant, and one of the ways to write it as an ISO date."""
    zone = rng.choice(["", "Z", " Z", " UTC", " GMT", "%z", " %z", "colon", " Europe/Berlin"])
    place = ZoneInfo("Europe/Berlin") if "/" in zone else UTC
    if zone in ("%z", " %z", "colon"):
        place = timezone(timedelta(minutes=15 * rng.randint(-48, 56)))
    moment = datetime.fromtimestamp(rng.randrange(10**8, 2 * 10**9), place)
    day = rng.choice(["%Y-%m-%d", "%Y/%m/%d", "%Y-{0.month}-{0.day}", "%Y%m%d", "%G-W%V-%u"])
    clock = rng.choice(["%H", "%H:%M", "%H%M", "{0.hour}:%M:%S", "%H%M%S", "%X.%f", "%X,%f789"])
    moment = moment.replace(
        minute=moment.minute * ("%M" in clock or "%X" in clock),
        second=moment.second * ("%S" in clock or "%X" in clock),
        microsecond=rng.randrange(10**6) * ("%f" in clock),
        fold=1,  # of an hour that comes twice, the later
    )
    zone = moment.isoformat()[-6:] if zone == "colon" else zone
    spelling = (day + rng.choice("Tt ") + clock + zone).format(moment).replace("%X", "%H:%M:%S")
    return moment.strftime(spelling), moment.timestamp()


def times_read(source, **options):
    """In the order of the rows, which their senders number."""
    messages = read_log(source, **options).messages()
    return messages.time[np.argsort([int(src.split("@")[0]) for src in messages.src])].tolist()


def as_table(texts):
    return [(f"{row}@x.org", "b", text) for row, text in enumerate(texts)]


@pytest.mark.parametrize("seed", range(3))
def test_an_iso_date_is_the_same_instant_at_every_door(seed, tmp_path):
    rng = random.Random(seed)
    texts, instants = map(list, zip(*(spelled(rng) for _ in range(500)), strict=True))
    assert [parse_time(text) for text in texts] == instants
    assert [seconds(time_of(text)) for text in texts] == instants
    assert times_read(as_table(texts)) == instants
    mails = "".join("From \nFrom: {}\nTo: {}\nDate: {}\n\n".format(*row) for row in as_table(texts))
    (tmp_path / "mbox").write_text(mails)
    assert times_read(tmp_path / "mbox") == instants


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        (" 2024-03-13 ", "2024-03-13"),
        ("2024-03-13 24:00:00", "2024-03-14"),
        ("2024-03-13 17:05:", "2024-03-13T17:05"),
        ("2024-03-13 17:05:00+25:00", "2024-03-12T16:05"),
        ("2024-10-27 02:30:00 Europe/berlin", "2024-10-27T01:30"),
        ("2024-03-31 02:30:00 Europe/Berlin", "2024-03-31T01:30"),
    ],
)
def test_odd_dates_are_the_same_in_a_file_and_in_the_service(text, plain):
    assert times_read(as_table([text])) == [parse_time(text)] == [parse_time(plain)]


@pytest.mark.parametrize(
    "ending", ["25:00", "17:60", "17:05 BST", "17:05+05:", "17:05 Europe/Atlantis", "1" * 40]
)
def test_what_is_no_iso_date_is_none_at_either_door(ending):
    with pytest.raises(ValueError, match="ISO 8601"):
        parse_time(f"2024/03/13 {ending}")
    with pytest.raises(ValueError, match="row 2: time"):
        read_log(as_table(["2024-03-13", f"2024/03/13 {ending}"]))


@pytest.mark.parametrize("unit", SECONDS_PER_UNIT)
def test_a_count_of_units_is_the_same_at_every_door(unit):
    rng = random.Random(0)
    counts = (rng.uniform(1e9, 2e9) / SECONDS_PER_UNIT[unit] for _ in range(300))
    texts = [f"{count:.{rng.randrange(4)}f}" for count in counts]
    expected = [parse_time(text, unit) for text in texts]
    assert expected == pytest.approx([float(text) * SECONDS_PER_UNIT[unit] for text in texts])
    assert times_read(as_table(texts), time_unit=unit) == expected
    assert [duration(text + unit) for text in texts] == expected
