"""Which formulas read which cells, and so which results an edit makes stale."""

import bisect
import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from buddy.office.xlsx import tables
from buddy.office.xlsx.cells import Cell, Formula
from buddy.office.xlsx.formulas import functions, tokenizer
from buddy.office.xlsx.formulas.tokenizer import Token
from buddy.office.xlsx.references import LAST_COLUMN, LAST_ROW, Area, Place
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import Workbook

_BLOCK = 32
_EVERYWHERE = Area(1, 1, LAST_ROW, LAST_COLUMN)

Input = tuple[str, Area]
"""A sheet's name in lower case, and cells of it."""


@dataclass(eq=False, slots=True)
class Node:
    """A cell with a formula."""

    sheet: Sheet
    place: Place
    cell: Cell
    formula: Formula
    inputs: list[Input] = field(default_factory=list)
    functions: set[str] = field(default_factory=set)
    """With those of the names that it uses."""
    external: bool = False
    names: tuple[str, ...] = ()
    """The definitions of the names that it uses."""
    abbreviates: bool = False
    """It refers to a table, or to a run of sheets."""
    reach: tuple[str, ...] = ()
    """The sheets on which it may read cells that it does not name."""
    copy_of: "Node | None" = None
    """The formula above from which it is known to be filled down."""

    @property
    def outputs(self) -> Area:
        return self.formula.array or Area.of(*self.place)

    @property
    def opaque(self) -> bool:
        """Whether it depends on more than the cells that it names."""
        return not functions.HIDE_THEIR_INPUTS.isdisjoint(self.functions) or self.formula.is_data_table

    @property
    def possible_inputs(self) -> list[Input]:
        return [*self.inputs, *((name, _EVERYWHERE) for name in self.reach)] if self.reach else self.inputs


class _Fill:
    """Recognises the copies of a formula further down its column, which is much quicker than reading each anew."""

    def __init__(self, first: Node) -> None:
        self._first = first

    @functools.cached_property
    def _references(self) -> list[tokenizer.Reference] | None:
        """Return each input's reference, or None if the inputs do not simply move with the formula or stay."""
        first, found = self._first, tokenizer.tokens(self._first.formula.text)
        references = [token.reference for token in found if token.reference]
        is_plain = not (first.names or first.abbreviates or first.external or first.opaque or first.formula.array)
        is_plain &= all(one.fixed[0] == one.fixed[2] for one in references) and all(t.text != ":" for t in found)
        return references if is_plain and [one.area for one in references] == [a for _, a in first.inputs] else None

    @functools.cached_property
    def _pieces(self) -> list[str | int]:
        """Return the formula's text, with each row number that moves as its distance from the formula's row."""
        pieces: list[str | int] = []
        for token in tokenizer.tokens(self._first.formula.text):
            moves = token.reference and not token.reference.fixed[0]
            pieces.append(token.prefix)
            for piece in re.split("([0-9]+)", token.text) if moves else [token.text]:
                pieces.append(int(piece) - self._first.place[0] if moves and piece.isdigit() else piece)
        return [
            piece
            for is_text, group in itertools.groupby(pieces, lambda piece: isinstance(piece, str))
            for piece in (["".join(map(str, group))] if is_text else group)
        ]

    def copy(self, place: Place, cell: Cell, formula: Formula) -> Node | None:
        first, row = self._first, place[0]
        if formula.array or formula.spills != first.formula.spills or self._references is None:
            return None
        if formula.text != "".join([piece if type(piece) is str else str(row + int(piece)) for piece in self._pieces]):
            return None
        down = row - first.place[0]
        inputs = [
            cells if reference.fixed[0] else (cells[0], cells[1].moved(down, 0))
            for cells, reference in zip(first.inputs, self._references, strict=True)
        ]
        return Node(first.sheet, place, cell, formula, inputs, first.functions, copy_of=first)


class Graph:
    """The workbook's formulas as they are now. After an edit, make a new one."""

    def __init__(self, book: Workbook, *, whole: bool = True) -> None:
        """Unless `whole`, it lists no nodes, and makes only those that `node_at` is asked for."""
        self._book, sheets = book, [name.lower() for name in book.names]
        self._tables = tables.all_tables(book)
        self._names: dict[tuple[str | None, str], str] = {}
        for name in book.defined_names:
            scope = sheets[int(name.get("localSheetId"))] if "localSheetId" in name.attrib else None
            self._names[scope, name.get("name").lower()] = name.text or ""
        listed = book.sheets_with_formulas() if whole else []
        self.nodes = [node for sheet in listed for node in self._nodes(sheet)]

    def _nodes(self, sheet: Sheet) -> Iterator[Node]:
        fills: dict[int, _Fill] = {}
        for place, cell, formula in sheet.formulas():
            if not (place[1] in fills and (node := fills[place[1]].copy(place, cell, formula))):
                fills[place[1]] = _Fill(node := self._node(sheet, place, cell, formula))
            yield node

    def node_at(self, sheet: Sheet, place: Place) -> Node | None:
        cell = sheet.get(*place)
        return self._node(sheet, place, cell, cell.formula) if cell and cell.formula else None

    def _node(self, sheet: Sheet, place: Place, cell: Cell, formula: Formula) -> Node:
        node = Node(sheet, place, cell, formula)
        self._collect(node, formula.text, ())
        if "INDIRECT" in node.functions or formula.is_data_table:
            node.reach = tuple(name.lower() for name in self._book.names)
        elif not node.functions.isdisjoint(("ANCHORARRAY", "GETPIVOTDATA", "OFFSET")):
            node.reach = tuple(dict.fromkeys(name for name, _ in node.inputs))
        return node

    def definition(self, sheet: Sheet, token: Token) -> str | None:
        """Return what a defined name stands for, if the token is one."""
        if token.kind != "name" and (token.kind != "function" or token.function in functions.KNOWN):
            return None
        scope, name = (token.sheets or [sheet.name])[0].lower(), token.text.lower()
        return self._names.get((scope, name), self._names.get((None, name)))

    def table(self, node: Node, token: Token) -> tables.Table | None:
        name = tables.table_name(token)
        around = (t for t in self._tables.values() if t.sheet_name == node.sheet.name and t.area.holds(*node.place))
        return self._tables.get(name) if name else next(around, None)

    def _collect(self, node: Node, text: str, within: tuple[str, ...]) -> None:
        """Add what a formula reads to the node's inputs. `within` holds the names whose definitions led here."""
        found, ranged = tokenizer.tokens(text), False
        if "IF(" in text.upper():
            found += tuple(_stretched_ranges(found))
        start = len(node.inputs)
        for index, token in enumerate(found):
            if token.kind == "sign":
                ranged |= token.text == ":"
            elif token.external:
                node.external = True
            elif token.reference:
                node.abbreviates |= ":" in token.prefix
                if not _is_only_measured(found, index):
                    area = used_at(token.reference, node.place) if within else token.reference.area
                    node.inputs += [(name, area) for name in self._sheets_of(node, token)]
            elif (definition := self.definition(node.sheet, token)) is not None:
                if definition not in within:
                    node.names += (definition,)
                    self._collect(node, definition, (*within, definition))
            elif token.kind == "function":
                if not token.text.startswith("_xlpm."):  # a LAMBDA that the formula itself has named
                    node.functions.add(token.function)
            elif token.kind in ("name", "table") and (table := self.table(node, token)):
                node.inputs.append((table.sheet_name.lower(), table.resolve(token, node.place[0]) or table.area))
                node.abbreviates = True
        if ranged:
            node.inputs[start:] = _spanned(node.inputs[start:])

    def _sheets_of(self, node: Node, token: Token) -> list[str]:
        names = token.sheets or [node.sheet.name]
        return [name.lower() for name in (self._book.sheets_between(*names) if len(names) == 2 else names)]

    def affected(
        self, places: Iterable[tuple[Sheet, Place]], nodes: Iterable[Node] = (), *, surely: bool = False
    ) -> set[Node]:
        """Return those nodes, and all that depend on them or on those cells, however indirectly.

        If `surely`, what only may read them, as INDIRECT may, is left out."""
        found, waiting = set(nodes), [(sheet.name.lower(), place) for sheet, place in places]
        if not (found or waiting):
            return found
        if not (others := [node for node in self.nodes if node not in found]):
            return found
        waiting += [(node.sheet.name.lower(), place) for node in found for place in node.outputs.places()]
        readers = _Readers(others, surely)
        while waiting:
            for node in readers.take(*waiting.pop()):
                if node not in found:
                    found.add(node)
                    waiting += [(node.sheet.name.lower(), place) for place in node.outputs.places()]
        return found


def used_at(reference: tokenizer.Reference, place: Place) -> Area:
    """Return the cells that a reference in a name's definition means there. It is written for A1, and wraps around."""
    steps, limits = (place[0] - 1, place[1] - 1) * 2, (LAST_ROW, LAST_COLUMN) * 2
    sides = zip(reference.area, reference.fixed, steps, limits, strict=True)
    top, left, bottom, right = (side if fixed else (side + step - 1) % limit + 1 for side, fixed, step, limit in sides)
    return Area(min(top, bottom), min(left, right), max(top, bottom), max(left, right))


def _is_only_measured(found: tuple[Token, ...], index: int) -> bool:
    """Tell whether only a reference's size is used, as in ROWS(A$2:A2), which may name the formula's own cell."""
    closed = index + 1 < len(found) and found[index + 1].text == ")"
    return closed and index >= 2 and found[index - 2].function in functions.IGNORE_VALUES


def _spanned(inputs: list[Input]) -> list[Input]:
    """A1:INDEX(…) reads the cells between its ends."""
    spanned = []
    for name in dict.fromkeys(name for name, _ in inputs):
        tops, lefts, bottoms, rights = zip(*(area for other, area in inputs if other == name), strict=True)
        spanned.append((name, Area(min(tops), min(lefts), max(bottoms), max(rights))))
    return spanned


def _stretched_ranges(found: tuple[Token, ...]) -> Iterator[Token]:
    """SUMIF reads as many cells as its first range has, however few its last one names."""
    calls: list[tuple[str, list[list[Token]]]] = []
    for before, token in itertools.pairwise((Token("sign", ""), *found)):
        if token.text in ("(", "{"):
            calls.append((before.function, [[]]))
        elif calls and token.text in (")", "}"):
            match calls.pop():
                case "SUMIF" | "AVERAGEIF", [[first], _, [last]] if first.reference and last.reference:
                    size, (top, left) = first.reference.area, last.reference.area.corner
                    area = Area(top, left, top + size.height - 1, left + size.width - 1)
                    if area != last.reference.area:
                        yield last._replace(reference=last.reference._replace(area=area))
        elif calls and token.text == ",":
            calls[-1][1].append([])
        elif calls and token.text.strip():
            calls[-1][1][-1].append(token)


class _Readers:
    """Finds the formulas that read a cell. Each range is given once, so that a long chain takes linear time."""

    def __init__(self, nodes: Iterable[Node], surely: bool) -> None:
        self._nodes: dict[Input, list[Node]] = defaultdict(list)
        self._buckets: dict[tuple[str, int | None, int | None], set[Area]] = defaultdict(set)
        for node in nodes:
            for cells in node.inputs if surely else node.possible_inputs:
                self._nodes[cells].append(node)
        for name, area in self._nodes:
            for key in self._keys(name, area):
                self._buckets[key].add(area)

    @staticmethod
    def _keys(name: str, area: Area) -> list[tuple[str, int | None, int | None]]:
        """Return an area's index keys, by column and block of rows. None stands for too many to list."""
        columns = area.columns if area.width <= _BLOCK else [None]
        blocks = {area.top // _BLOCK, area.bottom // _BLOCK} if area.height <= _BLOCK else [None]
        return [(name, column, block) for column in columns for block in blocks]

    def take(self, name: str, place: Place) -> Iterator[Node]:
        row, column = place
        for key in ((name, across, down) for across in (column, None) for down in (row // _BLOCK, None)):
            for area in [area for area in self._buckets.get(key, ()) if area.holds(row, column)]:
                self._buckets[key].discard(area)
                yield from self._nodes.pop((name, area), ())


def circular(nodes: Iterable[Node]) -> set[Node]:
    """Return at least one node of each ring of formulas that read each other."""
    owners = {(node.sheet.name.lower(), *place): node for node in nodes for place in node.outputs.places()}
    unfinished: dict[str, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for name, row, column in sorted(owners):
        unfinished[name][column].append(row)

    def needs(node: Node) -> Iterator[Node]:
        for name, area in node.inputs:
            columns = unfinished[name]
            for column in (
                area.columns if area.width < len(columns) else list(filter(area.columns.__contains__, columns))
            ):
                rows, row = columns.get(column, []), area.top
                while (index := bisect.bisect_left(rows, row)) < len(rows) and (row := rows[index]) <= area.bottom:
                    yield owners[name, row, column]
                    row += 1

    found, seen = set(), set()
    for first in owners.values():
        path = [] if first in seen else [(first, needs(first))]
        seen.add(first)
        while path:
            node, remaining = path[-1]
            if (needed := next(remaining, None)) is None:
                path.pop()
                for row, column in node.outputs.places():
                    rows = unfinished[node.sheet.name.lower()][column]
                    del rows[bisect.bisect_left(rows, row)]
            elif needed in seen:  # and unfinished, so it is on the path
                found.add(needed)
            else:
                seen.add(needed)
                path.append((needed, needs(needed)))
    return found


def mark_stale(book: Workbook, graph: Graph, also: Iterable[Node] = ()) -> None:
    """Mark what depends on the cells that have changed, or on those nodes. Call it before cells move."""
    changed = [(sheet, place) for sheet in book.loaded.values() for place in sheet.changed]
    for node in graph.affected(changed, [*also, *(node for node in graph.nodes if node.formula.stale)]):
        node.formula.stale = True
    for sheet in book.loaded.values():
        sheet.edited |= sheet.changed
        sheet.changed.clear()
