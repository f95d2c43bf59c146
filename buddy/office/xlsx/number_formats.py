"""What a cell's number format says about its value: a date, a percentage, a currency or a unit."""

import datetime
import functools
import re
from dataclasses import dataclass

Value = str | bool | int | float | datetime.date | datetime.time | datetime.timedelta | None

# The built-in dates of East Asian Excel and WPS, such as 2026年3月1日, which libraries take for plain numbers.
ASIAN_DATES = {*range(27, 37), *range(50, 59)}
STANDARD = {"General": 0, "0": 1, "0.00": 2, "#,##0": 3, "#,##0.00": 4, "0%": 9, "0.00%": 10, "@": 49}
BUILT_IN = {number: code for code, number in STANDARD.items()} | {22: "yyyy-mm-dd h:mm", 46: "[h]:mm:ss"}
# How these show depends on the reader's country, so the codes here only say what kind they are.
BUILT_IN |= dict.fromkeys([*range(14, 18), *ASIAN_DATES], "yyyy-mm-dd")
BUILT_IN |= dict.fromkeys([*range(18, 22), 32, 33, 45, 47], "h:mm:ss")
EPOCHS = {False: datetime.datetime(1899, 12, 30), True: datetime.datetime(1904, 1, 1)}
"""The day that dates count from, by whether the workbook has the 1904 date system."""

_TOKEN = re.compile(r'"[^"]*"?|\[[^\]]*\]|[\\_*!].|general|g/通用格式|e[+-]|.', re.IGNORECASE | re.DOTALL)
_DIGITS = {*"0#?", "general", "g/通用格式"}
_ELAPSED = re.compile(r"\[(h+|m+|s+)\]")
_PADDED = re.compile(r"(0+)(?:\.(0+))?")
_FALSE_LEAP_DAY = 60  # Excel counts a 29 February 1900, which never was
_LAST_DAY = 2_957_003  # in the year 9999, whether days count from 1900 or from 1904


@dataclass(frozen=True)
class NumberFormat:
    code: str = "General"
    is_date: bool = False
    shows_day: bool = False
    """It is a date with a day, a month or a year, and not just a time."""
    is_duration: bool = False
    is_percent: bool = False
    padding: str = ""
    """A format specification that gives the zeros that are displayed."""
    units: tuple[tuple[str, str], ...] = ()
    """What stands before and after a positive number, and then a negative one."""

    def typed(self, number: float, from_1904: bool) -> Value:
        """Return the date, time or duration that a number stands for in this format, or else the number."""
        if self.is_duration and abs(number) <= _LAST_DAY:
            return datetime.timedelta(days=number)
        if not self.is_date or not 0 <= number <= _LAST_DAY:
            return number
        span = datetime.timedelta(milliseconds=round(number * 86_400_000))
        if span.days == 0:
            return (datetime.datetime.min + span).time()
        return EPOCHS[from_1904] + span + datetime.timedelta(days=not from_1904 and number < _FALSE_LEAP_DAY)

    def text(self, value: Value, *, with_units: bool) -> str:
        """Return the whole value, never rounded to what is displayed."""
        match value:
            case None:
                return ""
            case bool():
                return str(value).upper()
            case int() | float():
                return self._number(value, with_units)
            case datetime.datetime():
                return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
            case datetime.timedelta():
                minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
                return "-" * (value.days < 0) + f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        return str(value)

    def _number(self, value: float, with_units: bool) -> str:
        value = value * 100 if self.is_percent else value
        text = str(value) if isinstance(value, int) else f"{value:.15g}"
        if self.padding and float(padded := format(value, self.padding)) == float(text):
            text = padded
        text += "%" * self.is_percent
        if not (with_units and self.units):
            return text
        before, after = self.units[-1 if value < 0 else 0]
        return f"{'-' * (value < 0)}{before}{text.lstrip('-')}{after}"


def serial_of(date: datetime.datetime, epoch: datetime.datetime) -> float:
    """Return the number that a cell holds for a date."""
    days = (date - epoch) / datetime.timedelta(days=1)
    return days - 1 if epoch.year < 1900 and days < _FALSE_LEAP_DAY + 1 else days


def sections_of(code: str) -> list[list[str]]:
    """Return the tokens of each of a format's sections: for positive numbers, negative ones, zero and text."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        sections.append([]) if token == ";" else sections[-1].append(token)
    return sections


@functools.cache
def number_format(code: str) -> NumberFormat:
    sections = sections_of(code)
    first = [token.lower() for token in sections[0]]
    if any(map(_ELAPSED.fullmatch, first)):
        return NumberFormat(code, is_duration=True)
    if set(first) & set("ymdhs") and not set(first) & set("#?"):
        return NumberFormat(code, is_date=True, shows_day=bool(set(first) & set("yd")) or "mmm" in "".join(first))
    digits = code.replace("%", "")
    padded = _PADDED.fullmatch(digits)
    conditional = any(re.match(r"\[[<>=]", token) for token in first)
    units = () if conditional else tuple(map(_units, sections[:2]))
    return NumberFormat(
        code or "General",
        is_percent="%" in first,
        padding=f"0{len(digits)}.{len(padded[2] or '')}f" if padded else "",
        units=units if any(map(any, units)) else (),
    )


def _units(tokens: list[str]) -> tuple[str, str]:
    """Return the text before and after the digits. A scaled display, such as `0,"K"` or `0!.0,"万"`, has none."""
    places = [place for place, token in enumerate(tokens) if token.lower() in _DIGITS]
    if not places:
        return "", ""
    before, inside, after = tokens[: places[0]], tokens[places[0] : places[-1]], tokens[places[-1] + 1 :]
    if after[:1] == [","] or any(token.lower() not in {*_DIGITS, ",", ".", "e+", "e-"} for token in inside):
        return "", ""
    return "".join(map(literal, before)).replace("-", "").lstrip(" +(").removesuffix("("), "".join(
        map(literal, after)
    ).rstrip(" -)")


def literal(token: str) -> str:
    """Return the text that a token displays."""
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*" or token in ("%", "."):  # a colour, padding, or part of the number
        return ""
    return token.strip('"') if token[0] == '"' else token[-1]
