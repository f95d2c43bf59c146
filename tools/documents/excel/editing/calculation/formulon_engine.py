"""The engine that gives the results: formulon, which runs as WebAssembly."""

import contextlib
import datetime
import functools
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Literal

import formulon
import wasmtime
from formulon import _c

from ...engine_cache import cache_file, compiled_module
from ..areas import Area, Place
from ..cells import Error, Value
from ..sheet import Sheet
from ..workbook import Workbook
from .extract import Entry, Extract, Grid

Profile = Literal["win-365-en_US", "win-365-zh_CN", "win-365-ja_JP", "win-365-ko_KR"]
"""The Excel that it follows."""

_ERRORS = ["#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A", "#GETTING_DATA", "#SPILL!", "#CALC!"]


class EngineError(Exception):
    """The engine gave up on the whole workbook."""


class Calculated:
    """An extract that has been calculated."""

    def __init__(self, workbook: formulon.Workbook, names: list[str]) -> None:
        self._workbook, self._names = workbook, names
        self._saved = Workbook(workbook.save())  # far quicker than asking for each cell
        self._sheet = functools.cache(self._saved.sheet)

    def result(self, entry: Entry) -> Grid:
        sheet, area = self._sheet(entry.sheet.name), entry.area
        if entry.spills:
            anchor = sheet.get(*area.corner)
            area = (anchor and anchor.formula and anchor.formula.array) or Area.of(*area.corner)
        grid = [[self._saved.value(sheet.get(row, column)) for column in area.columns] for row in area.rows]
        if entry.spills and grid == [["#VALUE!"]]:  # which is how a file holds the newer errors
            return [[_value(self._workbook.get_value(*self._position(entry.sheet, area.corner)))]]
        return grid

    def evaluate(self, sheet: Sheet, place: Place, text: str) -> Grid:
        """Return what an array formula would give in that cell."""
        rows = self._workbook.evaluate_formula_array(*self._position(sheet, place), "=" + text.replace("_xleta.", ""))
        return [[_value(value) for value in row] for row in rows]

    def _position(self, sheet: Sheet, place: Place) -> tuple[int, int, int]:
        return self._names.index(sheet.name), place[0] - 1, place[1] - 1


@contextlib.contextmanager
def calculated(extract: Extract, profile: Profile, now: datetime.datetime) -> Iterator[Calculated]:
    """Calculate the extract. Raises EngineError."""
    _use_cache()
    try:
        with formulon.Workbook.load(extract.data()) as workbook:
            workbook.set_excel_profile_id(profile)
            workbook.set_pinned_now(*now.timetuple()[:6])
            workbook.recalc()
            yield Calculated(workbook, extract.names)
    except (formulon.FormulonError, MemoryError) as error:
        vars(_c.LIB).update(vars(_c._WasmInstance()))  # after a trap, an instance refuses every call
        raise EngineError(str(error)) from error


@functools.cache
def _use_cache() -> None:
    """Make formulon load its module from our cache. It has no setting for that, and would compile in each process."""
    loader = SimpleNamespace(from_file=lambda engine, _: compiled_module(engine, cache_file()))
    vars(_c)["wasmtime"] = SimpleNamespace(**vars(wasmtime) | {"Module": loader})


def must_compile() -> bool:
    """Return whether the next calculation has to wait for the module to be compiled."""
    return _c.LIB._instance is None and not cache_file().exists()


def _value(value: formulon.Value) -> Value:
    if value.error_code is not None:
        return Error(_ERRORS[value.error_code] if value.error_code < len(_ERRORS) else "#VALUE!")
    plain = value.to_python()
    return Error("#CALC!") if isinstance(plain, formulon.Value) else plain
