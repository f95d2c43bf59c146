"""Cells and rows as a sheet stores them. A row stays unparsed text until it is needed, so large sheets are quick."""

import html
import re
from dataclasses import dataclass, field, replace

from buddy.office.xlsx.references import Area, Place, column_number, letters

_ATTRIBUTE = re.compile(r"""([\w:.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_CELL = re.compile(r'<c\b(?: r="([A-Z]+)[0-9]+")?(?: s="([0-9]+)")?(?: t="(\w+)")?([^>]*?)(?:/>|>(.*?)</c>)', re.DOTALL)
"""The usual attributes in their usual order, any others, and the content."""
_FORMULA = re.compile(r"<f\b([^>]*?)(?:/>|>([^<]*)</f>)")
_VALUE = re.compile(r"<v\b[^>]*?(?:/>|>([^<]*)</v>)")
_PHONETIC = re.compile(r"<rPh\b.*?</rPh>", re.DOTALL)
_TEXT = re.compile(r"<t\b[^>/]*>([^<]*)")
_PLAIN_TEXT = re.compile(r"<t>([^<&_]*)</t>")
_ADDRESS = re.compile(r"""(<c\b[^>]*?\br=["'][A-Z]+)[0-9]+""")
_NEWER_ERROR = re.compile("#SPILL!|#CALC!")
"""Excel saves these as #VALUE!, finds them again when it calculates, and refuses a file that spells them out."""
_ESCAPED = re.compile(r"_x([0-9A-Fa-f]{4})_")
_NEEDS_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)|[\x00-\x08\x0b-\x1f\ufffe\uffff]")


class Error(str):
    """An error value, such as #N/A."""


Value = str | float | bool | None


def attributes_of(tag: str) -> dict[str, str]:
    """Return a tag's attributes, whose values stay escaped."""
    return {name: double or single for name, double, single in _ATTRIBUTE.findall(tag)}


def _written(attributes: dict[str, str]) -> str:
    return "".join([f' {name}="{value}"' for name, value in attributes.items()])


def escape(text: str) -> str:
    """Escape text for XML. The one in xml.sax.saxutils takes 50 ms to import, since it brings urllib."""
    return html.escape(text, quote=False)


def encoded(text: str) -> str:
    """Return the text with Excel's escapes for the characters that XML cannot hold."""
    return _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def decoded(text: str) -> str:
    """Undo Excel's escapes, such as `_x000A_`. An emoji may be stored as two of them."""
    if "_x" not in text:
        return text
    text = _ESCAPED.sub(lambda found: chr(int(found[1], 16)), text)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def text_of(xml: str) -> str:
    """Return the characters of a string, whatever its formatting."""
    if plain := _PLAIN_TEXT.fullmatch(xml):
        return plain[1]
    return decoded(html.unescape("".join(_TEXT.findall(_PHONETIC.sub("", xml)))))


def number_text(number: float) -> str:
    return repr(number).removesuffix(".0")


@dataclass(slots=True, eq=False)
class Formula:
    text: str
    """Without the equals sign."""
    array: Area | None = None
    """The cells that an array formula or a data table fills."""
    attributes: dict[str, str] = field(default_factory=dict)
    stale: bool = False
    """An edit may have changed its result."""
    spills: bool = False
    """Its results take as many cells as they need. A new formula that only may do so has no `array` yet."""
    origin: Place | None = None
    """Where it was on this sheet when the file was opened."""

    @property
    def is_data_table(self) -> bool:
        return self.attributes.get("t") == "dataTable"

    def xml(self) -> str:
        attributes = {"t": "array", **self.attributes, "ref": str(self.array)} if self.array else self.attributes
        return f"<f{_written(attributes)}>{escape(self.text)}</f>"


@dataclass(slots=True, eq=False)
class Cell:
    style: int = 0
    kind: str = "n"
    content: str = ""
    """The XML of its value, or of a formula's saved result."""
    formula: Formula | None = None
    attributes: dict[str, str] = field(default_factory=dict)

    @property
    def blank(self) -> bool:
        return not (self.content or self.formula)

    def value(self, shared_strings: list[str]) -> Value:
        if (
            self.kind == "n"
            and len(self.content) > len("<v></v>")
            and self.content.count("<") == 2
            and self.content[2] == ">"
        ):
            return float(self.content[3:-4])  # by far the commonest
        if self.kind == "inlineStr":
            return text_of(self.content) if self.content else None
        if not (found := _VALUE.search(self.content)):
            return None
        text = found[1] or ""
        if self.kind in ("str", "d"):
            return decoded(html.unescape(text))
        if not text:
            return None
        match self.kind:
            case "s":
                return text_of(shared_strings[int(text)])
            case "b":
                return text in ("1", "true")
            case "e":
                return Error(text)
        return float(text)

    def store(self, value: Value, is_result: bool = False) -> None:
        self.attributes.pop("vm", None)  # it pointed at a picture or other rich value
        match value:
            case None:
                self.kind, self.content = "n", ""
            case Error():
                self.kind, self.content = "e", f"<v>{escape(value)}</v>"
            case bool():
                self.kind, self.content = "b", f"<v>{value:d}</v>"
            case str() if is_result:
                self.kind, self.content = "str", f"<v>{escape(encoded(value))}</v>"
            case str():
                self.kind, self.content = "inlineStr", f'<is><t xml:space="preserve">{escape(encoded(value))}</t></is>'
            case _:
                self.kind, self.content = "n", f"<v>{number_text(value)}</v>"

    def copy(self) -> "Cell":
        return replace(
            self, formula=self.formula and replace(self.formula, origin=None), attributes=dict(self.attributes)
        )

    def xml(self, address: str) -> str:
        style, kind = f' s="{self.style}"' if self.style else "", f' t="{self.kind}"' if self.kind != "n" else ""
        start = f'<c r="{address}"{style}{kind}{_written(self.attributes)}'
        content = _NEWER_ERROR.sub("#VALUE!", self.content) if self.kind == "e" else self.content
        inside = self.formula.xml() + content if self.formula else content
        return f"{start}>{inside}</c>" if inside else f"{start}/>"


class Row:
    __slots__ = ("_cells", "_number", "_xml", "attributes")

    def __init__(self, number: int, attributes: dict[str, str] | None = None, xml: str = "") -> None:
        self.attributes = attributes or {}
        self._number, self._xml = number, xml
        self._cells: dict[int, Cell] | None = None

    @property
    def cells(self) -> dict[int, Cell]:
        """By column."""
        if self._cells is None:
            self._cells, self._xml = _parse_cells(self._xml, self._number), ""
        return self._cells

    @property
    def parsed(self) -> bool:
        return self._cells is not None

    @property
    def unparsed(self) -> str:
        """The XML of its cells, until they are parsed. Their addresses may be those of another row."""
        return self._xml

    def may_hold(self, markup: str) -> bool:
        return self._cells is not None or markup in self._xml

    def xml(self, number: int) -> str:
        if self._cells is not None:
            inside = "".join([self._cells[at].xml(f"{letters(at)}{number}") for at in sorted(self._cells)])
        else:
            moved = number != self._number
            inside = _ADDRESS.sub(lambda start: f"{start[1]}{number}", self._xml) if moved else self._xml
        return f'<row r="{number}"{_written(self.attributes)}>{inside}</row>'


def _parse_cells(xml: str, row: int) -> dict[int, Cell]:
    cells, column = {}, 0
    for name, style, kind, others, content in _CELL.findall(xml):
        attributes, formula = attributes_of(others) if others else {}, None
        if attributes:
            name = attributes.pop("r", name).rstrip("0123456789")
            style, kind = attributes.pop("s", style), attributes.pop("t", kind)
        column = column_number(name) if name else column + 1
        if "<f" in content and (found := _FORMULA.search(content)):
            formula = Formula(html.unescape(found[2] or ""), None, attributes_of(found[1]), origin=(row, column))
            if formula.attributes.get("t") in ("array", "dataTable"):
                formula.array = Area.parse(formula.attributes.pop("ref"))
                formula.spills = "cm" in attributes
            content = content.replace(found[0], "", 1)
        cells[column] = Cell(int(style) if style else 0, kind or "n", content.strip(), formula, attributes)
    return cells
