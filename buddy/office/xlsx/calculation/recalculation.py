"""Gives stale formulas new results, and tells the model what came of it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import ClassVar

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import ensure_child
from buddy.office.operation import Example
from buddy.office.xlsx import spills
from buddy.office.xlsx.calculation import dependencies
from buddy.office.xlsx.calculation.calculator import has_no_result, same, saved_result
from buddy.office.xlsx.calculation.dependencies import Graph, Node
from buddy.office.xlsx.calculation.extract import Grid, area_of
from buddy.office.xlsx.calculation.formulon_engine import must_compile
from buddy.office.xlsx.calculation.original import Original
from buddy.office.xlsx.calculation.witnesses import CIRCULAR, Outcome, evaluate
from buddy.office.xlsx.cells import Cell, Error, Value
from buddy.office.xlsx.formulas import functions
from buddy.office.xlsx.operations.fields import OnSheet
from buddy.office.xlsx.references import Area, Place, address, stacked
from buddy.office.xlsx.report import Report, label, some
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import ORDER, Workbook
from buddy.text.i18n import tr

_MOST_ROUNDS = 8
_MOST_CAUSES = 8
_DEPENDENT = "it depends on a cell that has no result"


class Calculate(OnSheet):
    """Works out every formula afresh. Other edits calculate what they affect by themselves."""

    op = "calculate"
    example: ClassVar[Example] = {}


def calculate_all(book: Workbook, edit: Calculate, report: Report) -> None:
    for sheet in book.sheets_with_formulas():
        for _, _, formula in sheet.formulas():
            formula.stale = True
    calculate(book, report, afresh=True)
    report.did(tr("All formulas calculated"))


def calculate(book: Workbook, report: Report, *, afresh: bool = False) -> None:
    """Calculate the formulas that the edits have affected, and those that were saved with no result.

    Unless `afresh`, a formula whose inputs hold what they did keeps its saved result."""
    graph, original = Graph(book), Original(book)
    dependencies.mark_stale(book, graph, _reading_more_than_values(book, graph))
    asked = {node for node in graph.nodes if node.formula.stale}
    unknown = {node for node in graph.nodes if node not in asked and has_no_result(book, node)}
    waiting = asked | graph.affected((), unknown, surely=True)
    if not waiting:
        return
    done: set[Node] = set()
    causes: dict[Node, str] = {}
    for _ in range(_MOST_ROUNDS):  # a spill that grows or shrinks changes more cells
        outcome = _resolve(book, graph, original, waiting, report, afresh)
        lost = waiting - outcome.results.keys()
        for node in _in_order(waiting):
            if node in outcome.results:
                _store(book, report, node, outcome.results[node])
                causes.pop(node, None)
            elif node.formula.stale:
                if afresh or node.cell.content or not node.formula.origin:  # or else an earlier edit has named it
                    causes[node] = outcome.causes.get(node, _DEPENDENT)
                _store(book, report, node, [[None]])
        done = (done | waiting) - lost
        if not any(sheet.changed for sheet in book.loaded.values()):
            break
        dependencies.mark_stale(book, graph)
        for node in done:
            node.formula.stale &= not (node.formula.spills and book.value(node.cell) == "#SPILL!")
        waiting = {node for node in graph.nodes if node.formula.stale}
    else:
        for node in waiting:
            _store(book, report, node, [[None]])
            causes[node] = CIRCULAR
    if done or causes:
        settings = ensure_child(book.root, "calcPr", ORDER)
        settings.set("fullCalcOnLoad", "1")
        # Libraries ask for a calculation too. This tells our results of 0 from their placeholders, unless one is left.
        if not any(book.value(node.cell) == 0 for node in unknown - done):
            settings.set("calcCompleted", "1")
            book.may_hold_placeholders = False
    _tell(book, report, done, causes)


def _reading_more_than_values(book: Workbook, graph: Graph) -> Iterable[Node]:
    """Yield the formulas that an edit may affect without changing a value: by hiding a row, or making room to spill."""
    modified = {sheet.name.lower() for sheet in book.loaded.values() if sheet.modified}
    for node in graph.nodes if modified else ():
        if not functions.SKIP_HIDDEN_ROWS.isdisjoint(node.functions):
            if any(name in modified for name, _ in node.inputs):
                yield node
        elif node.formula.spills and node.sheet.modified and book.value(node.cell) in ("#SPILL!", "#VALUE!"):
            yield node


def _resolve(
    book: Workbook, graph: Graph, original: Original, waiting: set[Node], report: Report, afresh: bool
) -> Outcome:
    """Calculate the waiting formulas, and take out of them those that turn out to be unaffected."""
    if waiting and must_compile():
        report.note("The calculation had to wait some seconds for its engine to be prepared. That happens only once.")
    moved = any(sheet.rearranged for sheet in book.loaded.values())
    while True:
        outcome = evaluate(book, graph, original, waiting)
        lost = waiting - outcome.results.keys()
        if not lost and (afresh or not (moved or any(node.opaque for node in waiting))):
            return outcome
        differing = {
            node for node, grid in outcome.results.items() if not same(grid, saved_result(book, node) or [[None]])
        }
        doubtful = lost if afresh else lost | differing
        changed = (lost | differing) - original.unchanged(graph, doubtful)
        if not (kept := doubtful - graph.affected((), changed)):
            return outcome
        for node in kept:
            node.formula.stale = False
        waiting -= kept


def _in_order(nodes: Iterable[Node]) -> list[Node]:
    return sorted(nodes, key=lambda node: (node.sheet.name, node.place))


def _store(book: Workbook, report: Report, node: Node, grid: Grid) -> None:
    sheet, before = node.sheet, node.outputs
    if node.formula.spills:
        wanted = area_of(node.place, grid)
        if not spills.resize(book, sheet, node.cell, wanted):
            grid = [[Error("#SPILL!")]]
            report.note(f"{label(sheet, address(*node.place))} cannot spill, since {wanted} is not free. Clear it.")
        elif grid == [["#SPILL!"]]:
            report.note(f"{label(sheet, address(*node.place))} cannot spill, since cells that it needs are not free.")
        elif wanted != before:
            report.note(f"{label(sheet, address(*node.place))} spills over {wanted}.")
    results = {(r, c): value for r, row in enumerate(grid, node.place[0]) for c, value in enumerate(row, node.place[1])}
    for row, column in node.outputs.places():
        cell = sheet.get(row, column) or Cell(sheet.style_at(row, column))
        value, old = results.get((row, column)), book.value(cell)
        if (type(value), value) != (type(old), old):
            if old is not None:
                report.changed(sheet, (row, column), cell.copy(), cell)
            cell.store(value, is_result=True)
            sheet.row(row).cells[column] = cell
            sheet.edited.add((row, column))
            node.formula.origin = None  # it no longer has the result that it came with
    if node.outputs != before and node.outputs.size > 1:
        report.show_results(sheet, node.outputs)
    node.formula.stale = False


def _tell(book: Workbook, report: Report, done: set[Node], causes: dict[Node, str]) -> None:
    if done:
        report.note(f"Formulas calculated: {len(done)}.")
    errors = [
        f"{label(node.sheet, address(*place))} {book.value(cell)}"
        for node in _in_order(node for node in done if node.cell.kind == "e" or node.formula.array)
        for place, cell in node.sheet.cells(node.outputs)
        if cell.kind == "e"
    ]
    if errors:
        report.note(f"These formulas end in an error: {some(errors)}.")
    by_cause: dict[str, list[Node]] = defaultdict(list)
    for node in _in_order(causes):
        by_cause[causes[node]].append(node)
    if rings := by_cause.pop(CIRCULAR, None):
        report.note(f"Circular reference: {_named(rings)} depends on its own result, so it has none.")
    for cause in sorted(by_cause, key=_DEPENDENT.__eq__)[:_MOST_CAUSES]:
        report.note(f"No result is saved for {_named(by_cause[cause])}: {cause}.")
    if by_cause:
        report.note("Excel calculates those on opening; until then other readers see them empty. Tell the user.")
    if causes:
        report.did(tr("Formulas with no result until the file is opened in Excel: {count}", count=len(causes)))


def _named(nodes: list[Node]) -> str:
    areas: dict[Sheet, list[Area]] = defaultdict(list)
    for node in nodes:
        areas[node.sheet].append(node.outputs)
    return some([label(sheet, area) for sheet in areas for area in stacked(areas[sheet])], 8)


def current_values(book: Workbook, sheet: Sheet, area: Area, report: Report) -> dict[Place, Value]:
    """Return an area's values, for an edit that goes by them and so cannot wait for the calculation at the end."""
    if (
        any(sheet.formulas(area))
        or any(map(area.overlap, sheet.arrays()))
        or any(f.spills for _, _, f in sheet.formulas())
    ):
        _bring_up_to_date(book, sheet, area, report)
    return {place: book.value(cell) for place, cell in sheet.cells(area)}


def _bring_up_to_date(book: Workbook, sheet: Sheet, area: Area, report: Report) -> None:
    graph = Graph(book)
    dependencies.mark_stale(book, graph)
    own = [node for node in graph.nodes if node.sheet is sheet]
    needed = [node for node in own if area.overlap(node.outputs)]
    for node in needed:
        node.formula.stale |= has_no_result(book, node)
    if any(node.formula.stale for node in needed) or any(node.formula.stale and node.formula.spills for node in own):
        calculate(book, report)
    if missing := [node.formula for node in needed if book.value(node.cell) is None]:
        advice = "Ask the user to open and save the file in Excel first."
        raise DocumentError(
            f"The result of ={missing[0].text} in {area} is not known, and cannot be calculated. {advice}"
        )
