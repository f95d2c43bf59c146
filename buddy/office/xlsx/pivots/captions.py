"""The words that a pivot table adds to its source's. They are in the workbook's language, and not the user's."""

import calendar
import re
from collections.abc import Iterable
from typing import NamedTuple


class Captions(NamedTuple):
    grand_total: str
    subtotal: str
    total_of: str
    """The grand total of one of several values."""
    blank: str
    everything: str
    several: str
    values: str
    functions: dict[str, str]
    periods: dict[str, str]
    year: str
    quarters: list[str]
    months: list[str]
    day: str


ENGLISH = Captions(
    *("Grand Total", "{} Total", "Total {}", "(blank)", "(All)", "(Multiple Items)", "Values"),
    {"sum": "Sum of {}", "count": "Count of {}", "average": "Average of {}", "max": "Max of {}", "min": "Min of {}"},
    {"years": "Years", "quarters": "Quarters", "months": "Months"},
    "{}",
    ["Qtr1", "Qtr2", "Qtr3", "Qtr4"],
    calendar.month_abbr[1:],
    "{day}-{month}",
)
CHINESE = Captions(
    *("总计", "{} 汇总", "{}汇总", "(空白)", "(全部)", "(多项)", "值"),
    {"sum": "求和项:{}", "count": "计数项:{}", "average": "平均值项:{}", "max": "最大值项:{}", "min": "最小值项:{}"},
    {"years": "年", "quarters": "季度", "months": "月"},
    "{}年",
    ["第一季", "第二季", "第三季", "第四季"],
    [f"{month}月" for month in range(1, 13)],
    "{month}{day}日",
)


def for_texts(texts: Iterable[str]) -> Captions:
    return CHINESE if re.search("[\u4e00-\u9fff]", "".join(texts)) else ENGLISH
