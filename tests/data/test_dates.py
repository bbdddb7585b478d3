"""Dates are read as pandas writes them, and other text is not read as dates."""

import numpy as np
import pandas as pd
import pytest

from pcalab.data.dates import readings_of
from pcalab.data.maturities import maturities


def read(cells, name="date"):
    return readings_of(name, np.array(list(cells), object))


@pytest.mark.parametrize(
    ("form", "step"),
    [
        *((form, "D") for form in ("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%m/%d/%Y", "%d.%m.%y")),
        *((form, "D") for form in ("%d-%b-%y", "%B %d, %Y", "%Y年%m月%d日")),
        *((form, "MS") for form in ("%Y-%m", "%YM%m", "%b %Y", "%d/%m/%Y", "%m/%d/%Y")),
        *((form, "7h") for form in ("%Y-%m-%dT%H:%M:%S", "%m/%d/%Y %I:%M %p", "%d %b %Y %H:%M")),
    ],
)
def test_a_form_of_dates_is_read(form, step):
    dates = pd.date_range("1999-12-01", periods=60, freq=step)
    (reading,) = read(f"{date:{form}}" for date in dates.to_pydatetime())
    assert (reading == dates).all()


def test_quarters_are_read():
    quarters = pd.period_range("2019Q3", periods=9, freq="Q")
    assert (read(map(str, quarters))[0] == quarters.to_timestamp()).all()


def test_times_stay_in_order_when_the_clocks_go_back():
    times = pd.date_range("2024-10-27", periods=12, freq="30min", tz="Europe/Berlin")
    (reading,) = read(map(str, times))
    assert (reading == times.tz_convert("+02:00").tz_localize(None)).all()


def test_dates_that_fit_either_order_of_day_and_month_have_two_readings():
    assert len(read(f"01/{i:02}/2024" for i in range(1, 10))) == 2


@pytest.mark.parametrize("cell", ["1850.12", "20240105", "Marker 12", "2024-02-30", ""])
def test_other_text_is_no_date(cell):
    assert read([cell], name="gold") == []


@pytest.mark.parametrize(
    "names",
    [
        ["1M", "6M", "1Y", "10Y"],
        ["1 Mo", "6 Mo", "1 Yr", "10 Yr"],
        ["DGS1MO", "DGS6MO", "DGS1", "DGS10"],
        ["1个月", "6个月", "1年", "10年期"],
    ],
)
def test_maturities_are_read_in_years(names):
    np.testing.assert_allclose(maturities(names), [1 / 12, 0.5, 1, 10])


@pytest.mark.parametrize("form", ["x{}", "{}", "{}m", "{}月", "201{}年", "q{}a"])
def test_other_numbered_names_are_no_maturities(form):
    assert maturities([form.format(i) for i in (1, 2, 5, 9)]) is None
