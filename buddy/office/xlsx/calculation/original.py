"""The workbook as it was before the edits, as a witness: its results are Excel's own."""

import datetime
import functools
import itertools
from collections.abc import Iterable

from buddy.office.xlsx.calculation.calculator import Calculator, has_no_result, same, saved_result
from buddy.office.xlsx.calculation.corrections import UntranslatableError
from buddy.office.xlsx.calculation.dependencies import Graph, Input, Node
from buddy.office.xlsx.calculation.extract import hidden_rows
from buddy.office.xlsx.calculation.translation import Translator
from buddy.office.xlsx.cells import Value
from buddy.office.xlsx.formulas import functions, tokenizer
from buddy.office.xlsx.references import Area, Place
from buddy.office.xlsx.workbook import Workbook

_FIRST_VERSION_THAT_NO_LIBRARY_CLAIMS = 5


class Original:
    def __init__(self, edited: Workbook) -> None:
        self._edited = edited
        self._nodes: dict[tuple[str, Place], Node | None] = {}

    @property
    def _book(self) -> Workbook:
        return self._edited.original

    @functools.cached_property
    def _graph(self) -> Graph:
        return Graph(self._book, whole=False)

    @functools.cached_property
    def _names(self) -> dict[str, str]:
        return {part: name for name, part in self._book.worksheet_parts().items()}

    @property
    def is_up_to_date(self) -> bool:
        """Whether Excel saved it with automatic calculation, so that a result which differs is not merely old."""
        root = self._edited.root
        version = next(iter(root.xpath("*[local-name()='fileVersion']/@lastEdited")), "")
        by_excel = version.isdigit() and int(version) >= _FIRST_VERSION_THAT_NO_LIBRARY_CLAIMS
        is_manual = root.find("{*}calcPr[@calcMode='manual']") is not None
        return by_excel and not is_manual and not self._edited.may_hold_placeholders

    def _earlier(self, node: Node) -> Node | None:
        """Return the formula as it was, if it was there and had a result."""
        if (
            not (place := node.formula.origin)
            or has_no_result(self._edited, node)
            or node.sheet.part not in self._names
        ):
            return None
        if node.formula.spills and node.cell.kind == "e":  # it may stand for #SPILL!, which no input explains
            return None
        if (key := (node.sheet.part, place)) not in self._nodes:
            earlier = self._graph.node_at(self._book.sheet(self._names[node.sheet.part]), place)
            self._nodes[key] = earlier if earlier and not has_no_result(self._book, earlier) else None
        return self._nodes[key]

    def reproduced(self, nodes: Iterable[Node], now: datetime.datetime) -> dict[Node, bool]:
        """Return, for each formula that had a result, whether the first engine gets it from the old inputs."""
        steady = (node for node in nodes if functions.VOLATILE.isdisjoint(node.functions))
        pairs = {node: earlier for node in steady if (earlier := self._earlier(node))}
        if not pairs:
            return {}
        calculator = Calculator(self._book, self._graph, pairs.values(), now)
        with calculator.first_engine({}) as engine:
            return {
                node: same(engine.result(calculator.entries[earlier]), saved_result(self._book, earlier) or [[None]])
                for node, earlier in pairs.items()
                if earlier in calculator.entries
            }

    def unchanged(self, graph: Graph, nodes: Iterable[Node]) -> set[Node]:
        """Return the formulas that say what they did, and whose inputs hold what they did, wherever they now lie."""
        now, then = Translator(self._edited, graph), Translator(self._book, self._graph)
        holds_the_same = functools.cache(self._holds_the_same)

        def is_unchanged(node: Node, earlier: Node) -> bool:
            try:
                texts = now.spelled_out(node), then.spelled_out(earlier)
            except UntranslatableError:
                return False
            has_moved = (texts[0], node.sheet.name, node.place) != (texts[1], earlier.sheet.name, earlier.place)
            if has_moved and (node.opaque or node.functions & functions.DEPEND_ON_POSITION):
                return False
            inputs = node.possible_inputs, earlier.possible_inputs
            skips_rows = bool(node.functions & functions.SKIP_HIDDEN_ROWS)
            return (
                _without_references(texts[0]) == _without_references(texts[1])
                and (len(inputs[0]), node.outputs.size) == (len(inputs[1]), earlier.outputs.size)
                and all(holds_the_same(new, old, skips_rows) for new, old in zip(*inputs, strict=True))
            )

        return {node for node in nodes if (earlier := self._earlier(node)) and is_unchanged(node, earlier)}

    def _holds_the_same(self, new: Input, old: Input, skips_rows: bool) -> bool:
        if (new[1].height, new[1].width) != (old[1].height, old[1].width):
            return False
        pairs = itertools.zip_longest(
            _contents(self._edited, *new, skips_rows), _contents(self._book, *old, skips_rows)
        )
        return all(one == other for one, other in pairs)


def _without_references(text: str) -> list[str]:
    return ["" if token.reference and not token.external else token.text for token in tokenizer.tokens(text)]


def _contents(book: Workbook, name: str, area: Area, skips_rows: bool) -> Iterable[tuple[int, int, type, Value, bool]]:
    """Yield the values in an area, each with its place counted from the corner and whether its row is skipped."""
    if name in map(str.lower, book.worksheet_parts()):
        sheet = book.sheet(name)
        hidden = hidden_rows(sheet) if skips_rows else set()
        for (row, column), cell in sheet.cells(area):
            if (value := book.value(cell)) is not None or cell.formula:
                yield row - area.top, column - area.left, type(value), value, row in hidden
