"""Which of a cache's records a pivot table's filters let through."""

import fnmatch
import itertools
from collections.abc import Callable, Sequence

from buddy.office.ooxml.package import Element
from buddy.office.xlsx.cells import Value, number_text
from buddy.office.xlsx.criteria import OPERATORS, compares
from buddy.office.xlsx.pivots.cache import Cache
from buddy.office.xlsx.pivots.definitions import Pivot, Unworkable, flag

_SIGNS = {name: sign for sign, name in OPERATORS.items()}


def records(pivot: Pivot, cache: Cache, sliced: set[str]) -> Sequence[int]:
    """Return the numbers of the records that are not hidden, by item, label or date. `sliced` names slicers' fields."""
    kept: Sequence[int] = range(len(next(iter(cache.columns.values())).stored))
    chosen = {int(page.get("fld")): int(page.get("item")) for page in pivot.pages if "item" in page.attrib}
    tests: list[tuple[int, Callable[[Value], bool]]] = []
    for field, settings in enumerate(pivot.fields):
        listed = pivot.items(field) if settings.get("axis") or cache.name(field) in sliced else []
        shown = [listed[chosen[field]]] if field in chosen else [item for item in listed if not flag(item, "h")]
        if len(shown) < len(listed):
            tests.append((field, _among(cache, field, {int(item.get("x")) for item in shown if "x" in item.attrib})))
    for rule in pivot.root.iterfind("{*}filters/*"):
        field = int(rule.get("fld"))
        if rule.get("type").startswith("caption"):
            labels = enumerate(cache.item_values(field))
            tests.append((field, _among(cache, field, {n for n, label in labels if passes(rule, label)})))
        elif not is_on_figures(rule):
            tests.append((field, _on_dates(rule)))
    for field, test in tests:
        passed = cache.columns[field].map(test)
        kept = list(itertools.compress(kept, map(passed.__getitem__, kept)))
    return kept


def _among(cache: Cache, field: int, numbers: set[int]) -> Callable[[Value], bool]:
    return lambda value: cache.number_of[field](value) in numbers


def _on_dates(rule: Element) -> Callable[[Value], bool]:
    return lambda value: passes(rule, value)


def is_on_figures(rule: Element) -> bool:
    return rule.get("type") in ("count", "percent", "sum") or bool(rule.get("type").startswith("value"))


def by_figures(rule: Element, figures: dict[Element, Value]) -> set[Element]:
    """Return those of a group's items whose figures pass a filter, such as the top ten."""
    if (top := rule.find(".//{*}top10")) is None:
        return {item for item, figure in figures.items() if passes(rule, figure)}
    sign, limit = 1 if flag(top, "top", True) else -1, float(top.get("val"))
    numbers = {item: figure for item, figure in figures.items() if isinstance(figure, float)}
    ranked = sorted(numbers.values(), key=lambda figure: -sign * figure)
    if rule.get("type") != "count":
        wanted = limit if rule.get("type") == "sum" else sum(ranked) * limit / 100
        limit = 1 + sum(total < wanted for total in itertools.accumulate(ranked))
    return {item for item, figure in numbers.items() if sign * figure >= sign * ranked[: int(limit)][-1]}


def passes(rule: Element, value: Value) -> bool:
    criteria = [*rule.iter("{*}customFilter"), *rule.iterfind(".//{*}filterColumn/{*}filters/{*}filter")]
    if not criteria:
        raise Unworkable("a filter that goes by today's date, or by a period")
    results = (_meets(value, _SIGNS[one.get("operator", "equal")], one.get("val", "")) for one in criteria)
    return all(results) if any(flag(one, "and") for one in rule.iter("{*}customFilters")) else any(results)


def _meets(value: Value, sign: str, limit: str) -> bool:
    if isinstance(value, float):
        try:
            return compares(float(value), sign, float(limit))
        except ValueError:
            value = number_text(value)
    if sign in ("=", "<>"):
        return fnmatch.fnmatchcase(str(value or "").casefold(), limit.casefold().replace("[", "[[]")) == (sign == "=")
    return compares(value, sign, limit)
