"""Runs either engine on some formulas of a workbook."""

import contextlib
import datetime
import math
import re
from collections.abc import Iterable, Mapping, Sequence

from buddy.office.xlsx.calculation import betteroffice_engine, formulon_engine, long_columns
from buddy.office.xlsx.calculation.corrections import UntranslatableError
from buddy.office.xlsx.calculation.dependencies import Graph, Node
from buddy.office.xlsx.calculation.extract import Entry, Extract, Grid
from buddy.office.xlsx.calculation.formulon_engine import Calculated, Profile
from buddy.office.xlsx.calculation.translation import Translator
from buddy.office.xlsx.cells import Value
from buddy.office.xlsx.workbook import Workbook

_HAN = "[一-鿿]"
_SCRIPTS: dict[Profile, str] = {"win-365-ja_JP": "[ぁ-ヺ]", "win-365-ko_KR": "[가-힣]", "win-365-zh_CN": _HAN}
_ONLY_ASIAN = re.compile(r'\[DBNum|"[^"]*\baaaa?"', re.IGNORECASE)
_NON_LATIN = re.compile(rb"(?:[\xe3-\xef][\x80-\xbf]{2})+")
_SAMPLE = 200_000


class Calculator:
    def __init__(self, book: Workbook, graph: Graph, nodes: Iterable[Node], now: datetime.datetime) -> None:
        self.book, self._now = book, now
        self.entries: dict[Node, Entry] = {}
        self.causes: dict[Node, str] = {}
        """Why each of the other formulas cannot be given to an engine."""
        cells = {node.cell: node for node in nodes}
        translator = Translator(book, graph, cells)
        for node in cells.values():
            try:
                self.entries[node] = translator.entry(node)
            except UntranslatableError as error:
                self.causes[node] = str(error)

    def first_engine(self, given: Mapping[Node, Grid]) -> contextlib.AbstractContextManager[Calculated]:
        """Calculate all the formulas but those whose results are given."""
        extract = self._extract(self.entries, given)
        for entry in long_columns.shortened(
            self.book, {node: one for node, one in self.entries.items() if node not in given}
        ):
            extract.put_formula(entry)
        return formulon_engine.calculated(extract, self._profile(), self._now)

    def second_engine(
        self, readers: Iterable[Node], entries: Sequence[Entry], given: Mapping[Node, Grid]
    ) -> list[Grid]:
        """Calculate the entries, which read what `readers` do, with the given results in the other cells."""
        return betteroffice_engine.results(self._extract(readers, given), entries, self.book.serial(self._now))

    def _extract(self, readers: Iterable[Node], given: Mapping[Node, Grid]) -> Extract:
        extract = Extract(self.book, readers)
        extract.put_results(given)
        return extract

    def _profile(self) -> Profile:
        """Guess from its script which Excel the workbook is for. That decides TEXT, LENB and the order of text."""
        texts = "\n".join({entry.text for entry in self.entries.values()})
        package, book = self.book.package, self.book
        parts = [package.read(part)[:_SAMPLE] for part in package.related(book.part, "styles", "sharedStrings")]
        parts += [package.parts[part][:_SAMPLE] for part in book.worksheet_parts().values()]
        words = b"".join(word for part in parts for word in _NON_LATIN.findall(part)).decode(errors="ignore")
        words += "".join(book.names) + ("" if texts.isascii() else texts)
        for profile, script in _SCRIPTS.items() if not words.isascii() else ():
            if len(re.findall(script, words)) * 10 > len(re.findall(_HAN, words)):
                return profile
        return "win-365-zh_CN" if _ONLY_ASIAN.search(texts) else "win-365-en_US"


def same_value(one: Value, other: Value) -> bool:
    """Return whether two results differ by no more than the order of the arithmetic would explain."""
    if type(one) is float and type(other) is float:
        return math.isclose(one, other, rel_tol=1e-11, abs_tol=1e-12)
    return type(one) is type(other) and one == other


def same(one: Grid, other: Grid) -> bool:
    if (len(one), len(one[0])) != (len(other), len(other[0])):
        return False
    return all(all(map(same_value, *rows)) for rows in zip(one, other, strict=True))


def saved_result(book: Workbook, node: Node) -> Grid | None:
    """Return the formula's results as its cells hold them, or None if it has none or only a placeholder."""
    if has_no_result(book, node):
        return None
    area = node.outputs
    return [[book.value(node.sheet.get(row, column)) for column in area.columns] for row in area.rows]


def has_no_result(book: Workbook, node: Node) -> bool:
    """Libraries save formulas with none, or with a 0 that they ask Excel to replace."""
    value = book.value(node.cell)
    return value is None or (value == 0 and book.may_hold_placeholders)
