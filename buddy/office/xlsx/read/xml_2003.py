"""Excel 2003's XML Spreadsheet, which programs export under the name .xls."""

import contextlib
import datetime
import re
from collections.abc import Iterator

from buddy.office.limits import storable
from buddy.office.ooxml.package import Element, local_name, parse
from buddy.office.xlsx.number_formats import EPOCHS, Value, number_format
from buddy.office.xlsx.read.book import NO_STYLE, Book, Border, Formula, Look, Remark, Row, Sheet, Style
from buddy.office.xlsx.read.xlsx_remarks import link_remark, margin_remarks
from buddy.office.xlsx.read.xlsx_styles import colour_name
from buddy.office.xlsx.references import LAST_COLUMN, LAST_ROW, Area, letters

NAMESPACE = "urn:schemas-microsoft-com:office:spreadsheet"
_NAMED_FORMATS = {
    **dict.fromkeys(("Short Date", "Medium Date", "Long Date"), "yyyy-mm-dd"),
    **dict.fromkeys(("Short Time", "Medium Time", "Long Time"), "h:mm:ss"),
    **dict.fromkeys(("Standard", "Currency", "Euro Currency"), "#,##0.00"),
    **dict.fromkeys(("General Number", "Yes/No", "True/False", "On/Off"), "General"),
    "General Date": "yyyy-mm-dd h:mm",
    "Fixed": "0.00",
    "Percent": "0.00%",
    "Scientific": "0.00E+00",
}
_UNREAD = {"DataValidation": "drop-downs and other rules for input", "ConditionalFormatting": "conditional formats"}
_BARE_AMPERSAND = re.compile(r"(?s)(<!\[CDATA\[.*?\]\]>)|&(?!(?:amp|lt|gt|quot|apos|#[0-9]+|#x[0-9A-Fa-f]+);)")
_STEP = r"(?:\[-?[0-9]+\]|[0-9]+)?"
_CELL, _ROW, _COLUMN = f"R{_STEP}C{_STEP}", f"R{_STEP}", f"C{_STEP}"
_R1C1 = re.compile(rf""""[^"]*"|'[^']*'|(?<![\w.])({_CELL}|{_ROW}(?::{_ROW})?|{_COLUMN}(?::{_COLUMN})?)(?![\w.(!\[])""")
_POINTS_TO_A_CHARACTER = 5.25


def xml_book(markup: str) -> Book:
    markup = re.sub(r"^\s*<\?xml\s[^>]*>", "", storable(markup)).replace("&nbsp;", "\xa0")
    root = parse(_BARE_AMPERSAND.sub(lambda found: found[1] or "&amp;", markup))  # many exports escape nothing
    settings: dict[str, dict[str, dict[str, str]]] = {}
    for style in root.iterfind("{*}Styles/{*}Style"):
        about = _attributes(style)
        own = {local_name(one): _attributes(one) for one in style.iterchildren("{*}*")}
        own |= {_attributes(one).get("Position", ""): _attributes(one) for one in style.iter("{*}Border")}
        settings[about.get("ID", "")] = settings.get(about.get("Parent", "Default"), {}) | own
    styles = {key: _style(setting) for key, setting in settings.items()}
    book = Book([_sheet(sheet, styles) for sheet in root.iterfind("{*}Worksheet")])
    if names := [_attributes(name).get("Name", "") for name in root.iterfind("{*}Names/{*}NamedRange")]:
        book.remarks.append(Remark("Not read", f"the defined names {', '.join(names)}"))
    return book


def _attributes(element: Element) -> dict[str, str]:
    return {name.rpartition("}")[2]: value for name, value in element.items()}


def _style(settings: dict[str, dict[str, str]]) -> Style:
    def rgb(setting: dict[str, str]) -> str | None:
        found = re.fullmatch("#([0-9A-Fa-f]{6})", setting.get("Color", ""))
        return found[1].upper() if found else None

    font, alignment, fill = settings.get("Font", {}), settings.get("Alignment", {}), rgb(settings.get("Interior", {}))
    look = Look(
        font=font.get("FontName"),
        size=float(font.get("Size", 0)) or None,
        bold=font.get("Bold") == "1",
        italic=font.get("Italic") == "1",
        underline=font.get("Underline", "None") != "None",
        color=rgb(font),
        fill=fill,
        horizontal={"Left": "left", "Center": "center", "Right": "right"}.get(alignment.get("Horizontal", "")),
        vertical={"Top": "top", "Center": "center"}.get(alignment.get("Vertical", "")),
        wrap=alignment.get("WrapText") == "1",
        borders=tuple(
            Border(side.lower(), {"2": "medium", "3": "thick"}.get(line.get("Weight", ""), "thin"), rgb(line))
            for side in ("Left", "Right", "Top", "Bottom")
            if (line := settings.get(side, {})).get("LineStyle", "None") != "None"
        ),
    )
    code = settings.get("NumberFormat", {}).get("Format", "")
    colour = colour_name(*bytes.fromhex(fill)) if fill else ""
    return Style(number_format(_NAMED_FORMATS.get(code, code)), colour, font.get("StrikeThrough") == "1", look)


def _numbered(parent: Element, path: str, last: int) -> Iterator[tuple[range, Element, dict[str, str]]]:
    """Yield the rows, columns or cells, each with the numbers that it covers and its attributes."""
    end = 1
    for element in parent.iterfind(path):
        about = _attributes(element)
        start = int(about.get("Index") or end)
        end = start + 1 + int(about.get("Span") or about.get("MergeAcross") or 0)
        if not 1 <= start < end <= last + 1:
            raise ValueError(f"a {local_name(element).lower()} lies outside the sheet")
        yield range(start, end), element, about


def _sheet(source: Element, styles: dict[str, Style]) -> Sheet:
    rows, merged, remarks, heights = [], [], [], {}
    columns = [(n, about) for span, _, about in _numbered(source, "{*}Table/{*}Column", LAST_COLUMN) for n in span]
    column_styles = {column: about.get("StyleID") for column, about in columns}
    for (row, *_), element, of_row in _numbered(source, "{*}Table/{*}Row", LAST_ROW):
        rows.append(Row(row, of_row.get("Hidden") == "1", []))
        if "Height" in of_row:
            heights[row] = float(of_row["Height"])
        for span, cell, about in _numbered(element, "{*}Cell", LAST_COLUMN):
            column, place = span[0], Area.of(row, span[0])
            key = about.get("StyleID") or of_row.get("StyleID") or column_styles.get(column) or "Default"
            style, text = styles.get(key, NO_STYLE), about.get("Formula")
            formula = Formula(_in_a1_style(text, row, column), row, column) if text else None
            rows[-1].cells.append((column, _value(cell.find("{*}Data"), style), style, formula))
            if (area := Area(row, column, row + int(about.get("MergeDown") or 0), span[-1])).size > 1:
                merged.append(area)
            if link := about.get("HRef"):
                remarks.append(link_remark(*link.partition("#")[::2], place))
            remarks += [Remark("Note", "".join(note.itertext()).strip(), place) for note in cell.iter("{*}Comment")]
    for margin in source.iterfind("{*}WorksheetOptions/{*}PageSetup/*"):
        remarks += margin_remarks(local_name(margin), _attributes(margin).get("Data", ""))
    remarks += [Remark("Not read", words) for name, words in _UNREAD.items() if source.find(f"{{*}}{name}") is not None]
    name = _attributes(source).get("Name", "Sheet1")
    sheet = Sheet.of(name, rows, merged=merged, remarks=remarks)
    sheet.hidden = "Hidden" in source.findtext("{*}WorksheetOptions/{*}Visible", "")
    sheet.hidden_columns = [(column, column) for column, about in columns if about.get("Hidden") == "1"]
    sheet.widths = {n: float(about["Width"]) / _POINTS_TO_A_CHARACTER for n, about in columns if "Width" in about}
    sheet.heights = heights
    return sheet


def _value(data: Element, style: Style) -> Value:
    if data is None:
        return None
    text, kind = "".join(data.itertext()), _attributes(data).get("Type")
    with contextlib.suppress(ValueError):
        if kind == "Number":
            return style.number.typed(int(text) if text.isdigit() else float(text), from_1904=False)
        if kind == "DateTime":
            date = datetime.datetime.fromisoformat(text.strip()).replace(tzinfo=None)
            if style.number.is_duration:
                return date - EPOCHS[False] - datetime.timedelta(days=date < datetime.datetime(1900, 3, 1))
            return date.time() if date.date() == datetime.date(1899, 12, 31) else date
    return text.strip().lower() in ("1", "true") if kind == "Boolean" else text


def _in_a1_style(formula: str, row: int, column: int) -> str:
    """Return a formula such as =RC[-1]*R1C1, in that cell, with the usual references."""

    def line(found: re.Match[str]) -> str:
        here, step = row if found[1] == "R" else column, found[2]
        number = int(step) if step.isdigit() else here + int(step.strip("[]") or 0)
        return "$" * step.isdigit() + (str(number) if found[1] == "R" else letters(max(number, 1)))

    def reference(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        lines = [line(one) for one in re.finditer(f"([RC])({_STEP})", found[1])]
        return lines[1] + lines[0] if {"R", "C"} <= set(found[1]) else f"{lines[0]}:{lines[-1]}"

    return _R1C1.sub(reference, formula)
