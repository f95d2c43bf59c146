"""Searching the text of documents, and naming those that could not be searched whole."""

from pathlib import PurePath

from buddy.office.types import HEAD, LARGEST_DOCUMENT, View
from buddy.text import units
from buddy.toolkit.formats import Documents
from buddy.toolkit.tool import Call, ToolError

from ..paths import name_for_model
from ..text_file import reader_of
from .matching import Search

_MOST_NAMED = 20


class DocumentSearch:
    def __init__(self, call: Call, documents: Documents | None, search: Search) -> None:
        self._host, self._documents, self._search = call.host, documents, search
        self._view = View(plain=call.by_program, quick=True)
        self._passed_over: list[str] = []

    async def look_in(self, path: PurePath) -> bool:
        """Search a file, or return False if it is no document. Line numbers are those of `read_file`'s offset."""
        head, name = await self._host.read(path, limit=HEAD), self._host.shown(path)
        if not (self._documents and self._documents.recognises(path.name, head, plain=self._view.plain)):
            return False
        try:
            if len(data := await self._host.read(path, limit=LARGEST_DOCUMENT + 1)) > LARGEST_DOCUMENT:
                raise ToolError(f"It is larger than {units.size(LARGEST_DOCUMENT)}.")
            reading = await self._documents.read_with_gaps(path.name, data, self._view)
        except ToolError as error:
            self.pass_over(path, str(error))
            return True
        if gap := "It is an image." if self._documents.is_image(head) else reading.shortfall:
            self.pass_over(path, gap)
        self._search.start_clock()  # that limit is for the pattern, and not for parsing
        await self._search.look_in(name, reader_of(reading.text.encode(errors="replace")))
        return True

    def pass_over(self, path: PurePath, reason: str) -> None:
        self._passed_over.append(f"{name_for_model(self._host.shown(path))}: {reason}")

    def notes(self) -> list[str]:
        lines = [f"[Not searched in full: {one}]" for one in self._passed_over[:_MOST_NAMED]]
        more = len(self._passed_over) - len(lines)
        return [*lines, f"[Nor were {more} more documents.]"] if more else lines
