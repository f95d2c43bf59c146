"""Finds the calls of TEXT that belong to an Excel in another language, whose month names and codes the engines lack."""

import datetime
import re
from collections.abc import Iterable, Iterator

from buddy.office.xlsx.calculation.calculator import Calculator
from buddy.office.xlsx.calculation.dependencies import Graph, Node
from buddy.office.xlsx.formulas import functions
from buddy.office.xlsx.workbook import Workbook

_NAMES = """January February March April May June July August September October November December
    Monday Tuesday Wednesday Thursday Friday Saturday Sunday"""
_ENGLISH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _NAMES.split())
_VARYING = re.compile(rf"(?P<name>(?<![a-z])(?:{_ENGLISH})(?![a-z]))|(?P<number>-?\d+)|(?P<asian>[ぁ-힣]+)", re.I)
_NUMBER = re.compile(r"\d+")
_ONLY_SPELL_A_DATE = functions.names("CONCAT CONCATENATE DATE DAY EDATE EOMONTH MONTH NOW PROPER TEXT TODAY UPPER YEAR")
_MOST_SAMPLES = 40


def in_another_language(book: Workbook, nodes: Iterable[Node], now: datetime.datetime) -> list[Node]:
    """Return the formulas with TEXT, if the results that the workbook came with are not worded as the engine's are."""
    if not (with_text := [node for node in nodes if "TEXT" in node.functions]):
        return []
    if _words_differ(book.original, now):
        return with_text
    # Once we have saved them without results, nothing is left to compare.
    is_ours = book.original.setting("calcPr", "calcCompleted") and book.original.setting("calcPr", "fullCalcOnLoad")
    return [node for node in with_text if is_ours and node.formula.origin and book.value(node.cell) is None]


def _words_differ(book: Workbook, now: datetime.datetime) -> bool:
    graph = Graph(book, whole=False)
    calculator = Calculator(book, graph, _samples(book, graph), now)
    if not calculator.entries:
        return False
    with calculator.first_engine({}) as engine:
        pairs = [(book.value(node.cell), engine.result(entry)[0][0]) for node, entry in calculator.entries.items()]
    return any(type(ours) is str and _wording(str(saved)) != _wording(ours) for saved, ours in pairs)


def _samples(book: Workbook, graph: Graph) -> Iterator[Node]:
    """Yield a formula with TEXT for each wording that a column holds. German spells April as English does."""
    for sheet in book.sheets_with_formulas():
        seen: dict[int, set[str]] = {}
        for place, cell, formula in sheet.formulas():
            if "TEXT(" not in formula.text.upper() or type(saved := book.value(cell)) is not str or not saved:
                continue
            words, known = _NUMBER.sub("", saved), seen.setdefault(place[1], set())
            if words not in known and len(known) < _MOST_SAMPLES and (node := graph.node_at(sheet, place)):
                known.add(words)
                is_steady = functions.VOLATILE.isdisjoint(node.functions)  # or it may say something else today
                if "TEXT" in node.functions and (is_steady or node.functions <= _ONLY_SPELL_A_DATE):
                    yield node


def _wording(text: str) -> str:
    """Return what stays the same in a result whichever date or number it spells."""
    return _VARYING.sub(lambda found: f"<{found.lastgroup}>", text)
