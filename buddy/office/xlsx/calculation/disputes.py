"""Settles a disagreement between the engines by taking the formula apart.

The second engine lacks some functions, and is known to be wrong in others. It is handed the first engine's values for
those, and must then agree on all that is left: on what surrounds them, and on their arguments."""

from collections.abc import Iterable, Mapping, Sequence

from buddy.office.errors import DocumentError
from buddy.office.xlsx.calculation.calculator import Calculator, same_value
from buddy.office.xlsx.calculation.dependencies import Node
from buddy.office.xlsx.calculation.extract import Entry, Grid, literal
from buddy.office.xlsx.calculation.formulon_engine import Calculated
from buddy.office.xlsx.cells import Error, Value
from buddy.office.xlsx.formulas import arrays, parser, tokenizer
from buddy.office.xlsx.formulas.parser import rebuilt
from buddy.office.xlsx.references import Area, Place

_FAULTS = {
    "it goes by 17 digits, and Excel by 15": "ROUND ROUNDDOWN ROUNDUP TRUNC MOD CEILING FLOOR MROUND",
    "it spells numbers with 17 digits": "CONCAT CONCATENATE LEFT LEN MID RIGHT",
    "it does not sort Chinese by pinyin": "SORT SORTBY",
    "it misreads dates, amounts and thousands in text": """
        AVERAGEIF AVERAGEIFS COUNTIF COUNTIFS MAXIFS MINIFS SUMIF SUMIFS DATEVALUE NUMBERVALUE VALUE""",
    "it takes a blank in an array for 0, or looks only at its first item": "TEXTJOIN AND OR",
    "it knows few number formats": "TEXT FIXED",
    "it counts hidden rows and other subtotals": "SUBTOTAL AGGREGATE",
    "it takes no wildcard": "SEARCH",
    "it lacks them": """
        ASC CEILING.MATH CUMIPMT CUMPRINC DAVERAGE DAYS360 DB DCOUNT DCOUNTA DDB DEC2BIN DEC2HEX DGET DMAX DMIN
        DOLLAR DOLLARFR DSUM EFFECT ERROR.TYPE FINDB FLOOR.MATH GROUPBY GROWTH HEX2DEC IPMT IRR ISNONTEXT ISREF
        LEFTB LENB MDETERM MIDB MINVERSE MIRR MODE.MULT NOMINAL NORM.INV NORM.S.DIST NORM.S.INV NORMINV NORMSDIST
        NORMSINV PEARSON PERCENTILE.EXC PERCENTRANK PERCENTRANK.INC PERMUT PIVOTBY PPMT PRICE QUARTILE.EXC RATE
        REGEXEXTRACT REGEXREPLACE REGEXTEST RIGHTB ROMAN RRI SEARCHB SINGLE SLN STANDARDIZE SYD T.TEST TYPE
        UNICHAR UNICODE VDB XIRR XNPV YIELD""",
}
SETTLED = frozenset(name for names in _FAULTS.values() for name in names.split())
"""The functions in which the first engine is right. Our tests hold it to a known result for each."""
_OPERATORS = {"=", "<>", "<", "<=", ">", ">=", "&", "+", "-", "*", "/"}
"""The second engine compares and joins numbers by 17 digits, and does not take "1,200" for one."""
_DOUBTFUL = ("#VALUE!", "#NAME?", "#CALC!", "#SPILL!")
"""These errors may only mean that the first engine lacks something."""
_MOST_VALUES = 5000
_LEFT_OVER = 1e-7
_SPARE_COLUMN = 10_000
_BLANK_CELL = "XFD1"

Known = dict[tuple[str, Place, str], Grid | None]
"""The values of parts, which the formulas of a column often share."""
Claim = tuple[str, Grid]
"""A formula for the second engine, and what it must give."""


def settled(
    calculator: Calculator, engine: Calculated, results: Mapping[Node, Grid], nodes: Iterable[Node]
) -> set[Node]:
    """Return those of the disputed formulas in which the second engine's known faults explain the disagreement."""
    known: Known = {}
    claims: list[tuple[Node, Claim]] = []
    for node in nodes:
        try:
            claims += [(node, claim) for claim in _Parts(node, calculator, engine, known).claims(results[node])]
        except (DocumentError, RecursionError):
            continue
    entries, row = [], 1
    for node, (text, grid) in claims:
        entries.append(
            Entry(
                node.sheet, Area(row, _SPARE_COLUMN, row + len(grid) - 1, _SPARE_COLUMN + len(grid[0]) - 1), text, True
            )
        )
        row += len(grid)
    judged = {node for node, _ in claims}
    answers = calculator.second_engine(judged, entries, results) if claims else []
    return judged - {
        node for (node, (_, grid)), answer in zip(claims, answers, strict=True) if not _bears_out(answer, grid)
    }


class _Parts:
    """One formula, taken apart."""

    def __init__(self, node: Node, calculator: Calculator, engine: Calculated, known: Known) -> None:
        self._node, self._engine, self._known = node, engine, known
        text = calculator.entries[node].text
        for _ in range(2):  # a LAMBDA that LET names is put in its place first, and applied then
            text = self._movable(text, parser.parse(text), {})
        self._text = text
        self._shape = arrays.Shape(self._text, set())
        self._claims: list[Claim] = []

    def claims(self, result: Grid) -> list[Claim]:
        whole = rebuilt(self._text, parser.parse(self._text), self._handed_over)
        return [(whole, result), *self._claims]

    def _movable(self, text: str, tree: parser.Node, variables: dict[str, str]) -> str:
        """Return the formula in a form whose every part means the same by itself, and in any cell."""

        def replacement(part: parser.Node) -> str | None:
            if part.function in ("ROW", "COLUMN") and not part.children:
                return str(self._node.place[part.function == "COLUMN"])
            if part.function == "LET" and part.children:
                return bound(part.children[:-1:2], part.children[1::2], part.children[-1], in_turn=True)
            if part.kind == "call" and part.token.text == "(" and part.children[0].function == "LAMBDA":
                *names, body = part.children[0].children
                return bound(names, part.children[1:], body, in_turn=False)
            if (value := variables.get(part.token.text.lower())) and part.kind == "call":
                return f"{value}({','.join(self._movable(text, one, variables) for one in part.children)})"
            return value if part.kind == "reference" else None

        def bound(names: Sequence[parser.Node], values: Sequence[parser.Node], body: parser.Node, in_turn: bool) -> str:
            inner = dict(variables)
            for name, value in zip(names, values, strict=False):
                spelled = self._movable(text, value, inner if in_turn else variables)
                inner[name.token.text.lower()] = f"({spelled})" if value.kind == "operator" else spelled
            return f"({self._movable(text, body, inner)})"

        return rebuilt(text, tree, replacement)

    def _is_settled(self, part: parser.Node) -> bool:
        match part.function, part.children:
            case "IF", [condition, *_]:  # it does not stretch a column of conditions across a table
                return self._shape.is_many(condition)
            case "SUM", arguments:  # it takes a cell that IF passes on for a value, and so does not skip text
                return any(one.function == "IF" and not self._shape.is_many(one) for one in arguments)
            case "HLOOKUP" | "MATCH" | "VLOOKUP", [wanted, table, *_]:  # it takes no wildcard or calculated table
                sought = self._value(wanted) or [[None]]
                return table.kind != "reference" or any(mark in str(sought[0][0]) for mark in "*?~")
        return part.function in SETTLED or (part.kind == "operator" and part.token.text in _OPERATORS)

    def _handed_over(self, part: parser.Node) -> str | None:
        """Return the first engine's value for a part that is settled, and claim that its arguments are right."""
        if not self._is_settled(part):
            return None
        grid = self._value(part)
        if not grid or any(isinstance(value, Error) and value in _DOUBTFUL for row in grid for value in row):
            return None
        for child in part.children:
            self._claim(child)
        if len(grid) == len(grid[0]) == 1:
            return _BLANK_CELL if grid[0][0] is None else f"({literal(grid[0][0])})"
        return "{" + ";".join(",".join(literal(0.0 if one is None else one) for one in row) for row in grid) + "}"

    def _claim(self, part: parser.Node) -> None:
        if part.kind == "brackets":
            self._claim(part.children[0])
        elif part.kind in ("call", "operator") and self._handed_over(part) is None and (grid := self._value(part)):
            self._claims.append((rebuilt(self._text, part, self._handed_over), grid))

    def _value(self, part: parser.Node) -> Grid | None:
        """Return the first engine's value for a part, or None if it is too large to pass on."""
        sheet, text = self._node.sheet, part.text(self._text)
        # In the formula's own cell, its neighbours would block an array. But SINGLE goes by the cell that it is in.
        place = self._node.place if "SINGLE" in tokenizer.functions(text) else (1, _SPARE_COLUMN)
        if (key := (sheet.name, place, text)) not in self._known:
            size = (
                self._engine.evaluate(sheet, place, f"ROWS({text})*COLUMNS({text})")[0][0]
                if self._shape.is_many(part)
                else 1.0
            )
            is_large = isinstance(size, float) and size > _MOST_VALUES
            self._known[key] = None if is_large else self._engine.evaluate(sheet, place, text)
        return self._known[key]


def _bears_out(answer: Grid, claimed: Grid) -> bool:
    def agree(theirs: Value, ours: Value) -> bool:
        if ours == 0 and type(theirs) is type(ours) is float:  # Excel takes what a subtraction leaves over for 0
            return abs(theirs) < _LEFT_OVER
        return theirs in (0, "") if ours is None else same_value(theirs, ours)  # a cell shows a blank as 0

    return all(all(map(agree, *rows)) for rows in zip(answer, claimed, strict=False))
