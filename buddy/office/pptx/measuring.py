"""How much room the text of a shape or a table takes. With no fonts to measure, it is a good estimate."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from buddy.office.markdown.spans import has_chinese
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.paint import POINT
from buddy.office.ooxml.parts import setting, whole
from buddy.office.ooxml.text.markup import A, P
from buddy.office.pptx.box import Box
from buddy.office.pptx.slide import MARGINAL, TITLES, Shape
from buddy.office.pptx.wrapping import ems, line_starts

_NARROW = ("Calibri", "Times", "Garamond", "Narrow", "Condensed", "Gill", "Tw Cen", "Candara", "Corbel")
_WIDE = ("Verdana", "YaHei", "雅黑", "DejaVu", "Century Gothic", "Consolas", "Courier")
_INSETS = {"lIns": 91440, "tIns": 45720, "rIns": 91440, "bIns": 45720}
_MARGINS = {"marL": 91440, "marT": 45720, "marR": 91440, "marB": 45720}
_TEXT_AREAS = {
    **dict.fromkeys(("diamond", "flowChartDecision", "triangle"), (0.5, 0.5)),
    **dict.fromkeys(("ellipse", "flowChartConnector", "cloud"), (0.71, 0.71)),
    **dict.fromkeys(("flowChartInputOutput", "flowChartPreparation", "flowChartManualOperation"), (0.6, 1)),
    **dict.fromkeys(("parallelogram", "hexagon", "trapezoid", "flowChartPredefinedProcess"), (0.75, 0.85)),
    **dict.fromkeys(("rightArrow", "leftArrow", "flowChartMagneticDisk"), (0.9, 0.5)),
    "flowChartTerminator": (0.9, 0.71),
    "flowChartDocument": (1, 0.8),
}
"""The share of a preset's width and height that its text may take."""


class Extent(NamedTuple):
    width: float
    height: float


class TextFrame:
    """A shape's text, with all that its placeholders and its master say of how it is set."""

    def __init__(self, shape: Shape) -> None:
        self._shape, lineage = shape, shape.lineage()
        self._box = shape.box
        self._bodies = [body for one in lineage for body in one.element.iterfind(f"{P}txBody/{A}bodyPr")]
        self._styles = [style for one in lineage for style in one.element.iterfind(f"{P}txBody/{A}lstStyle")]
        name = "title" if shape.role in TITLES else "other" if shape.role in ("", *MARGINAL) else "body"
        self._styles += shape.slide.master.root.iterfind(f"{P}txStyles/{P}{name}Style")
        self._paragraphs = shape.element.findall(f"{P}txBody/{A}p")

    def option(self, name: str, default: str = "") -> str:
        return next((str(body.get(name)) for body in self._bodies if name in body.attrib), default)

    @property
    def autofit(self) -> Element | None:
        names = (f"{A}noAutofit", f"{A}normAutofit", f"{A}spAutoFit")
        return next((one for body in self._bodies for one in body.iterchildren(*names)), None)

    @property
    def scale(self) -> float:
        return 1 if self.autofit is None else whole(self.autofit.get("fontScale"), 100_000) / 100_000

    @property
    def has_bullets(self) -> bool:
        """Whether a paragraph of the first level has a bullet, unless it says otherwise."""
        names = (f"{A}buNone", f"{A}buChar", f"{A}buBlip", f"{A}buAutoNum")
        levels = (level for style in self._styles for level in style.iterfind(f"{A}lvl1pPr"))
        return next((mark.tag != names[0] for level in levels for mark in level.iterchildren(*names)), False)

    @property
    def sizes(self) -> list[float]:
        """The font size of each run, before the text is shrunk to fit."""
        runs = ((one, run) for one in self._paragraphs for run in one.iterchildren(f"{A}r", f"{A}fld"))
        return [self.size_of(paragraph, run.find(f"{A}rPr")) for paragraph, run in runs]

    @cached_property
    def area(self) -> Box:
        """The part of the shape that is for text, insets included."""
        box = self._box
        if self._shape.preset in ("chevron", "homePlate"):
            share = whole((setting(self._shape.element, f".//{A}gd", "fmla") or "").removeprefix("val "), 50_000) / 1e5
            return box.inset(min(box.width, box.height) * share * (1 if self._shape.preset == "chevron" else 0.25), 0)
        across, down = _TEXT_AREAS.get(self._shape.preset, (1, 1))
        return box.centred(box.width * across, box.height * down)

    @property
    def room(self) -> Box:
        left, top, right, bottom = (whole(self.option(name), usual) / POINT for name, usual in _INSETS.items())
        area = self.area
        return Box(area.left + left, area.top + top, area.width - left - right, area.height - top - bottom)

    def ink(self, scale: float | None = None) -> Box:
        """Return the box that the text covers, which may be larger than its room."""
        room, is_upright = self.room, self.option("vert", "horz") == "horz"
        length = (room.width if is_upright else room.height) / (columns := max(whole(self.option("numCol")), 1))
        width, height = self.extent(
            self._paragraphs, 1e6 if self.option("wrap") == "none" else length, scale or self.scale
        )
        if not is_upright:
            return room.centred(height, width)
        width, height = (width, height) if columns == 1 else (room.width, height / columns)
        sides = {self._setting(one, ".", "algn") or "l" for one in self._paragraphs}
        width = width if len(sides) == 1 else max(width, room.width)
        across = {"ctr": 0.5, "r": 1}.get(min(sides, default="l"), 0)
        down = {"ctr": 0.5, "b": 1}.get(self.option("anchor"), 0)
        return Box(room.left + (room.width - width) * across, room.top + (room.height - height) * down, width, height)

    def overflow(self, scale: float | None = None) -> float:
        """Return how far the text runs out of its shape. One line that only takes up the insets does not."""
        ink, box = self.ink(scale), self._box
        room = self.area if self.area == box else self.area.centred(box.width, min(self.area.height * 1.25, box.height))
        is_free = self.option("wrap") == "none" and self._shape.kind == "text"
        return 0 if is_free else max(ink.height - room.height, ink.width - room.width, ink.excess(box))

    def extent(self, paragraphs: list[Element], width: float, scale: float = 1) -> Extent:
        last = max((number for number, one in enumerate(paragraphs) if one.find(f".//{A}t") is not None), default=0)
        lines = [self._paragraph(one, width, scale, is_first=not at) for at, one in enumerate(paragraphs[: last + 1])]
        return Extent(max((one.width for one in lines), default=0), sum(one.height for one in lines))

    def _paragraph(self, paragraph: Element, width: float, scale: float, *, is_first: bool) -> Extent:
        pieces = list(paragraph.iterchildren(f"{A}r", f"{A}fld", f"{A}br"))
        text = "".join("\n" if one.tag == f"{A}br" else one.findtext(f"{A}t", "") for one in pieces)
        looks = [one.find(f"{A}rPr") for one in pieces if one.tag != f"{A}br"] or [paragraph.find(f"{A}endParaRPr")]
        size = scale * max(self.size_of(paragraph, look) for look in looks)
        indent, narrowing = whole(self._setting(paragraph, ".", "marL")) / POINT, self._narrowing(paragraph, looks[0])
        # The largest run gives a line its height, but each takes only its own width, as a figure's small unit does.
        runs = [(ems(one.findtext(f"{A}t", "")), self.size_of(paragraph, one.find(f"{A}rPr"))) for one in pieces]
        mean = scale * sum(wide * own for wide, own in runs) / (sum(wide for wide, _ in runs) or 1) or size
        starts = line_starts(text, mean, width - indent, narrowing)
        widest = max(ems(text[a:b].strip(), narrowing) for a, b in zip(starts, [*starts[1:], len(text)], strict=True))
        natural = size * (1.3 if has_chinese(text) else 1.2)
        tighter = 0 if self.autofit is None else whole(self.autofit.get("lnSpcReduction")) / 100_000
        line = (self._spacing(paragraph, "lnSpc", natural) or natural) * (1 - tighter)
        gaps = (not is_first) * self._spacing(paragraph, "spcBef", natural) + self._spacing(
            paragraph, "spcAft", natural
        )
        return Extent(min(widest * mean + indent, max(width, size)), len(starts) * line + gaps)

    def size_of(self, paragraph: Element, look: Element | None) -> float:
        own = None if look is None else look.get("sz")
        return max(whole(own or self._setting(paragraph, f"{A}defRPr", "sz", own=False), 1800), 100) / 100

    def _narrowing(self, paragraph: Element, look: Element | None) -> float:
        """Return how wide the font's Latin letters are, beside the generous widths of `ems`."""
        font = setting(look, f"{A}latin", "typeface") or self._setting(paragraph, f"{A}defRPr/{A}latin", "typeface")
        if not font or font.startswith("+"):
            kind = "major" if (font or "").startswith("+mj") else "minor"
            font = setting(self._shape.slide.theme, f".//{A}{kind}Font/{A}latin", "typeface") or ""
        bold = (None if look is None else look.get("b")) or self._setting(paragraph, f"{A}defRPr", "b")
        usual = 0.84 if any(name in font for name in _NARROW) else 1 if any(name in font for name in _WIDE) else 0.92
        return usual * (1.04 if bold == "1" else 1)

    def _levels(self, paragraph: Element, own: bool = True) -> Iterator[Element]:
        yield from paragraph.iterfind(f"{A}pPr") if own else ()
        level = min(whole(setting(paragraph, f"{A}pPr", "lvl")), 8) + 1
        yield from (one for style in self._styles for one in style.iterfind(f"{A}lvl{level}pPr"))

    def _setting(self, paragraph: Element, path: str, name: str, own: bool = True) -> str | None:
        return next(filter(None, (setting(level, path, name) for level in self._levels(paragraph, own))), None)

    def _spacing(self, paragraph: Element, name: str, line: float) -> float:
        found = next((one for level in self._levels(paragraph) for one in level.iterfind(f"{A}{name}/*")), None)
        return 0 if found is None else whole(found.get("val")) * (0.01 if found.tag == f"{A}spcPts" else line / 1e5)


def needed_heights(table: Shape, scale: float = 1) -> list[float]:
    """Return the least height of each of a table's rows, with its text at this share of its size."""
    frame, widths = TextFrame(table), [whole(one.get("w")) / POINT for one in table.element.iter(f"{A}gridCol")]

    def needed(position: int, cell: Element) -> float:
        margins = (whole(setting(cell, f"{A}tcPr", name), usual) / POINT for name, usual in _MARGINS.items())
        left, top, right, bottom = margins
        width = sum(widths[position : position + whole(cell.get("gridSpan"), 1)]) - left - right
        height = frame.extent(cell.findall(f"{A}txBody/{A}p"), width, scale).height + top + bottom
        return 0 if cell.get("hMerge") or cell.get("vMerge") else height / max(whole(cell.get("rowSpan")), 1)

    rows = (enumerate(row.iterfind(f"{A}tc")) for row in table.element.iter(f"{A}tr"))
    return [max((needed(*cell) for cell in row), default=0) for row in rows]


def table_box(table: Shape) -> Box:
    """Return a table's box as it is drawn. A row grows with its text, whatever the file says."""
    stated = (whole(row.get("h")) / POINT for row in table.element.iter(f"{A}tr"))
    width = sum(whole(column.get("w")) for column in table.element.iter(f"{A}gridCol")) / POINT
    return table.box._replace(width=width, height=sum(map(max, stated, needed_heights(table))))
