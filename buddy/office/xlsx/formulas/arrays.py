"""Whether a formula works on arrays."""

import re

from buddy.office.errors import DocumentError
from buddy.office.xlsx import tables
from buddy.office.xlsx.cells import Formula
from buddy.office.xlsx.formulas import functions, tokenizer
from buddy.office.xlsx.formulas.parser import REFERENCE_OPERATORS, Node, parse
from buddy.office.xlsx.formulas.tokenizer import Token
from buddy.office.xlsx.references import Area, Place, address
from buddy.office.xlsx.workbook import Workbook


def range_names(book: Workbook) -> set[str]:
    """Return the names, in lower case, that stand for several cells."""
    names = set(tables.all_tables(book))
    for name in book.defined_names:
        first = tokenizer.tokens(name.text or "0")[0]
        if first.kind == "table" or first.function == "OFFSET" or ":" in first.text or ":INDEX(" in (name.text or ""):
            names.add(name.get("name").lower())
    return names


class Shape:
    """Whether a formula works on arrays. Unless it is stored as an array formula, Excel takes one cell of each."""

    def __init__(self, text: str, ranges: set[str]) -> None:
        """`ranges` comes from `range_names`."""
        self._ranges = ranges
        self.needs_array = False
        self.gives_many = self._is_many(tree := parse(text), False)
        self._may_give_many = self.gives_many or _may_give_many(tree)

    def formula(self, text: str, place: Place) -> Formula:
        """Return a new formula of this shape for one cell, which spills if it turns out to have several results."""
        array = Area.of(*place) if self.needs_array or self.gives_many else None
        return Formula(text, array, stale=True, spills=self._may_give_many)

    def is_many(self, node: Node) -> bool:
        """Return whether a part of the formula is sure to give several values."""
        return self._is_many(node, False)

    def _is_many(self, node: Node, native: bool) -> bool:
        """Tell whether a node gives many values. If `native`, a function around it always works on arrays."""
        if node.kind == "reference":
            return self._is_range(node.token)
        if node.kind == "array":
            return True
        if node.kind == "brackets":
            return self._is_many(node.children[0], native)
        name, operator = node.function, node.token.text
        inside = name == "SUMPRODUCT" or (native and not name) or (native and name in functions.PLAIN_ON_ARRAYS)
        many = [self._is_many(child, inside) for child in node.children]
        if operator in REFERENCE_OPERATORS:
            return operator != " "
        if name == "ANCHORARRAY":
            self.needs_array = True
            return True
        if name in ("ROW", "COLUMN") and many and _is_one_line(name, node.children[0]):
            return False
        if name in functions.GIVE_ARRAYS or name in ("LET", "LAMBDA"):
            self.needs_array = True
            return name in functions.GIVE_ARRAYS
        spread = any(flag for index, flag in enumerate(many) if not name or functions.takes_one_value(name, index))
        self.needs_array |= spread and not inside
        return spread

    def _is_range(self, token: Token) -> bool:
        if token.kind == "table":
            return not re.search(r"@|#This Row|#Totals|#Headers", token.text, re.IGNORECASE) or ":" in token.text
        return token.reference.area.size > 1 if token.reference else token.text.lower() in self._ranges


def _may_give_many(node: Node) -> bool:
    """Return whether only calculating can tell how many results there are."""
    name = node.function
    if name == "XLOOKUP" and _looks_up_one_cell(node):
        return False
    if name in functions.MAY_GIVE_ARRAYS or (node.kind == "call" and name not in functions.KNOWN):
        return True
    if node.kind == "reference":
        return node.token.kind == "name"
    return any(
        _may_give_many(child)
        for at, child in enumerate(node.children)
        if not name or functions.takes_one_value(name, at)
    )


def _looks_up_one_cell(call: Node) -> bool:
    """Tell whether XLOOKUP plainly seeks one value in a column, and answers from one column."""
    if len(call.children) < 3:
        return False
    sought, keys, answers, *options = call.children
    columns = (one.token.reference for one in (keys, answers))
    singles = ((one.kind, one.token.reference) for one in (sought, *options))
    return all(one and one.area.width == 1 < one.area.height for one in columns) and all(
        kind in ("constant", "omitted") or (cell and cell.area.size == 1) for kind, cell in singles
    )


def check_fillable(text: str, area: Area, shape: Shape) -> None:
    """Raise an error if a formula for a whole column of results is filled down, so that each copy blocks the last."""
    references = (token.reference for token in tokenizer.tokens(text) if token.reference)
    has_own_input = any(one.area.size == 1 and not all(one.fixed) for one in references)
    if shape.gives_many and area.size > 1 and not has_own_input:
        raise DocumentError(
            f"This formula gives several values. Write it in {address(*area.corner)} alone, and they spill from there. "
            "Or write it for one row, such as =B2*C2, and it is filled down the range.",
            "bad_arguments",
        )


def _is_one_line(function: str, argument: Node) -> bool:
    """ROW(1:1) is a common way to count while filling down."""
    reference = argument.token.reference
    return reference is not None and (reference.area.height if function == "ROW" else reference.area.width) == 1


def shape_of(text: str, ranges: set[str]) -> Shape | None:
    """Return a formula's shape, or None for one in the file that the parser does not understand."""
    try:
        return Shape(text, ranges)
    except (DocumentError, RecursionError):
        return None
