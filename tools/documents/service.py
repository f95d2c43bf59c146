"""The office library as other plugins see it: each job runs in a worker."""

import asyncio
import contextlib
import hashlib
from collections.abc import Mapping, Sequence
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

EDIT_SECONDS = 300
_KEPT = 8


class DocumentService:
    def __init__(self) -> None:
        self._recent: dict[tuple[bytes, str, View], Reading] = {}
        """A long document is read a page at a time, and parsing it takes seconds."""
        self._prepared = False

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
        return await worker.run(office.read_table, data, name, decimal)

    async def csv_rows(self, text: str, decimal: str | None = None) -> PackedRows:
        return await worker.run(office.read_csv, text, decimal)

    async def inventory(self, name: str, data: bytes) -> Inventory:
        return await worker.run(office.inventory, name, data)

    async def read(self, name: str, data: bytes, view: View = FULL) -> str:
        return (await self.read_with_gaps(name, data, view)).text

    async def read_with_gaps(self, name: str, data: bytes, view: View = FULL) -> Reading:
        key = (await crunch(len(data), lambda: hashlib.sha256(data).digest()), PurePath(name).suffix, view)
        if (reading := self._recent.pop(key, None)) is None:
            reading = await worker.run(office.read, name, data, view)
        self._recent = dict([*self._recent.items(), (key, reading)][-_KEPT:])
        if PurePath(name).suffix.lower() in (".xlsx", ".xlsm") and not view.quick:
            await self._prepare_calculation()
        return reading

    async def _prepare_calculation(self) -> None:
        """Have the engine compiled while the model thinks, since a workbook that is read may well be edited next."""
        if not self._prepared:
            self._prepared = True
            with contextlib.suppress(OSError):  # the first calculation then compiles it
                await asyncio.to_thread(compile_in_background)
