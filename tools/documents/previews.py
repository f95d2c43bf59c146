"""What the user is shown of a document. Each job runs in a worker."""

from typing import Any

from buddy.office import previews
from buddy.office.previews.types import Preview

from . import worker


class PreviewService:
    async def preview(self, name: str, data: bytes, part: int) -> Preview:
        return await worker.run(previews.preview, name, data, part)

    async def viewer_content(self, name: str, data: bytes, page: int) -> dict[str, Any]:
        return await worker.run(previews.viewer_content, name, data, page)

    async def cell_changes(self, before: bytes | None, after: bytes | None) -> str:
        return await worker.run(previews.cell_changes, before, after)
