"""Reads one figure as people write it, such as (1,379.45), 20.00-, 1.234,50 € or 180 116."""

import re
from typing import NamedTuple

EXACT_DIGITS = 15
"""Excel keeps no more."""

_PLAIN_FORMS = str.maketrans(
    {chr(ord(ascii) + 0xFEE0): ascii for ascii in "0123456789$%()+,-."}
    | dict.fromkeys("\xa0\u2009\u202f\u3000", " ")
    | {"−": "-", "’": "'"}
)
_CURRENCY = r"(?:US|HK|NT|[ACRS])?\$|[€£¥￥₹₽₩元]|RMB|CNY|USD|EUR|GBP|JPY|HKD|CHF"
_SAME_CURRENCY = {"￥": "¥", "元": "¥", "RMB": "¥", "CNY": "¥", "EUR": "€", "GBP": "£", "USD": "$", "US$": "$"}
_FIGURE = re.compile(
    rf"""(?P<outer>[-+(]?) (?P<before>(?:{_CURRENCY})\ *)? (?P<inner>[-+(]?)
    (?P<digits>[.]?[0-9](?:[0-9.,'\ ]*[0-9])?) (?P<percent>\ ?%)?
    (?P<close>[-)]?) (?P<after>\ ?(?:{_CURRENCY}))? (?P<last>[-)]?)""",
    re.VERBOSE,
)
_DIGITS = {
    ".": re.compile(
        r"(0?|[1-9][0-9]*|[1-9][0-9]{0,2}([,' ])[0-9]{3}(?:\2[0-9]{3})*|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3})"
        r"(?:\.([0-9]+))?"
    ),
    ",": re.compile(r"(0|[1-9][0-9]*|[1-9][0-9]{0,2}([.' ])[0-9]{3}(?:\2[0-9]{3})*)(?:,([0-9]+))?"),
}
"""By decimal mark. The last way of grouping before a point is India's."""
_SIGNS = {"": "{0}", "-": "{0}", "+": "+{0};-{0};{0}", "()": "{0};({0})", "…-": "{0};{0}-"}
"""The number format for each way of writing a sign."""
_NOT_DIGITS = re.compile("[^0-9]")


class Number(NamedTuple):
    value: float
    format: str
    """A number format that displays it as it was written, but with the marks of the reader's own country."""


class Figure(NamedTuple):
    readings: dict[str, Number]
    """By decimal mark, for each mark with which it makes sense."""
    currency: str
    sign: str
    digits: str

    @property
    def is_ambiguous(self) -> bool:
        return len({number.value for number in self.readings.values()}) > 1


def plain(text: str) -> str:
    """Return the text with ASCII in place of full-width digits, special spaces and the like."""
    return (text if text.isascii() else text.translate(_PLAIN_FORMS)).strip()


def read_figure(text: str) -> Figure | None:
    """Return the ways to read a text as a number, or None if there is none that loses nothing."""
    if not (found := _FIGURE.fullmatch(plain(text))):
        return None
    outer, before, inner, digits, percent, close, after, last = found.groups("")
    sign = outer + inner + ("…-" if close + last == "-" else close + last)
    if sign not in _SIGNS or bool(before) + bool(after) + bool(percent) > 1:
        return None
    readings = {}
    for mark, pattern in _DIGITS.items():
        if parts := pattern.fullmatch(digits):
            whole, decimals = _NOT_DIGITS.sub("", parts[1]), parts[3] or ""
            if len(whole + decimals) <= EXACT_DIGITS:
                value = float(f"{whole}.{decimals}e{-2 if percent else 0}")
                layout = "#,##" * (whole != parts[1]) + f"0.{'0' * len(decimals)}".rstrip(".") + percent.strip()
                layout = f'"{before}"' * bool(before) + layout + f'"{after}"' * bool(after)
                readings[mark] = Number(value if sign in ("", "+") else -value, _SIGNS[sign].format(layout))
    currency = (before + after).strip()
    return Figure(readings, _SAME_CURRENCY.get(currency, currency), sign, digits) if readings else None
