"""Gives stale formulas new results. One that no engine can be trusted with is saved with no result at all."""

from collections.abc import Callable, Iterable, Mapping
from typing import Protocol

from buddy.text.i18n import tr
from buddy.toolkit.tool import ToolError

from ... import libreoffice
from ...ooxml_package import ensure_child
from . import dependencies, functions, syntax
from .areas import Area, Place, address
from .builtin_engine import BuiltInEngine
from .cells import Cell, Error, Value
from .dependencies import Graph, Node
from .libreoffice_engine import LibreOfficeEngine
from .report import Report, label, some
from .sheet import Sheet
from .workbook import ORDER, Workbook

_MOST_ROUNDS = 3


class Engine(Protocol):
    def accepts(self, node: Node) -> bool: ...

    def calculate(self, nodes: set[Node]) -> Mapping[Node, Mapping[Place, Value]]:
        """Every other cell counts as the value that it has. A node that it is unsure of is left out."""


def calculate(book: Workbook, report: Report) -> None:
    graph = Graph(book)
    dependencies.mark_stale(book, graph)
    stale = {node for node in graph.nodes if node.formula.stale}
    if not stale:
        return
    unknown = {node for node in graph.nodes if _has_no_result(book, node.cell)}
    waiting = graph.affected((), stale | unknown)
    rings = dependencies.circular(waiting)
    ranges = syntax.range_names(book)
    hopeless = rings | {node for node in waiting if _is_beyond_engines(node, ranges)}
    engines: list[Engine] = [LibreOfficeEngine(book, report)] if libreoffice.program() else []
    engines.append(BuiltInEngine(book, graph))
    settled: list[Node] = []

    def beyond(test: Callable[[Node], bool]) -> set[Node]:
        return graph.affected((), filter(test, waiting)) & waiting

    def run(engine: Engine) -> None:
        if ready := waiting - beyond(lambda node: node in hopeless or not engine.accepts(node)):
            results = engine.calculate(ready)
            for node in _in_order(ready - beyond(lambda node: node not in results)):
                _store(book, report, node, results[node])
                settled.append(node)
                waiting.remove(node)

    for _ in range(_MOST_ROUNDS):  # one engine's results may be what the other was waiting for
        count = len(waiting)
        for engine in engines:
            run(engine)
        if len(waiting) in (0, count):
            break
    lost = waiting & stale
    for node in _in_order(lost):
        _store(book, report, node, {})
    settings = ensure_child(book.root, "calcPr", ORDER)
    settings.set("fullCalcOnLoad", "1")
    # Libraries ask for a calculation too. This tells our results of 0 from their placeholders, unless one is left.
    if not any(book.value(node.cell) == 0 for node in waiting & unknown):
        settings.set("calcCompleted", "1")
    _tell(book, report, [node for node in settled if node in stale], lost, rings & stale)


def _in_order(nodes: Iterable[Node]) -> list[Node]:
    return sorted(nodes, key=lambda node: (node.sheet.name, node.place))


def _is_beyond_engines(node: Node, ranges: set[str]) -> bool:
    if node.external or node.formula.is_data_table or node.functions & functions.REACHING_OUT:
        return True
    if node.functions & {"CELL", "INFO", "ISFORMULA", "FORMULATEXT", "SHEETS"}:  # the engines see only a copy
        return True
    if "cm" not in node.cell.attributes:
        return False
    shape = syntax.shape_of(node.formula.text, ranges)  # it may spill, and only Excel can tell how far it now does
    return node.outputs.size > 1 or not shape or shape.gives_many


def _store(book: Workbook, report: Report, node: Node, results: Mapping[Place, Value]) -> None:
    sheet = node.sheet
    for row, column in node.outputs.places():
        cell = sheet.get(row, column) or Cell(sheet.style_at(row, column))
        value, old = results.get((row, column)), book.value(cell)
        if (type(value), value) != (type(old), old):
            if old is not None:
                report.changed(sheet, (row, column), cell.copy(), cell)
            cell.store(value, is_result=True)
            sheet.row(row).cells[column] = cell
            sheet.edited.add((row, column))
    node.formula.stale = False


def _tell(book: Workbook, report: Report, settled: list[Node], lost: set[Node], rings: set[Node]) -> None:
    def names(nodes: set[Node]) -> list[str]:
        return [label(n.sheet, n.outputs) for n in _in_order(nodes)]

    errors = [
        f"{label(node.sheet, address(*place))} {value}"
        for node in _in_order(settled)
        for place, cell in node.sheet.cells(node.outputs)
        if isinstance(value := book.value(cell), Error)
    ]
    if settled:
        report.note(f"Formulas calculated: {len(settled)}.")
    if errors:
        report.note(f"These formulas end in an error: {some(errors)}.")
    if rings:
        report.note(f"Circular reference: {some(names(rings))} depends on its own result.")
    if lost:
        used = sorted({name for node in lost for name in node.functions})
        advice = "" if libreoffice.program() else " With LibreOffice installed, more can be calculated here."
        report.note(
            f"No result is saved for {some(names(lost))}: it could not be calculated reliably here"
            + (f" (functions: {some(used, 8)})" if used else "")
            + f". Excel calculates it on opening; until then other readers see it empty. Tell the user.{advice}"
        )
        report.did(tr("Formulas with no result until the file is opened in Excel: {count}", count=len(lost)))


def current_values(book: Workbook, sheet: Sheet, area: Area, report: Report) -> dict[Place, Value]:
    """For an edit that goes by values, and so cannot wait for the calculation at the end."""
    dependencies.mark_stale(book, Graph(book))
    needed = [(c, f) for place, c, f in sheet.formulas() if area.overlap(f.array or Area.of(*place))]
    for cell, formula in needed:
        formula.stale |= _has_no_result(book, cell)
    if any(formula.stale for _, formula in needed):
        calculate(book, report)
    if missing := [formula for cell, formula in needed if book.value(cell) is None]:
        advice = "Ask the user to open and save the file in Excel first."
        raise ToolError(f"The result of ={missing[0].text} in {area} is not known, and cannot be calculated. {advice}")
    return {place: book.value(cell) for place, cell in sheet.cells(area)}


def _has_no_result(book: Workbook, cell: Cell) -> bool:
    """Libraries save formulas with none, or with a 0 that they ask Excel to replace."""
    value = book.value(cell)
    return value is None or (value == 0 and book.may_hold_placeholders)


def calculate_all(book: Workbook, edit: object, report: Report) -> None:
    """Carry out the operation `calculate`: every formula is worked out afresh once the edits are done."""
    for sheet in book.sheets_with_formulas():
        for _, _, formula in sheet.formulas():
            formula.stale = True
    report.did(tr("All formulas calculated"))
