"""The engine that gives the results: formulon, a WebAssembly module that is called through its C interface.

Its Python wrapper is not used, since that would compile the module in every process, and is slow to import."""

import atexit
import contextlib
import datetime
import functools
import struct
from collections.abc import Iterator
from typing import Any, Literal

from buddy.office.xlsx.calculation.extract import Entry, Extract, Grid
from buddy.office.xlsx.cells import Error, Value
from buddy.office.xlsx.engine_cache import cache_file, compiled_module
from buddy.office.xlsx.references import Area, Place
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import Workbook

Profile = Literal["win-365-en_US", "win-365-zh_CN", "win-365-ja_JP", "win-365-ko_KR"]
"""The Excel that it follows."""

_BLANK, _NUMBER, _BOOLEAN, _TEXT, _ERROR = range(5)
_ERRORS = ["#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A", "#GETTING_DATA", "#SPILL!", "#CALC!"]


class EngineError(Exception):
    """The engine gave up on the whole workbook."""


class _Instance:
    """The running module. Its functions return a status, and write their results where they are told to."""

    def __init__(self) -> None:
        import wasmtime

        engine = wasmtime.Engine()
        self._store, linker = wasmtime.Store(engine), wasmtime.Linker(engine)
        self._store.set_wasi(wasmtime.WasiConfig())  # with no files and no network
        linker.define_wasi()
        takes_index = wasmtime.FuncType([wasmtime.ValType.i32()], [])
        linker.define_func("env", "emscripten_notify_memory_growth", takes_index, lambda index: None)
        self._exports: Any = linker.instantiate(self._store, compiled_module(engine, cache_file())).exports(self._store)
        self._trap = wasmtime.Trap
        self.call("_initialize")
        self.out = self.call("malloc", 16)
        """Room for a value, or for two numbers."""

    def call(self, name: str, *arguments: int) -> int:
        try:
            return int(self._exports[name](self._store, *arguments) or 0) & 0xFFFF_FFFF
        except self._trap:
            _instance.cache_clear()  # its memory may be left half written
            raise EngineError("it crashed") from None

    def run(self, name: str, *arguments: int | bytes) -> None:
        """Call a function that can fail. Bytes are passed as a pointer to a copy that ends in a zero."""
        with contextlib.ExitStack() as copies:
            numbers = [self._copy(one, copies) if isinstance(one, bytes) else one for one in arguments]
            if self.call(f"fm_workbook_{name}", *numbers):
                raise EngineError(self._text(self.call("fm_last_error_message")))

    def _copy(self, data: bytes, copies: contextlib.ExitStack) -> int:
        if not (pointer := self.call("malloc", len(data) + 1)):
            raise EngineError("it ran out of memory")
        copies.callback(self.call, "free", pointer)
        self._exports["memory"].write(self._store, data + b"\0", pointer)
        return pointer

    def read(self, pointer: int, length: int) -> bytes:
        return bytes(self._exports["memory"].read(self._store, pointer, pointer + length))

    def _text(self, pointer: int) -> str:
        length = 256
        while b"\0" not in (data := self.read(pointer, length)):
            length *= 4
        return data.partition(b"\0")[0].decode(errors="replace")

    def numbers(self) -> tuple[int, ...]:
        """Return the two numbers that the last call wrote."""
        return struct.unpack("<II", self.read(self.out, 8))

    def value(self) -> Value:
        """Return the value that the last call wrote."""
        written = self.read(self.out, 16)
        kind, _, content, _ = struct.unpack("<4I", written)
        if kind == _NUMBER:
            return float(struct.unpack_from("<d", written, 8)[0])
        if kind == _TEXT:
            return self._text(content)
        if kind == _ERROR and content < len(_ERRORS):
            return Error(_ERRORS[content])
        return None if kind == _BLANK else bool(content) if kind == _BOOLEAN else Error("#CALC!")


_instance = functools.cache(_Instance)
atexit.register(_instance.cache_clear)  # while wasmtime can still free it


class Calculated:
    """An extract that has been calculated."""

    def __init__(self, instance: _Instance, handle: int, names: list[str]) -> None:
        self._instance, self._handle, self._names = instance, handle, names
        instance.run("save", handle, instance.out, instance.out + 4)  # far quicker than asking for each cell
        pointer, length = instance.numbers()
        self._saved = Workbook(instance.read(pointer, length))
        instance.call("fm_buffer_free", pointer)
        self._sheet = functools.cache(self._saved.sheet)

    def result(self, entry: Entry) -> Grid:
        sheet, area = self._sheet(entry.sheet.name), entry.area
        if entry.spills:
            anchor = sheet.get(*area.corner)
            area = (anchor and anchor.formula and anchor.formula.array) or Area.of(*area.corner)
        grid = [[self._saved.value(sheet.get(row, column)) for column in area.columns] for row in area.rows]
        if entry.spills and grid == [["#VALUE!"]]:  # which is how a file holds the newer errors
            self._instance.run("get_value", *self._position(entry.sheet, area.corner), self._instance.out)
            return [[self._instance.value()]]
        return grid

    def evaluate(self, sheet: Sheet, place: Place, text: str) -> Grid:
        """Return what an array formula would give in that cell."""
        instance, formula = self._instance, "=" + text.replace("_xleta.", "")
        instance.run(
            "evaluate_formula_array", *self._position(sheet, place), formula.encode(), instance.out, instance.out + 4
        )
        height, width = instance.numbers()

        def item(index: int) -> Value:
            instance.run("evaluate_formula_array_cell", self._handle, index, instance.out)
            return instance.value()

        return [[item(row * width + column) for column in range(width)] for row in range(height)]

    def _position(self, sheet: Sheet, place: Place) -> tuple[int, int, int, int]:
        return self._handle, self._names.index(sheet.name), place[0] - 1, place[1] - 1


@contextlib.contextmanager
def calculated(extract: Extract, profile: Profile, now: datetime.datetime) -> Iterator[Calculated]:
    """Calculate the extract. Raises EngineError."""
    instance, data = _instance(), extract.data()
    instance.run("load", data, len(data), instance.out)
    handle = instance.numbers()[0]
    try:
        instance.run("set_excel_profile_id", handle, profile.encode())
        instance.run("set_pinned_now", handle, struct.pack("<6i", *now.timetuple()[:6]))
        instance.run("recalc", handle)
        yield Calculated(instance, handle, extract.names)
    finally:
        instance.call("fm_workbook_destroy", handle)


def must_compile() -> bool:
    """Return whether the next calculation has to wait for the module to be compiled."""
    return not _instance.cache_info().currsize and not cache_file().exists()
