"""What a cell's number format says about its value: a date, a percentage, a currency or a unit."""

import datetime
import functools
import re
from dataclasses import dataclass

Value = str | bool | int | float | datetime.date | datetime.time | datetime.timedelta | None

# The built-in dates of East Asian Excel and WPS, such as 2026年3月1日, which libraries take for plain numbers.
ASIAN_DATES = {*range(27, 37), *range(50, 59)}
BUILT_IN = {
    1: "0",
    2: "0.00",
    9: "0%",
    10: "0.00%",
    46: "[h]:mm:ss",
    **dict.fromkeys({*range(14, 23), 45, 47, *ASIAN_DATES}, "yyyy-mm-dd"),
}

_TOKEN = re.compile(r'"[^"]*"?|\[[^\]]*\]|[\\_*!].|general|g/通用格式|e[+-]|.', re.IGNORECASE | re.DOTALL)
_DIGITS = {*"0#?", "general", "g/通用格式"}
_ELAPSED = re.compile(r"\[(h+|m+|s+)\]")
_PADDED = re.compile(r"(0+)(?:\.(0+))?")
_LAST_DAY = 2_957_003  # in the year 9999, whether days count from 1900 or from 1904


@dataclass(frozen=True)
class NumberFormat:
    is_date: bool = False
    is_duration: bool = False
    is_percent: bool = False
    padding: str = ""
    """A format specification that gives the zeros that are displayed."""
    units: tuple[tuple[str, str], ...] = ()
    """What stands before and after a positive number, and then a negative one."""

    def typed(self, number: float, from_1904: bool) -> Value:
        if self.is_duration and abs(number) <= _LAST_DAY:
            return datetime.timedelta(days=number)
        if not self.is_date or not 0 <= number <= _LAST_DAY:
            return number
        span = datetime.timedelta(milliseconds=round(number * 86_400_000))
        if span.days == 0:
            return (datetime.datetime.min + span).time()
        # Excel counts a 29 February 1900, which never was.
        start = datetime.datetime(1904, 1, 1) if from_1904 else datetime.datetime(1899, 12, 30 + (number < 60))
        return start + span

    def text(self, value: Value, *, with_units: bool) -> str:
        """The whole value, never rounded to what is displayed."""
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


@functools.cache
def number_format(code: str) -> NumberFormat:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        sections.append([]) if token == ";" else sections[-1].append(token)
    first = [token.lower() for token in sections[0]]
    if any(map(_ELAPSED.fullmatch, first)):
        return NumberFormat(is_duration=True)
    if set(first) & set("ymdhs") and not set(first) & set("#?"):
        return NumberFormat(is_date=True)
    digits = code.replace("%", "")
    padded = _PADDED.fullmatch(digits)
    conditional = any(re.match(r"\[[<>=]", token) for token in first)
    units = () if conditional else tuple(map(_units, sections[:2]))
    return NumberFormat(
        is_percent="%" in first,
        padding=f"0{len(digits)}.{len(padded[2] or '')}f" if padded else "",
        units=units if any(map(any, units)) else (),
    )


def _units(tokens: list[str]) -> tuple[str, str]:
    """Nothing where the display is scaled, as in `0,"K"` or `0!.0,"万"`: the unit would be false of the whole value."""
    places = [place for place, token in enumerate(tokens) if token.lower() in _DIGITS]
    if not places:
        return "", ""
    before, inside, after = tokens[: places[0]], tokens[places[0] : places[-1]], tokens[places[-1] + 1 :]
    if after[:1] == [","] or any(token.lower() not in {*_DIGITS, ",", ".", "e+", "e-"} for token in inside):
        return "", ""
    return "".join(map(_literal, before)).replace("-", "").lstrip(" +(").removesuffix("("), "".join(
        map(_literal, after)
    ).rstrip(" -)")


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*" or token in ("%", "."):  # a colour, padding, or part of the number
        return ""
    return token.strip('"') if token[0] == '"' else token[-1]
