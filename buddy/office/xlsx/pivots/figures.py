"""Works out a pivot table's figures from its cache."""

import ast
import functools
import itertools
import math
import operator
import re
import statistics
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from buddy.office.ooxml.package import Element
from buddy.office.xlsx.cells import Error, Value
from buddy.office.xlsx.pivots import filters
from buddy.office.xlsx.pivots.cache import Cache
from buddy.office.xlsx.pivots.definitions import VALUES, Pivot, Unworkable, flag

Items = tuple[Element, ...]
"""An item of each field of an axis, from the outermost. Fewer stand for a subtotal, and none for the grand total."""
Key = tuple[Items, Items]

_FUNCTIONS: dict[str, Callable[[list[float]], float]] = {
    "sum": math.fsum,
    "countNums": len,
    "average": statistics.fmean,
    "max": lambda numbers: max(numbers, default=0),
    "min": lambda numbers: min(numbers, default=0),
    "product": lambda numbers: math.prod(numbers) if numbers else 0,
    "stdDev": statistics.stdev,
    "stdDevp": statistics.pstdev,
    "var": statistics.variance,
    "varp": statistics.pvariance,
}
_ARITHMETIC = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
_FIELD_NAME = re.compile(r"'((?:[^']|'')*)'|(?<![\w.])([^\W\d][\w.]*)")
_BY_ZERO = Error("#DIV/0!")
_VALUES_FIELD = "4294967294"


class Figures:
    def __init__(self, pivot: Pivot, cache: Cache, sliced: set[str]) -> None:
        self._pivot, self._cache = pivot, cache
        self._fields = [[field for field in axis if field != VALUES] for axis in pivot.axes]
        self._column = functools.cache(lambda field: cache.columns[field].each())
        self._summary = functools.cache(self._summarise)
        self._places = functools.cache(self._item_places)
        leaves = self._leaves(sliced)
        self._index(leaves)
        for rule in filter(filters.is_on_figures, pivot.root.iterfind("{*}filters/*")):
            self._index(leaves := self._passing(rule, leaves))

    def _leaves(self, sliced: set[str]) -> dict[Key, list[int]]:
        """Return the numbers of the records that each innermost cell sums up."""
        pivot, cache, fields = self._pivot, self._cache, [*self._fields[0], *self._fields[1]]
        numbers = [cache.columns[field].map(cache.number_of[field]) for field in fields]
        keys, found = list(zip(*numbers, strict=True)), defaultdict[tuple[int, ...], list[int]](list)
        for record in filters.records(pivot, cache, sliced):
            found[keys[record] if keys else ()].append(record)
        listed = [{int(item.get("x")): item for item in pivot.items(field) if "x" in item.attrib} for field in fields]
        paths, depth = (tuple(map(operator.getitem, listed, key)) for key in found), len(self._fields[0])
        return {(path[:depth], path[depth:]): records for path, records in zip(paths, found.values(), strict=True)}

    def _index(self, leaves: dict[Key, list[int]]) -> None:
        self._summary.cache_clear()
        self._groups: dict[Key, list[list[int]]] = defaultdict(list)
        self._below: list[dict[Items, set[Element]]] = [defaultdict(set), defaultdict(set)]
        for key, records in leaves.items():
            for outer in itertools.product(*([path[:depth] for depth in range(len(path) + 1)] for path in key)):
                self._groups[outer[0], outer[1]].append(records)
            for below, path in zip(self._below, key, strict=True):
                for depth, item in enumerate(path):
                    below[path[:depth]].add(item)

    def _passing(self, rule: Element, leaves: dict[Key, list[int]]) -> dict[Key, list[int]]:
        field, value = int(rule.get("fld")), int(rule.get("iMeasureFld", 0))
        if (axis := next((axis for axis in (0, 1) if field in self._fields[axis]), None)) is None:
            return leaves
        depth = self._fields[axis].index(field)
        passing = {
            path: filters.by_figures(rule, {item: self._total(axis, (*path, item), value) for item in below})
            for path, below in self._below[axis].items()
            if len(path) == depth
        }
        return {key: found for key, found in leaves.items() if key[axis][depth] in passing[key[axis][:depth]]}

    def _total(self, axis: int, path: Items, value: int) -> Value:
        return self._summary(((), path) if axis else (path, ()), value)

    def items_under(self, axis: int, path: Items) -> list[Element]:
        """Return the next field's items that are shown under these, in their order."""
        field = self._fields[axis][len(path)]
        settings, places = self._pivot.fields[field], self._places(field)
        shown = self._below[axis].get(path, set())
        if flag(settings, "showAll", True):
            shown = {item for item in places if not flag(item, "h")}
        ordered = sorted(shown, key=places.__getitem__)
        if scope := settings.findall("{*}autoSortScope//{*}reference"):
            if [reference.get("field") for reference in scope] != [_VALUES_FIELD]:
                raise Unworkable("items that are sorted by one row or column")
            value = next((int(one.get("v", 0)) for one in scope[0]), 0)
            totals = {item: self._total(axis, (*path, item), value) for item in ordered}
            numbers = {item: total if isinstance(total, float) else 0 for item, total in totals.items()}
            ordered.sort(key=numbers.__getitem__, reverse=settings.get("sortType") == "descending")
        return ordered

    def _item_places(self, field: int) -> dict[Element, int]:
        return {item: place for place, item in enumerate(self._pivot.items(field)) if "x" in item.attrib}

    def figure(self, rows: Items, columns: Items, value: int) -> Value:
        """Return what one cell shows."""
        settings, figure = self._pivot.values[value], self._summary((rows, columns), value)
        wholes: dict[str, Key] = {"percentOfTotal": ((), ()), "percentOfRow": (rows, ()), "percentOfCol": ((), columns)}
        shown_as = settings.get("showDataAs", "normal")
        if shown_as not in ("normal", *wholes) or settings.find(".//*[@pivotShowAs]") is not None:
            raise Unworkable("values that are shown as running totals, differences, ranks or the like")
        if shown_as != "normal" and not isinstance(figure, Error):
            whole = self._summary(wholes[shown_as], value)
            part = figure if isinstance(figure, float) else 0
            figure = part / whole if isinstance(whole, float) and whole else whole or _BY_ZERO
        root = self._pivot.root
        if isinstance(figure, Error) and flag(root, "showError"):
            return root.get("errorCaption") or None
        return root.get("missingCaption") or None if figure is None else figure

    def _summarise(self, key: Key, value: int) -> Value:
        if key not in self._groups:
            return None
        settings = self._pivot.values[value]
        try:
            figure = self._of_field(key, int(settings.get("fld")), settings.get("subtotal", "sum"))
        except (ZeroDivisionError, statistics.StatisticsError):
            return _BY_ZERO
        except OverflowError:
            return Error("#NUM!")
        return Error("#NUM!") if isinstance(figure, float) and not math.isfinite(figure) else figure

    def _of_field(self, key: Key, field: int, function: str) -> Value:
        if formula := self._cache.fields[field].get("formula"):
            return self._calculated(key, formula)
        cells: list[Any] = list(map(self._column(field).__getitem__, itertools.chain(*self._groups[key])))
        if (kinds := set(map(type, cells))) == {type(None)}:
            return None
        if function == "count":
            return float(len(cells) - cells.count(None))
        if Error in kinds and function != "countNums":
            return next(cell for cell in cells if isinstance(cell, Error))
        numbers = cells if kinds == {float} else [float(cell) for cell in cells if isinstance(cell, float)]
        return float(_FUNCTIONS[function](numbers))

    def _calculated(self, key: Key, formula: str) -> Value:
        """Return a calculated field's value: its formula, applied to the sums of the fields that it names."""
        names = {self._cache.name(field).casefold(): field for field in range(len(self._cache.fields))}

        def numbered(found: re.Match[str]) -> str:
            return f"f{names[(found[2] or found[1].replace(chr(39) * 2, chr(39))).casefold()]}"

        def evaluate(node: ast.expr) -> Any:
            match node:
                case ast.Constant(value=int() | float()):
                    return float(node.value)  # type: ignore[arg-type]
                case ast.Name():
                    return self._of_field(key, int(node.id[1:]), "sum") or 0.0
                case ast.UnaryOp(op=ast.USub()):
                    return -evaluate(node.operand)
                case ast.BinOp():
                    return _ARITHMETIC[type(node.op)](evaluate(node.left), evaluate(node.right))
            raise SyntaxError

        try:
            return float(evaluate(ast.parse(_FIELD_NAME.sub(numbered, formula).strip(" ="), mode="eval").body))
        except (KeyError, SyntaxError, TypeError, ValueError, RecursionError):
            raise Unworkable("a calculated field that is more than arithmetic") from None
