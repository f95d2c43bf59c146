"""Gets the first engine's results, and decides which of them a witness confirms."""

import datetime
import functools
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from buddy.office.xlsx.calculation import dependencies, disputes, languages
from buddy.office.xlsx.calculation.calculator import Calculator, same
from buddy.office.xlsx.calculation.dependencies import Graph, Node
from buddy.office.xlsx.calculation.extract import Grid, area_of
from buddy.office.xlsx.calculation.formulon_engine import Calculated, EngineError
from buddy.office.xlsx.calculation.original import Original
from buddy.office.xlsx.cells import Error
from buddy.office.xlsx.formulas import functions
from buddy.office.xlsx.workbook import Workbook

CIRCULAR = "circular reference"
_FOREIGN = "TEXT follows the language of the Excel that saved this workbook, which the engine may not speak"
_DIGITS = re.compile("[0-9]+")
_CHECKED_IN_FULL, _TAKEN_APART, _SAMPLE = 1000, 30, 100


@dataclass
class Outcome:
    results: dict[Node, Grid] = field(default_factory=dict)
    """Those that may be saved."""
    causes: dict[Node, str] = field(default_factory=dict)
    """Why a formula has none. One that is in neither of the two depends on such a formula."""


def evaluate(book: Workbook, graph: Graph, original: Original, nodes: Collection[Node]) -> Outcome:
    now = datetime.datetime.now().replace(microsecond=0)
    calculator = Calculator(book, graph, nodes, now)
    if not calculator.entries:
        return Outcome(causes=calculator.causes)
    try:
        with calculator.first_engine({}) as engine:
            results = {node: engine.result(entry) for node, entry in calculator.entries.items()}
            rings = dependencies.circular(node for node, grid in results.items() if grid[0][0] == "#REF!")
            causes = _unconfirmed(calculator, engine, original, results, now)
        causes |= dict.fromkeys(languages.in_another_language(book, results, now), _FOREIGN)
        causes |= calculator.causes | dict.fromkeys(rings, CIRCULAR)
        lost = graph.affected((), causes, surely=True) & set(nodes)
        lost |= graph.affected((), _hidden_readers(calculator, results, lost), surely=True)
    except EngineError as error:
        return Outcome(causes=dict.fromkeys(nodes, f"the engine failed ({error})") | calculator.causes)
    return Outcome({node: grid for node, grid in results.items() if node not in lost}, causes)


def _unconfirmed(
    calculator: Calculator, engine: Calculated, original: Original, results: dict[Node, Grid], now: datetime.datetime
) -> dict[Node, str]:
    """Return the formulas that no witness confirms, with the cause."""
    samples = [(column, _sample(column, results, _CHECKED_IN_FULL)) for column in _filled_columns(results)]
    checked = [node for _, sample in samples for node in sample]
    disputed = _disputed(calculator, results, checked)
    reproduced = original.reproduced(checked if original.is_up_to_date else disputed, now)
    refuted = {node for node, right in reproduced.items() if not right and original.is_up_to_date}
    doubted = disputed - refuted - {node for node, right in reproduced.items() if right}
    doubted -= _settled(calculator, engine, results, doubted)
    if doubted and doubted != disputed:  # it may have differed only because an input did
        doubted = _disputed(calculator, results, doubted)
    causes = dict.fromkeys(refuted, "the engine does not get the result that Excel had saved for it")
    causes |= {node: f"the two engines disagree on {_described(node)}" for node in doubted}
    for column, sample in samples:
        if len(sample) < len(column) and (failed := next((node for node in sample if node in causes), None)):
            causes |= dict.fromkeys(column, causes[failed])
    return causes | {node: "the engine gave no result" for node, grid in results.items() if grid[0][0] is None}


def _settled(calculator: Calculator, engine: Calculated, results: dict[Node, Grid], nodes: set[Node]) -> set[Node]:
    """Return the formulas whose dispute is explained. Taking one apart is slow, so a sample speaks for its column."""
    columns = _filled_columns({node: grid for node, grid in results.items() if node in nodes})
    samples = [(column, _sample(column, results, _TAKEN_APART)) for column in columns]
    settled = disputes.settled(calculator, engine, results, [node for _, sample in samples for node in sample])
    return settled.union(*(column for column, sample in samples if settled.issuperset(sample)))


def _disputed(calculator: Calculator, results: dict[Node, Grid], nodes: Collection[Node]) -> set[Node]:
    """Return the formulas for which the second engine gets other results."""
    entries = [
        calculator.entries[node]._replace(area=area_of(node.place, results[node]), spills=False) for node in nodes
    ]
    answers = calculator.second_engine(nodes, entries, results) if nodes else []
    return {node for node, answer in zip(nodes, answers, strict=True) if not same(answer, results[node])}


def _filled_columns(results: dict[Node, Grid]) -> Iterable[list[Node]]:
    """Group the formulas that were filled down together, leaving out those that no witness could repeat."""
    columns: dict[tuple[str, int, str], list[Node]] = defaultdict(list)
    pattern = functools.cache(functools.partial(_DIGITS.sub, ""))
    for node, grid in results.items():
        # Whether a spill is blocked is decided against the real sheet.
        if functions.RANDOM.isdisjoint(node.functions) and not (node.formula.spills and grid == [["#SPILL!"]]):
            columns[node.sheet.name, node.place[1], pattern((node.copy_of or node).formula.text)].append(node)
    return columns.values()


def _sample(column: list[Node], results: dict[Node, Grid], most: int) -> list[Node]:
    """Choose the cells to check. Of a long column, they are spread evenly and cover every kind of result."""
    if len(column) <= most:
        return column
    kinds: dict[object, Node] = {}
    for node in column:
        value = results[node][0][0]
        kinds.setdefault(value if isinstance(value, Error) else (type(value), bool(value)), node)
    return list({*column[:: len(column) // min(most // 2, _SAMPLE)], column[-1], *kinds.values()})


def _hidden_readers(calculator: Calculator, results: dict[Node, Grid], lost: set[Node]) -> list[Node]:
    """Find the formulas that read a lost result through INDIRECT or OFFSET, by spoiling it and looking again."""
    if not lost or not any(node.reach for node in results.keys() - lost):
        return []
    spoiled: dict[Node, Grid] = {node: [[Error("#NULL!")] * node.outputs.width] * node.outputs.height for node in lost}
    steady = {node: grid for node, grid in results.items() if node.functions & functions.RANDOM}
    with calculator.first_engine(steady | spoiled) as engine:
        readers = (node for node in results.keys() - lost - steady.keys() if node.reach)
        return [node for node in readers if not same(engine.result(calculator.entries[node]), results[node])]


def _described(node: Node) -> str:
    return ", ".join(sorted(node.functions)) or "its arithmetic"
