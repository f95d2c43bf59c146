"""A value as a cell displays it, given its number format. Names and separators are those of English and Chinese."""

import calendar
import datetime
import functools
import operator
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

from buddy.office.xlsx.number_formats import BUILT_IN, EPOCHS, Value, literal, sections_of, serial_of

_MONEY = {0: "#,##0_);(#,##0)", 1: "#,##0_);[Red](#,##0)", 2: "#,##0.00_);(#,##0.00)", 3: "#,##0.00_);[Red](#,##0.00)"}
DISPLAYED_BUILT_IN = {
    **BUILT_IN,
    **{first + step: code for first in (5, 37, 41) for step, code in _MONEY.items()},
    11: "0.00E+00",
    12: "# ?/?",
    13: "# ??/??",
    14: "yyyy/m/d",
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    20: "h:mm",
    22: "yyyy/m/d h:mm",
    45: "mm:ss",
    47: "mm:ss.0",
    31: 'yyyy"年"m"月"d"日"',
    42: _MONEY[0],
    48: "##0.0E+0",
    **dict.fromkeys((27, 36, 50, 52, 57), 'yyyy"年"m"月"'),
    **dict.fromkeys((28, 29, 51, 53, 54, 58), 'm"月"d"日"'),
}
"""The codes of the formats that a file names only by number. Some differ with the reader's country."""
TOO_NARROW = "###"

_DIGITS = ("0", "#", "?")
_GENERAL = ("general", "g/通用格式")
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?[0-9]*\.?[0-9]+)\]")
COMPARISONS = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "<>": operator.ne,
}  # fmt: skip
_DATE_PIECE = re.compile(
    r'"[^"]*"?|\[[^\]]*\]|[\\_*!].|am/pm|a/p|上午/下午|y+|m+|d+|h+|s+|a{3,}|\.0+|.', re.IGNORECASE | re.DOTALL
)
_ELAPSED = re.compile(r"\[(h+|m+|s+)\]", re.IGNORECASE)
_SECONDS_IN = {"h": 3600, "m": 60, "s": 1}
_LAST_DAY = 2_957_003
_EXACT = Context(prec=700, rounding=ROUND_HALF_UP)


def displayed(value: Value, code: str = "General", *, from_1904: bool = False) -> str:
    """Return what a wide enough cell shows: 1234.5 in "#,##0.00" is 1,234.50. Padding and colours are left out."""
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case str():
            return _text(value, code)
    number = _as_number(value, from_1904)
    tokens, is_signed = _section_for(number, _sections(code))
    lower = [token.lower() for token in tokens]
    if any(map(_ELAPSED.fullmatch, lower)) or (set(lower) & set("ymdhsa") and not set(lower) & set("#?")):
        return _date(number, "".join(tokens), from_1904).strip()
    text = _number(abs(number), tokens).strip()
    return "-" * (is_signed and number < 0 and any(digit in text for digit in "123456789")) + text


@functools.lru_cache(1024)
def _sections(code: str) -> list[list[str]]:
    return sections_of(code or "General")


def _text(text: str, code: str) -> str:
    tokens = _sections(code)[-1]
    if text.startswith("#") or ("@" not in tokens and len(_sections(code)) < 4):
        return text
    return "".join(text if token == "@" else literal(token) for token in tokens)


def _as_number(value: float | datetime.date | datetime.time | datetime.timedelta, from_1904: bool) -> float:
    match value:
        case datetime.datetime():
            return serial_of(value, EPOCHS[from_1904])
        case datetime.date():
            return _as_number(datetime.datetime.combine(value, datetime.time()), from_1904)
        case datetime.time():
            return (value.hour * 3600 + value.minute * 60 + value.second + value.microsecond / 1e6) / 86_400
        case datetime.timedelta():
            return value / datetime.timedelta(days=1)
    return value


def _section_for(number: float, sections: list[list[str]]) -> tuple[list[str], bool]:
    """Return the section that shows a number, and whether a minus sign goes before it."""
    usable = [tokens for tokens in sections[:3] if "@" not in tokens] or [["General"]]
    implied = {1: [], 2: [(">=", "0")], 3: [(">", "0"), ("<", "0")]}[len(usable)]
    for index, tokens in enumerate(usable):
        stated = next((found.groups() for token in tokens if (found := _CONDITION.fullmatch(token))), None)
        condition = stated or (implied[index] if index < len(implied) else None)
        if condition and COMPARISONS[condition[0]](number, float(condition[1])):
            return tokens, not (index and condition[0] == "<" and float(condition[1]) <= 0)
        if not condition:
            return tokens, not index or any(_CONDITION.fullmatch(token) for token in usable[0])
    return ["General"], True


def _general(number: float) -> str:
    """Format a number as General does, in eleven characters at most."""
    if number >= 1e11 or 0 < number < 1e-9:
        return re.sub(r"\.?0*E", "E", f"{number:.5E}")
    whole, fraction = _rounded(number, max(10 - len(str(int(number))), 0))
    return f"{whole or 0}.{fraction}".rstrip("0").removesuffix(".")


def _rounded(number: float, places: int) -> tuple[str, str]:
    """Return the digits before and after the point. As in Excel, 2.675 rounds up, though its float is a little less."""
    whole, _, fraction = f"{_EXACT.quantize(Decimal(f'{number:.15g}'), Decimal(1).scaleb(-places)):f}".partition(".")
    return whole.lstrip("0"), fraction


def _number(number: float, tokens: list[str]) -> str:
    places = [place for place, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        return "".join(_general(number) if token.lower() in _GENERAL else _shown(token) for token in tokens)
    if fraction := re.search(r"(?:([#0]+) +)?[#?0]+/([#?]+|[1-9][0-9]*)", "".join(tokens)):
        return _fraction(number, bool(fraction[1]), fraction[2])
    number *= 100 ** tokens.count("%")
    if mark := next((place for place, token in enumerate(tokens) if token.upper() in ("E+", "E-")), 0):
        return _scientific(number, tokens[:mark], tokens[mark], tokens[mark + 1 :])
    point = tokens.index(".") if "." in tokens else places[-1] + 1
    before, after = tokens[:point], tokens[point + 1 :] if "." in tokens else tokens[point:]
    for last in {places[-1], max((place for place in places if place < point), default=places[-1])}:
        number /= 1000 ** next((n for n, token in enumerate([*tokens[last + 1 :], ""]) if token != ","), 0)
    whole, decimals = _rounded(number, sum(token in _DIGITS for token in after))
    is_grouped = bool(re.search(r"[0#?],+[0#?]", "".join(token for token in before if len(token) == 1)))
    return _whole(whole, before, is_grouped) + "." * ("." in tokens) + _decimals(decimals, after)


def _shown(token: str) -> str:
    return token if token in ("%", ".") else "" if token == "," else literal(token)


def _whole(digits: str, tokens: list[str], is_grouped: bool) -> str:
    """Fill the placeholders from the right. The first takes whatever digits are left over."""
    slots = [place for place, token in enumerate(tokens) if token in _DIGITS]
    pieces = ["" if token in _DIGITS else _shown(token) for token in tokens] + [""]
    least = next((len(slots) - count for count, place in enumerate(slots) if tokens[place] == "0"), 0)
    slots = slots or [len(tokens)]
    for count, digit in enumerate(reversed(digits.zfill(least))):
        place = slots[max(len(slots) - 1 - count, 0)]
        pieces[place] = digit + "," * (is_grouped and count > 0 and count % 3 == 0) + pieces[place]
    return "".join(pieces)


def _decimals(digits: str, tokens: list[str]) -> str:
    needed, remaining = len(digits.rstrip("0")), iter(enumerate(digits))
    pieces = []
    for token in tokens:
        if token in _DIGITS:
            index, digit = next(remaining)
            pieces.append(digit if index < needed or token == "0" else "")
        else:
            pieces.append(_shown(token))
    return "".join(pieces)


def _scientific(number: float, mantissa: list[str], mark: str, power: list[str]) -> str:
    whole, _, decimals = "".join(token for token in mantissa if token in (*_DIGITS, ".")).partition(".")
    exponent = int(f"{number:.{len(decimals)}e}".partition("e")[2])
    exponent -= exponent % max(len(whole), 1)
    sign = "-" if exponent < 0 else mark[1].strip("-")
    scaled = float(Decimal(number).scaleb(-exponent))
    return f"{_number(scaled, mantissa)}{mark[0]}{sign}{_whole(str(abs(exponent)), power, False)}"


def _fraction(number: float, is_mixed: bool, below: str) -> str:
    if below.isdigit():
        numerator, denominator = round(Fraction(number) * int(below)), int(below)
    else:
        numerator, denominator = Fraction(number).limit_denominator(10 ** len(below) - 1).as_integer_ratio()
    whole, rest = divmod(numerator, denominator) if is_mixed else (0, numerator)
    return f"{whole or ''} {rest}/{denominator}" if rest else str(whole)


def _date(number: float, code: str, from_1904: bool) -> str:
    if not 0 <= number <= _LAST_DAY:
        return TOO_NARROW
    pieces: list[str] = _DATE_PIECE.findall(code)
    places = min(max((len(piece) - 1 for piece in pieces if piece.startswith(".0")), default=0), 3)
    seconds, part = divmod(round(number * 86_400 * 10**places), 10**places)
    moment = EPOCHS[from_1904] + datetime.timedelta(days=not from_1904 and number < 60, seconds=seconds)
    letters = [(place, piece.lstrip("[")[0].lower()) for place, piece in enumerate(pieces) if _is_date_field(piece)]
    around = zip([(0, ""), *letters], letters, [*letters[1:], (0, "")], strict=False)
    minutes = {place for (_, ahead), (place, own), (_, behind) in around if own == "m" if ahead == "h" or behind == "s"}
    is_twelve_hour = any("/" in piece[1:] and piece[0] not in '"[\\_*!' for piece in pieces)
    hour = (moment.hour - 1) % 12 + 1 if is_twelve_hour else moment.hour

    def shown(place: int, piece: str) -> str:
        letter, count = piece[0].lower(), len(piece)
        if elapsed := _ELAPSED.fullmatch(piece):
            return str(seconds // _SECONDS_IN[piece[1].lower()]).zfill(len(elapsed[1]))
        if piece.startswith(".0"):
            return f".{part:0{places}}"
        if "/" in piece[1:] and letter in "a上":
            return piece.split("/")[moment.hour >= 12]
        if letter == "a" and count > 2:
            return "星期" * (count > 3) + "一二三四五六日"[moment.weekday()]
        if not _is_date_field(piece):
            return piece if piece == "." else literal(piece)
        if letter == "y":
            return str(moment.year)[0 if count > 2 else 2 :]
        if letter in "md" and count > 2:
            name = calendar.month_name[moment.month] if letter == "m" else calendar.day_name[moment.weekday()]
            return name[: {3: 3, 5: 1}.get(count)]
        month = moment.minute if place in minutes else moment.month
        return str({"m": month, "d": moment.day, "h": hour, "s": moment.second}[letter]).zfill(min(count, 2))

    return "".join(shown(place, piece) for place, piece in enumerate(pieces))


def _is_date_field(piece: str) -> bool:
    return piece[0].lower() in "ymdhs" or bool(_ELAPSED.fullmatch(piece))
