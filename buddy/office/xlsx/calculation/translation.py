"""Rewrites a formula for the engines: names and tables are spelled out, and the workbook's settings are applied."""

import re
from collections.abc import Container

from buddy.office.errors import DocumentError
from buddy.office.xlsx.calculation.corrections import MAP, Corrector, UntranslatableError
from buddy.office.xlsx.calculation.dependencies import Graph, Node, used_at
from buddy.office.xlsx.calculation.extract import Entry
from buddy.office.xlsx.formulas import arrays, functions, tokenizer
from buddy.office.xlsx.formulas.tokenizer import Token
from buddy.office.xlsx.workbook import Workbook

_NEED_THE_FILE = frozenset({"CELL", "INFO", "SHEETS", "PHONETIC", "GETPIVOTDATA"})
_FIXED_DECIMALS = re.compile(r"[#0,]*0(?:\.([0#]+))?(%?)")
_NOT_DIGITS = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|[ ()$¥€£+-]')
_OUT_OF_REACH = re.compile(r"\[[#@\[]|\.xl", re.IGNORECASE)
_LONGEST = 100_000


class Translator:
    def __init__(self, book: Workbook, graph: Graph, calculated: Container[object] = ()) -> None:
        """`calculated` has the cells that the engine is to calculate, and so knows the spills of."""
        self._book, self._graph, self._corrector = book, graph, Corrector(book, calculated)
        self._rounds = book.root.find("{*}calcPr[@fullPrecision='0']") is not None
        self._rounds |= book.root.find("{*}calcPr[@fullPrecision='false']") is not None

    def entry(self, node: Node) -> Entry:
        """Raises UntranslatableError."""
        _check(node)
        formula, is_array = node.formula, bool(node.formula.array or node.formula.spills)
        try:
            text = self.spelled_out(node)
            if node.names and not is_array:  # a name's definition works on arrays wherever it is used
                is_array = any((shape := arrays.shape_of(one, set())) and shape.needs_array for one in node.names)
            text = self._corrector.corrected(node, text)
            is_array |= MAP in text
        except (DocumentError, RecursionError):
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
                return Token(
                    "area", ",".join(tokenizer.sheet_prefix(name) + token.text for name in run) or tokenizer.BROKEN
                )
            if token.reference and within:
                return token.pointing_at(token.reference._replace(area=used_at(token.reference, node.place)))
            if (definition := self._graph.definition(node.sheet, token)) is not None:
                if definition in within:
                    raise UntranslatableError(f"the name {token.text} is defined by itself")
                inner = self._spelled(node, definition, (*within, definition))
                is_bare = token.kind == "function" or len(tokenizer.tokens(inner)) == 1
                return Token("name", inner if is_bare else f"({inner})")
            if token.kind in ("name", "table") and (table := self._graph.table(node, token)):
                area = table.resolve(token, node.place[0])
                return Token("area", tokenizer.absolute(table.sheet_name, area) if area else tokenizer.BROKEN)
            return token

        if len(spelled := tokenizer.rewritten(text, plain)) > _LONGEST:
            raise UntranslatableError("its names make too long a formula")
        return spelled

    def _as_displayed(self, node: Node, text: str) -> str:
        """Round a result to its cell's format, as the workbook's setting "precision as displayed" asks."""
        code, style = self._book.styles.number_format(node.cell.style), node.cell.style
        if code.lower() in ("general", "@", "g/通用格式") or self._book.styles.shows_date(style):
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
        texts = "".join(token.text for token in tokenizer.tokens(node.formula.text) if token.kind == "string")
        if _OUT_OF_REACH.search(texts):
            raise UntranslatableError("INDIRECT names a part of a table or another file")
