"""The formats of characters and paragraphs as the model gives them, for Word files and decks alike."""

import re
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from buddy.office.ooxml.text.operations import Words, as_text

SIZES = {
    "初号": 42,
    "小初": 36,
    "一号": 26,
    "小一": 24,
    "二号": 22,
    "小二": 18,
    "三号": 16,
    "小三": 15,
    "四号": 14,
    "小四": 12,
    "五号": 10.5,
    "小五": 9,
    "六号": 7.5,
    "小六": 6.5,
    "七号": 5.5,
    "八号": 5,
}
HIGHLIGHTS = {
    "yellow": "FFFF00",
    "green": "00FF00",
    "cyan": "00FFFF",
    "magenta": "FF00FF",
    "blue": "0000FF",
    "red": "FF0000",
    "lightGray": "C0C0C0",
    "darkGray": "808080",
    "black": "000000",
}
NONE = "none"
EAST_ASIAN = re.compile(r"[\u2e80-\ud7ff\uff00-\uffef]")
_POINTS = {"pt": 1, "磅": 1, "cm": 72 / 2.54, "厘米": 72 / 2.54, "mm": 7.2 / 2.54, "in": 72}
_RELATIVE = {"ch": "ch", "字符": "ch", "line": "line", "lines": "line", "行": "line", "倍": "line"}
_LONGEST = 1584
"""In points. Word takes no more."""


class Length(NamedTuple):
    amount: float
    unit: str
    """One of "pt", "ch" for characters, or "line"."""

    def points(self, size: float) -> float:
        """Return it in points, for text of this size."""
        return self.amount * (1 if self.unit == "pt" else size)


def length(text: str, bare: str = "pt") -> Length:
    """Parse a length such as "2ch" or "0.74cm". A number without a unit has the unit `bare`."""
    found = re.fullmatch(r"(-?\d*\.?\d+)\s*(\D*)", text.strip().lower())
    if not found or (unit := found[2] or bare) not in _POINTS | _RELATIVE:
        raise ValueError("give a number with a unit")
    return Length(float(found[1]) * _POINTS.get(unit, 1), _RELATIVE.get(unit, "pt"))


def _checked(text: str, relative: str, bare: str, least: float, examples: str) -> str:
    try:
        parsed = length(text, bare or "pt")
    except ValueError:
        raise ValueError(f"give it as {examples}") from None
    lacks_unit = not bare and parsed.amount and text.strip()[-1].isdigit()
    if lacks_unit or parsed.unit not in ("pt", relative) or not least <= parsed.points(12) <= _LONGEST:
        raise ValueError(f"give it as {examples}")
    return text


def _indent(text: str) -> str:
    return _checked(text, "ch", "", -_LONGEST, '"2ch", "0.74cm" or 0')


def _gap(text: str) -> str:
    return _checked(text, "line", "pt", 0, 'points, or as "0.5line"')


def _leading(text: str) -> str:
    if (parsed := length(text, "line")).unit == "line" and parsed.amount > 10:
        raise ValueError(f'{text} means so many lines: for points, give "{parsed.amount:g}pt"')
    return _checked(text, "line", "line", 1, 'lines, such as 1.5, or exactly, such as "28pt"')


def _size(given: object) -> object:
    if not isinstance(given, str):
        return given
    name = re.sub("[1-8]", lambda digit: "一二三四五六七八"[int(digit[0]) - 1], given.strip())
    if points := SIZES.get(name) or SIZES.get(name.removesuffix("号")):
        return points
    if not (found := re.fullmatch(r"\s*(\d*\.?\d+)\s*(?:pt|磅)?\s*", given)):
        raise ValueError("give points, or a name such as 三号 or 小四")
    return float(found[1])


def _color(given: str) -> str:
    if not re.fullmatch(r"#?[0-9A-Fa-f]{6}", given):
        raise ValueError('give a colour as "#C00000"')
    return given.removeprefix("#").upper()


def _color_or_none(given: str) -> str:
    return NONE if given.lower() == NONE else _color(given)


def _highlight(given: object) -> object:
    if isinstance(given, bool):
        return HIGHLIGHTS["yellow"] if given else NONE
    return HIGHLIGHTS.get(given, given) if isinstance(given, str) else given


Color = Annotated[str, AfterValidator(_color)]
Fill = Annotated[str, AfterValidator(_color_or_none)]
Size = Annotated[float, BeforeValidator(_size), Field(ge=1, le=1638)]
Indent = Annotated[str, BeforeValidator(as_text), AfterValidator(_indent)]
Gap = Annotated[str, BeforeValidator(as_text), AfterValidator(_gap)]
Leading = Annotated[str, BeforeValidator(as_text), AfterValidator(_leading)]
Font = Annotated[Words, Field(max_length=31)]


class CharacterFormats(BaseModel):
    model_config = ConfigDict(defer_build=True)

    bold: bool | None = None
    italic: bool | None = None
    underline: bool | None = None
    strike: bool | None = None
    script: Literal["super", "sub", "none"] | None = None
    color: Color | None = None
    highlight: Annotated[Fill, BeforeValidator(_highlight)] | None = None
    font: Font | None = None
    east_asian_font: Font | None = None
    size: Size | None = None


class Formats(CharacterFormats):
    align: Literal["left", "center", "right", "justify", "distribute"] | None = None
    indent: Indent | None = None
    indent_left: Indent | None = None
    indent_right: Indent | None = None
    line_spacing: Leading | None = None
    space_before: Gap | None = None
    space_after: Gap | None = None
    keep_with_next: bool | None = None
    page_break_before: bool | None = None
    fill: Fill | None = None
    line_below: Fill | None = None

    @property
    def chinese_font(self) -> str | None:
        """The font for Chinese text. Whoever gives a font with a Chinese name as `font` means that text too."""
        return self.east_asian_font or (self.font if EAST_ASIAN.search(self.font or "") else None)

    def given(self) -> dict[str, Any]:
        """Return the formats that are set, by name."""
        return {name: setting for name in Formats.model_fields if (setting := getattr(self, name)) is not None}


FORMATS = tuple(Formats.model_fields)
CHARACTER_FORMATS = tuple(CharacterFormats.model_fields)
