"""The office library as other plugins see it: each job runs in a worker."""

import asyncio
import contextlib
import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePath

from buddy import office
from buddy.common.tasks import crunch
from buddy.office import kinds
from buddy.office.inventories import Inventory
from buddy.office.typed_rows import PackedRows, Table
from buddy.office.types import FULL, Drawing, Edit, Editable, Edited, Made, Reading, View
from buddy.office.xlsx.engine_cache import compile_in_background
from buddy.toolkit.tool import ToolError

from . import worker
from .worker import Outcome

EDIT_SECONDS = 300
CALCULATION_SECONDS = 60
"""How long a read may take over a workbook whose formulas were saved without results."""
_TOO_SLOW = "Calculating the formulas that were saved without results took too long, so they have none here."
_KEPT = 8


def _may_calculate(name: str, view: View) -> bool:
    return PurePath(name).suffix.lower() in (".xlsx", ".xlsm") and not view.quick


async def _digest(data: bytes) -> bytes:
    return await crunch(len(data), lambda: hashlib.sha256(data).digest())


class DocumentService:
    def __init__(self) -> None:
        self._recent: dict[tuple[bytes, str, View], Reading] = {}
        """A long document is read a page at a time, and parsing it takes seconds."""
        self._prepared = False
        self._too_slow: set[bytes] = set()
        """The digests of the workbooks whose calculation ran out of time."""

    def recognises(self, name: str, head: bytes, *, plain: bool = False) -> bool:
        if self.is_image(head) or kinds.is_text(name, head):
            return not plain
        return kinds.is_document(name, head)

    def is_image(self, head: bytes) -> bool:
        return kinds.is_image(head)

    async def draw(self, name: str, data: bytes, view: View = FULL) -> Drawing:
        return await worker.run(office.draw, name, data, view)

    async def files_read_by(self, kind: Editable, edits: Sequence[Edit]) -> list[str]:
        return await worker.run(office.files_read_by, kind, edits)

    async def edit(self, kind: Editable, data: bytes, edits: Sequence[Edit], files: Mapping[str, bytes]) -> Edited:
        try:
            return await worker.run(office.edit, kind, data, edits, files, seconds=EDIT_SECONDS)
        except TimeoutError:
            raise ToolError(
                f"The edits were stopped after {EDIT_SECONDS} seconds, and the file is unchanged. Make fewer in one "
                "call, or on smaller ranges. A formula that is filled far down should not search whole columns.",
                "timeout",
            ) from None

    async def files_named_in(self, markdown: str) -> list[str]:
        return await worker.run(office.files_named_in, markdown)

    async def create(self, kind: Editable, text: str, files: Mapping[str, bytes]) -> Made:
        return await worker.run(office.create, kind, text, files)

    async def convert(self, name: str, data: bytes, suffix: str) -> Made:
        return await worker.run(office.convert, name, data, suffix)

    async def sheet(self, data: bytes, name: str | None = None, decimal: str | None = None) -> Table:
        if table := await self._calculating(data, partial(office.read_table, data, name, decimal)):
            return table
        table = await worker.run(office.read_table, data, name, decimal, False)
        return replace(table, note=f"{_TOO_SLOW} {table.note}") if table.note else table

    async def csv_rows(self, text: str, decimal: str | None = None) -> PackedRows:
        return await worker.run(office.read_csv, text, decimal)

    async def inventory(self, name: str, data: bytes) -> Inventory:
        return await worker.run(office.inventory, name, data)

    async def read(self, name: str, data: bytes, view: View = FULL) -> str:
        return (await self.read_with_gaps(name, data, view)).text

    async def read_with_gaps(self, name: str, data: bytes, view: View = FULL) -> Reading:
        key = (await _digest(data), PurePath(name).suffix, view)
        if (reading := self._recent.pop(key, None)) is None:
            reading = await self._read(name, data, view)
        self._recent = dict([*self._recent.items(), (key, reading)][-_KEPT:])
        if _may_calculate(name, view):
            await self._prepare_calculation()
        return reading

    async def _read(self, name: str, data: bytes, view: View) -> Reading:
        if not _may_calculate(name, view):
            return await worker.run(office.read, name, data, view)
        if reading := await self._calculating(data, partial(office.read, name, data, view)):
            return reading
        reading = await worker.run(office.read, name, data, replace(view, quick=True))
        if view.plain:
            return reading
        gaps = tuple(replace(gap, line=gap.line + 1) for gap in reading.gaps)
        return Reading(f"[Caution: {_TOO_SLOW}]\n{reading.text}", gaps)

    async def _calculating(self, data: bytes, job: Callable[[], Outcome]) -> Outcome | None:
        """Run a job that may calculate a workbook. Return None if that takes too long, or did so before."""
        if (digest := await _digest(data)) not in self._too_slow:
            with contextlib.suppress(TimeoutError):
                return await worker.run(job, seconds=CALCULATION_SECONDS)
            self._too_slow.add(digest)
        return None

    async def _prepare_calculation(self) -> None:
        """Have the engine compiled while the model thinks, since a workbook that is read may well be edited next."""
        if not self._prepared:
            self._prepared = True
            with contextlib.suppress(OSError):  # the first calculation then compiles it
                await asyncio.to_thread(compile_in_background)
