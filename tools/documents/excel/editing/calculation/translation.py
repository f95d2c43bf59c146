"""Rewrites a formula for the engines: names and tables are spelled out, and the engines' known slips are avoided."""

import functools
import re
from collections.abc import Container

from buddy.toolkit.tool import ToolError

from .. import formulas, functions, parser, syntax, tables
from ..areas import LAST_COLUMN, LAST_ROW, Area
from ..dependencies import Graph, Node
from ..formulas import Token
from ..parser import rebuilt
from ..sheet import Sheet
from ..workbook import Workbook
from .extract import Entry, literal

_NEED_THE_FILE = frozenset({"CELL", "INFO", "SHEETS", "PHONETIC", "GETPIVOTDATA"})
_REWRITTEN = functions.names("""
    ANCHORARRAY AVERAGEIF DATESTRING FORMULATEXT INT ISFORMULA NUMBERSTRING OFFSET SEQUENCE SUBTOTAL SUMIF TEXT
    TEXTJOIN
""")
_GENERAL = "G/通用格式"
_CHINESE_NUMERALS = re.compile(r'^("\[DBNum\d\](?:\[\$-\w+\])?)(?:General)?"$', re.IGNORECASE)
_YEAR = re.compile(r'(?<=^")e+(?=["年/.]|-?m)', re.IGNORECASE)
_FIXED_DECIMALS = re.compile(r"[#0,]*0(?:\.([0#]+))?(%?)")
_NOT_DIGITS = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|[ ()$¥€£+-]')
_NOT_AN_OFFSET = re.compile(r"(?<!\b[RrCc])(?<![\]0-9][Cc])\[")
"""A bracket that is not one of R[1]C[-2]."""
_LONGEST = 100_000


class UntranslatableError(Exception):
    """No engine can calculate the formula. The message says why."""


class Translator:
    def __init__(self, book: Workbook, graph: Graph, calculated: Container[object] = ()) -> None:
        """`calculated` has the cells that the engine is to calculate, and so knows the spills of."""
        self._book, self._graph, self._calculated = book, graph, calculated
        self._rounds = book.root.find("{*}calcPr[@fullPrecision='0']") is not None
        self._rounds |= book.root.find("{*}calcPr[@fullPrecision='false']") is not None
        self._is_filtered = functools.cache(self._has_filter)
        self._sheet = functools.cache(book.sheet)

    def entry(self, node: Node) -> Entry:
        """Raises UntranslatableError."""
        _check(node)
        formula, is_array = node.formula, bool(node.formula.array or node.formula.spills)
        try:
            text = self.spelled_out(node)
            if node.names and not is_array:  # a name's definition works on arrays wherever it is used
                is_array = any((shape := syntax.shape_of(one, set())) and shape.needs_array for one in node.names)
            if not _REWRITTEN.isdisjoint(node.functions):
                text = self._corrected(node, text, parser.parse(text))
        except (ToolError, RecursionError):
            raise UntranslatableError("the formula could not be read") from None
        if self._rounds:
            text = self._as_displayed(node, text)
        return Entry(node.sheet, node.outputs, text, is_array, formula.spills)

    def spelled_out(self, node: Node) -> str:
        """Return the formula with no names, tables or runs of sheets. Raises UntranslatableError."""
        return self._spelled(node, node.formula.text, ()) if node.names or node.abbreviates else node.formula.text

    def _spelled(self, node: Node, text: str, within: tuple[str, ...]) -> str:
        def plain(token: Token) -> Token:
            if token.external:
                return token
            if len(token.sheets) == 2:  # Jan:Mar!B2 can only be an argument, so it may become three
                run = self._book.sheets_between(*token.sheets)
                return Token("area", ",".join(formulas.sheet_prefix(name) + token.text for name in run) or formulas.BROKEN)
            if token.reference and within:
                return _relative_to(node, token)
            if (definition := self._graph.definition(node.sheet, token)) is not None:
                if definition in within:
                    raise UntranslatableError(f"the name {token.text} is defined by itself")
                inner = self._spelled(node, definition, (*within, definition))
                is_bare = token.kind == "function" or len(formulas.tokens(inner)) == 1
                return Token("name", inner if is_bare else f"({inner})")
            if token.kind in ("name", "table") and (table := self._graph.table(node, token)):
                area = table.resolve(token, node.place[0])
                return Token("area", formulas.absolute(table.sheet_name, area) if area else formulas.BROKEN)
            return token

        if len(spelled := formulas.rewritten(text, plain)) > _LONGEST:
            raise UntranslatableError("its names make too long a formula")
        return spelled

    def _corrected(self, node: Node, text: str, tree: parser.Node) -> str:
        def correction(call: parser.Node) -> str | None:
            if call.function not in _REWRITTEN:
                return None
            match call.function, [self._corrected(node, text, child).strip() for child in call.children]:
                case "INT", [number]:  # Excel goes by 15 digits, so 4.35*100 is 435 and not just under it
                    return f"INT(({number})+ABS({number})*5E-16)"
                case "TEXTJOIN", [delimiter, "", *texts]:
                    return f"{call.token.text}({delimiter},TRUE,{','.join(texts)})"
                case "TEXT", [value, code]:
                    code = _YEAR.sub("yyyy", _CHINESE_NUMERALS.sub(rf'\1{_GENERAL}"', code))
                    return f"TEXT({value},{code})"
                case "NUMBERSTRING", [number, kind]:
                    return (
                        f'TEXT(ROUND({number},0),CHOOSE({kind},"[DBNum1]{_GENERAL}","[DBNum2]{_GENERAL}","[DBNum1]0"))'
                    )
                case "DATESTRING", [date]:
                    return f'TEXT({date},"yy年mm月dd日")'
                case "SUBTOTAL", [kind, *ranges] if any(self._is_filtered(name) for name, _ in node.inputs):
                    return f"SUBTOTAL(MOD({kind},100)+100,{','.join(ranges)})"  # hidden rows count as filtered out
                case "ANCHORARRAY", [_]:
                    return self._spill_range(node, call.children[0].token)
                case "ISFORMULA" | "FORMULATEXT", [_]:
                    return self._about_formula(node, call)
                case "SEQUENCE", ["", *sizes]:
                    return f"{call.token.text}(1,{','.join(sizes)})"
                case "SUMIF" | "AVERAGEIF", [cells, criterion, _] if stretched := _stretched(call):
                    return f"{call.function}({cells},{criterion},{stretched})"
                case "OFFSET", _ if any(map(syntax.Shape(text, set()).is_many, call.children[1:])):
                    raise UntranslatableError("OFFSET is given several positions at once")
                case _, arguments:
                    return f"{call.token.text}({','.join(arguments)})"

        return rebuilt(text, tree, correction)

    def _about_formula(self, node: Node, call: parser.Node) -> str:
        """Answer ISFORMULA or FORMULATEXT here, since the engines are given most formulas as values."""
        token = call.children[0].token
        if not token.reference or token.reference.area.size > 1:
            raise UntranslatableError(f"{call.function} is not given one plain cell")
        cell = (self._sheet(token.sheets[0]) if token.sheets else node.sheet).get(*token.reference.area.corner)
        formula = cell.formula if cell else None
        if call.function == "ISFORMULA":
            return literal(formula is not None)
        if not formula:
            return "NA()"
        text = "=" + re.sub(r"_xl(?:fn|ws|pm)\.", "", formula.text)
        return literal(f"{{{text}}}" if formula.array and not formula.spills else text)

    def _spill_range(self, node: Node, token: Token) -> str | None:
        if not token.reference:
            return None
        sheet = self._sheet(token.sheets[0]) if token.sheets else node.sheet
        if (anchor := sheet.get(*token.reference.area.corner)) in self._calculated:
            return None
        area = anchor and anchor.formula and (anchor.formula.array or token.reference.area)
        return formulas.absolute(sheet.name, area) if area else formulas.BROKEN

    def _has_filter(self, name: str) -> bool:
        sheet: Sheet = self._sheet(name)
        holders = [sheet.root, *(table.root for table in tables.tables_of(self._book, sheet))]
        return any(holder.find("{*}autoFilter/{*}filterColumn/*") is not None for holder in holders)

    def _as_displayed(self, node: Node, text: str) -> str:
        """Round a result to its cell's format, as the workbook's setting "precision as displayed" asks."""
        code, style = self._book.styles.number_format(node.cell.style), node.cell.style
        if code.lower() in ("general", "@", _GENERAL.lower()) or self._book.styles.shows_date(style):
            return text
        if not (fixed := _FIXED_DECIMALS.fullmatch(_NOT_DIGITS.sub("", code).partition(";")[0])):
            raise UntranslatableError(f"the workbook rounds to what is displayed, and the format is {code}")
        return f"IF(ISNUMBER({text}),ROUND({text},{len(fixed[1] or '') + 2 * len(fixed[2])}),{text})"


def _check(node: Node) -> None:
    if node.external:
        raise UntranslatableError("it reads another file")
    if node.formula.is_data_table:
        raise UntranslatableError("it is a what-if data table")
    for name in sorted(node.functions):
        if name not in functions.KNOWN or name in _NEED_THE_FILE or name.startswith("CUBE"):
            raise UntranslatableError(f"{name} cannot be calculated here")
    if "INDIRECT" in node.functions:
        texts = "".join(token.text for token in formulas.tokens(node.formula.text) if token.kind == "string")
        if _NOT_AN_OFFSET.search(texts):
            raise UntranslatableError("INDIRECT names a table's column or another file")


def _stretched(call: parser.Node) -> str | None:
    """Return the range that SUMIF really adds up, which has the size of its first range whatever is written."""
    first, _, last = (child.token for child in call.children)
    if not (first.reference and last.reference):
        return None
    size, (top, left) = first.reference.area, last.reference.area.corner
    area = Area(top, left, min(top + size.height - 1, LAST_ROW), min(left + size.width - 1, LAST_COLUMN))
    return None if area == last.reference.area else f"{last.prefix}{area}"


def _relative_to(node: Node, token: Token) -> Token:
    """Move a reference of a name's definition, which is written for A1 and wraps around the sheet's edges."""
    assert token.reference
    steps, limits = (node.place[0] - 1, node.place[1] - 1) * 2, (LAST_ROW, LAST_COLUMN) * 2
    sides = zip(token.reference.area, token.reference.fixed, steps, limits, strict=True)
    area = Area(*(side if fixed else (side + step - 1) % limit + 1 for side, fixed, step, limit in sides))
    return token.pointing_at(token.reference._replace(area=area))
