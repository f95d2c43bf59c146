"""The numbers that stand before paragraphs. They are not in the text, yet contracts and rules are cited by them."""

import re
from collections.abc import Hashable, Mapping
from typing import NamedTuple

from buddy.office.text.symbols import decode_symbols

_ROMAN = (
    (1000, "M"), (900, "CM"), (500, "D"), (400, "CD"), (100, "C"), (90, "XC"), (50, "L"), (40, "XL"),
    (10, "X"), (9, "IX"), (5, "V"), (4, "IV"), (1, "I"),
)  # fmt: skip
_SERIES = {
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "decimalEnclosedCircleChinese": "①②③④⑤⑥⑦⑧⑨⑩",
    "decimalEnclosedParen": "⑴⑵⑶⑷⑸⑹⑺⑻⑼⑽⑾⑿⒀⒁⒂⒃⒄⒅⒆⒇",
    "decimalEnclosedFullstop": "⒈⒉⒊⒋⒌⒍⒎⒏⒐⒑⒒⒓⒔⒕⒖⒗⒘⒙⒚⒛",
    "ideographEnclosedCircle": "㈠㈡㈢㈣㈤㈥㈦㈧㈨㈩",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "ideographZodiac": "子丑寅卯辰巳午未申酉戌亥",
}
# Word's binary files and RTF give a style by its number.
STYLES_BY_CODE = {
    1: "upperRoman", 2: "lowerRoman", 3: "upperLetter", 4: "lowerLetter", 5: "ordinal", 10: "ideographDigital",
    11: "japaneseCounting", 18: "decimalEnclosedCircle", 22: "decimalZero", 23: "bullet",
    26: "decimalEnclosedFullstop", 27: "decimalEnclosedParen", 28: "decimalEnclosedCircleChinese",
    29: "ideographEnclosedCircle", 30: "ideographTraditional", 31: "ideographZodiac", 33: "taiwaneseCounting",
    35: "taiwaneseCountingThousand", 37: "chineseCounting", 38: "chineseLegalSimplified",
    39: "chineseCountingThousand", 255: "none",
}  # fmt: skip


class Level(NamedTuple):
    style: str = "decimal"
    """As Word names it."""
    text: str = ""
    """`%1` stands for the number of the first level, and so on. For a bullet, its character."""
    start: int = 1
    font: str = ""
    all_decimal: bool = False
    restart_after: int = 9
    """It starts again after a paragraph of one of the first so many levels."""


class Counters:
    """Counts the items of each list in a document."""

    def __init__(self) -> None:
        self._counts: dict[Hashable, dict[int, int]] = {}

    def next_label(self, key: Hashable, levels: Mapping[int, Level], depth: int, restart_at: int | None = None) -> str:
        if (level := levels.get(depth)) is None:
            return ""
        counts = self._counts.setdefault(key, {})
        for other in list(counts):
            if other > depth and depth < levels.get(other, Level()).restart_after:
                del counts[other]
        for above in range(min(depth, 9)):  # a level that was skipped has used up its first number
            counts.setdefault(above, levels.get(above, Level()).start)
        counts[depth] = counts.get(depth, level.start - 1) + 1 if restart_at is None else restart_at
        if level.style == "bullet":
            return bullet(level.text, level.font)

        def number(placeholder: re.Match[str]) -> str:
            shown = levels.get(int(placeholder[1]) - 1, Level())
            style = "decimal" if level.all_decimal and shown.style != "decimalZero" else shown.style
            return numeral(counts.get(int(placeholder[1]) - 1, shown.start), style)

        return re.sub(r"%([1-9])", number, level.text)


def bullet(character: str, font: str) -> str:
    """Return a dash, unless the bullet says that an item is ticked, or is not."""
    shown = decode_symbols(character, font)
    return shown if shown in ("☐", "☑", "☒", "✗") else "-"


def numeral(number: int, style: str) -> str:
    if style in ("none", "bullet"):
        return ""
    if not 0 < number < 4000:
        return str(number)
    if number <= len(series := _SERIES.get(style, "")):
        return series[number - 1]
    if style.endswith(("Letter", "Roman")):
        rounds, place = divmod(number - 1, 26)
        text = _roman(number) if style.endswith("Roman") else chr(ord("A") + place) * (rounds + 1)
        return text.lower() if style.startswith("lower") else text
    if style == "chineseLegalSimplified":
        return _chinese(number, "零壹贰叁肆伍陆柒捌玖", "拾佰仟")
    if "Counting" in style:
        return re.sub("^一十", "十", _chinese(number, "零一二三四五六七八九", "十百千"))
    if style == "ideographDigital":
        return str(number).translate(str.maketrans("0123456789", "〇一二三四五六七八九"))
    if style == "ordinal":
        return f"{number}{'th' if number // 10 % 10 == 1 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"
    return f"{number:02}" if style == "decimalZero" else str(number)


def _roman(number: int) -> str:
    text = ""
    for value, letters in _ROMAN:
        times, number = divmod(number, value)
        text += letters * times
    return text


def _chinese(number: int, digits: str, units: str) -> str:
    places = zip(map(int, reversed(str(number))), ("", *units), strict=False)
    text = "".join(reversed([digits[digit] + (unit if digit else "") for digit, unit in places]))
    return re.sub("零+", "零", text).rstrip("零")
