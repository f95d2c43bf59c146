"""A web page that a bank or an ERP system exports under the name .xls. As in Excel, all of it makes one sheet."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass

from lxml import etree, html

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.xlsx.csv_cells import DECIMAL_ADVICE, Typed, Typing
from buddy.office.xlsx.number_formats import Value, number_format
from buddy.office.xlsx.read.book import Book, Border, Look, Remark, Row, Sheet, Style
from buddy.office.xlsx.read.xlsx_remarks import link_remark
from buddy.office.xlsx.references import LAST_COLUMN, Area

_BLOCKS = ("p", "div", "br", "li", "h1", "h2", "h3", "h4", "h5", "h6", "caption", "center")
_LINE_BREAK = "\ue000"
"""Stands for the end of a block, since a line feed in the markup is only a space."""
_TEXT_FORMAT = re.compile(r"""(?:mso-number-format|vnd\.ms-excel\.numberformat)\s*:\s*["']?\\?@""", re.IGNORECASE)
_CLASS_RULE = re.compile(r"(?:\.([\w-]+)|\btd)\s*\{([^{}]*)\}")
_QUOTED = re.compile(r'="([^"]*)"')
_HIDDEN = re.compile(r"display\s*:\s*none")
_GRID = tuple(Border(side, "thin") for side in ("left", "right", "top", "bottom"))


@dataclass
class _Cell:
    element: Element
    area: Area
    text: str
    is_text: bool
    """The page tells Excel not to take it for a number or a date."""


def web_book(markup: str, decimal: str | None, *, strict: bool) -> Book:
    """Return the page as a sheet. An amount whose decimal mark is unclear is an error if `strict`, and else text."""
    markup = re.sub(r"(?i)</(?:html|body)\s*>", "", markup)  # the parser would stop at the first of several pages
    root = html.document_fromstring(markup.encode(), html.HTMLParser(encoding="utf-8", huge_tree=True))
    rules = {name: rule for style in root.iter("style") for name, rule in _CLASS_RULE.findall(style.text or "")}
    etree.strip_elements(root, "title", "script", "style", "xml", etree.Comment, with_tail=False)
    for block in root.iter(*_BLOCKS):
        block.text = _LINE_BREAK + (block.text or "")
        block.tail = _LINE_BREAK * (block.tag != "br") + (block.tail or "")
    if root.find(".//frameset") is not None:
        advice = "Ask the user to open it in Excel and save it as .xlsx."
        raise DocumentError(f"This is a web page whose sheets are other files, in a folder beside it. {advice}")
    if root.find(".//tr") is None:
        words = " ".join(_text(root.text_content()).split())[:300]
        raise DocumentError(f"This is a web page with no table, so the export may have failed. It says: {words}")
    page = _Page(rules, decimal, strict)
    for piece in _pieces(root):
        page.add_text(piece) if isinstance(piece, str) else page.add_table(piece)
    sheet = Sheet.of("Sheet1", page.rows, merged=page.merged, remarks=page.remarks)
    if pictures := len(root.findall(".//img")):
        sheet.remarks.append(Remark("Not read", f"{pictures} picture(s)"))
    return Book([sheet], unread_formatting="the page's fonts, colours and widths")


def _pieces(parent: Element) -> Iterator[str | list[Element]]:
    """Yield the runs of table rows and the text between them. A row that holds a table only lays out the page."""
    text, rows = "", []
    walk = etree.iterwalk(parent, ("start", "end"))
    for event, element in walk:
        if event == "start" and element.tag == "tr" and element.find(".//tr") is None:
            yield text
            text = ""
            rows.append(element)
            walk.skip_subtree()
            continue
        if rows and element.tag == "table":
            yield rows
            rows = []
        text += _LINE_BREAK * (element.tag in ("td", "th")) + (
            (element.text if event == "start" else element.tail) or ""
        )
    yield from (rows, text) if rows else (text,)


def _text(content: str) -> str:
    lines = (re.sub(r"[ \t\r\n\xa0]+", " ", line).strip() for line in content.split(_LINE_BREAK))
    return "\n".join(filter(None, lines))


def _span(cell: Element, name: str) -> int:
    found = re.match(r"\s*([0-9]{1,7})", cell.get(name, ""))
    return max(int(found[1]), 1) if found else 1


class _Page:
    def __init__(self, rules: dict[str, str], decimal: str | None, strict: bool) -> None:
        self._rules, self._decimal, self._strict = rules, decimal, strict
        self.rows: list[Row] = []
        self.merged: list[Area] = []
        self.remarks: list[Remark] = []
        self._follows_table = False

    def add_text(self, content: str) -> None:
        for line in _text(content).splitlines():
            self.rows.append(Row(len(self.rows) + 1, False, [(1, line, Style(), None)]))
            self._follows_table = False

    def add_table(self, elements: list[Element]) -> None:
        if self._follows_table:
            self.rows.append(Row(len(self.rows) + 1, False, []))
        top, self._follows_table = len(self.rows) + 1, True
        table = list(self._placed(elements, top))
        for element, cells, typed in zip(elements, table, self._typed(table, top), strict=True):
            row = Row(len(self.rows) + 1, bool(_HIDDEN.search(element.get("style", ""))), [])
            is_ruled = any(one.get("border", "0") != "0" for one in element.iterancestors("table"))
            for cell in cells:
                value, code = _value(cell, typed[cell.area.left - 1])
                is_heading = cell.element.tag == "th"
                align = cell.element.get("align", "center" * is_heading).lower()
                look = Look(
                    bold=is_heading,
                    horizontal=align if align in ("left", "center", "right") else None,
                    wrap="\n" in cell.text,
                    borders=_GRID * is_ruled,
                )
                row.cells.append((cell.area.left, value, Style(number_format(code), look=look), None))
                self.merged += [cell.area] * (cell.area.size > 1)
                for link in cell.element.iter("a"):
                    if link.get("href", "").startswith(("http", "mailto:")):
                        self.remarks.append(link_remark(link.get("href"), "", Area.of(*cell.area.corner)))
            self.rows.append(row)

    def _placed(self, elements: list[Element], top: int) -> Iterator[list[_Cell]]:
        """Yield each row's cells, which step aside for those that reach down from the rows above."""
        reaching: dict[int, Area] = {}
        for row, element in enumerate(elements, top):
            cells, column = [], 1
            for cell in element.iter("td", "th"):
                while (above := reaching.get(column)) and above.bottom >= row:
                    column = above.right + 1
                bottom = min(row + _span(cell, "rowspan"), top + len(elements)) - 1
                area = Area(row, column, bottom, max(column, min(column + _span(cell, "colspan") - 1, LAST_COLUMN)))
                reaching[column], column = area, area.right + 1
                style = cell.get("style", "") + "".join(
                    self._rules.get(one, "") for one in cell.get("class", "").split()
                )
                style += "" if "number-format" in style else self._rules.get("", "")
                quoted = _QUOTED.fullmatch(text := _text(cell.text_content()))
                is_text = bool(quoted or _TEXT_FORMAT.search(style)) or "x:str" in cell.attrib
                cells.append(_Cell(cell, area, quoted[1] if quoted else text, is_text))
            yield cells

    def _typed(self, table: list[list[_Cell]], top: int) -> list[list[Typed | None]]:
        texts = [[""] * (cells[-1].area.left if cells else 0) for cells in table]
        for row, cells in zip(texts, table, strict=True):
            for cell in cells:
                row[cell.area.left - 1] = "" if cell.is_text else cell.text
        try:
            return Typing(texts, ",", self._decimal, DECIMAL_ADVICE).typed(texts, top)
        except DocumentError:
            if self._strict:
                raise
            return [[None] * len(row) for row in texts]


def _value(cell: _Cell, typed: Typed | None) -> tuple[Value, str]:
    """Return the value and its number format. A page that Excel saved has the unrounded number beside the text."""
    if not (cell.is_text or (typed and not isinstance(typed[0], int | float))):
        with contextlib.suppress(ValueError):
            exact = float(cell.element.get("x:num", ""))
            if typed or not re.search(r"\d\s*[-/:年月]\s*\w|\w[-/]\d", cell.text):  # or else it counts days
                return exact, typed[1] if typed else "General"
    return typed or (cell.text or None, "@" if cell.is_text else "General")
