"""Reading documents, as other plugins see it."""

import asyncio
import contextlib
import hashlib
from pathlib import PurePath

from buddy.common.tasks import crunch
from buddy.office import kinds
from buddy.office.inventories import Holdings
from buddy.office.limits import LEFT_OUT
from buddy.office.pictures.scans import UNREAD, pages_to_draw
from buddy.office.typed_rows import PackedRows, Table
from buddy.office.xlsx.engine_cache import compile_in_background
from buddy.toolkit.formats import FULL, Drawing, Made, View

from . import worker

_KEPT = 8


class DocumentService:
    def __init__(self) -> None:
        self._recent: dict[tuple[bytes, str, View], str] = {}
        """A long document is read a page at a time, and parsing it takes seconds."""
        self._prepared = False

    def recognises(self, name: str, head: bytes, *, plain: bool = False) -> bool:
        if self.is_image(head) or kinds.is_text(name, head):
            return not plain
        return kinds.is_document(name, head)

    def is_image(self, head: bytes) -> bool:
        return kinds.is_image(head)

    def gap_in(self, text: str) -> str:
        if UNREAD in text:
            return "It has scanned pages, which only read_file reads."
        return "It is too long, so its end was left out." if LEFT_OUT in text else ""

    def scans_in(self, text: str) -> str:
        return pages_to_draw(text)

    async def draw(self, name: str, data: bytes, view: View = FULL) -> Drawing:
        drawing: Drawing = await worker.run("pictures.drawing:draw", name, data, view)
        return drawing

    async def convert(self, name: str, data: bytes, suffix: str) -> Made:
        made: Made = await worker.run("converting:convert", name, data, suffix)
        return made

    async def sheet(self, data: bytes, name: str | None = None, decimal: str | None = None) -> Table:
        table: Table = await worker.run("excel.table:table", data, name, decimal)
        return table

    async def csv_rows(self, text: str, decimal: str | None = None) -> PackedRows:
        rows: PackedRows = await worker.run("excel.table:csv_rows", text, decimal)
        return rows

    async def holdings(self, name: str, data: bytes) -> Holdings:
        held: Holdings = await worker.run("holdings:holdings", name, data)
        return held

    async def read(self, name: str, data: bytes, view: View = FULL) -> str:
        key = (await crunch(len(data), lambda: hashlib.sha256(data).digest()), PurePath(name).suffix, view)
        if (text := self._recent.pop(key, None)) is None:
            text = await worker.run("reading:read", name, data, view)
        self._recent = dict([*self._recent.items(), (key, text)][-_KEPT:])
        if PurePath(name).suffix.lower() in (".xlsx", ".xlsm") and not view.quick:
            await self._prepare_calculation()
        return text

    async def _prepare_calculation(self) -> None:
        """Have the engine compiled while the model thinks, since a workbook that is read may well be edited next."""
        if not self._prepared:
            self._prepared = True
            with contextlib.suppress(OSError):  # the first calculation then compiles it
                await asyncio.to_thread(compile_in_background)
