from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from streamlp.stream.times import duration, seconds, seconds_array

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
