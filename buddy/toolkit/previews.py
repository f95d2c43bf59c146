"""Showing documents to the user. `buddy.office.previews` explains each method, and a failure is a ToolError."""

from typing import Any, Protocol

from buddy.kernel.keys import Service
from buddy.office.previews.types import Preview


class Previews(Protocol):
    async def preview(self, name: str, data: bytes, part: int) -> Preview: ...

    async def viewer_content(self, name: str, data: bytes, page: int) -> dict[str, Any]: ...

    async def cell_changes(self, before: bytes | None, after: bytes | None) -> str: ...


PREVIEWS = Service[Previews]("previews")
