"""Finding the documents on the host, and reading one into passages."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from buddy.host.base import Entry, Host
from buddy.host.sensitive import is_secret, is_secret_name
from buddy.office.types import DOCUMENT_SUFFIXES, HEAD, LARGEST_DOCUMENT, SHEET_SUFFIXES, View
from buddy.text import units
from buddy.text.decoding import decode
from buddy.text.plain import printable
from buddy.text.secrets import redact
from buddy.toolkit.formats import Documents
from buddy.toolkit.functions import call_function
from buddy.toolkit.tool import ToolError

from .index import Document, stamp_of
from .passages import json_as_text, passages

_TEXT = {".md", ".markdown", ".mdx", ".txt", ".text", ".rst", ".adoc", ".org", ".csv", ".tsv", ".json", ".jsonl"}
_LARGEST_TEXT = 10_000_000
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----\s+(?:[\w-]+:.*\s+)*[A-Za-z0-9+/]{40}")


class Sources:
    """One look at the folders."""

    def __init__(self, host: Host, documents: Documents | None, home: Sequence[PurePath]) -> None:
        self._host, self._documents, self._home = host, documents, home
        self._suffixes = (*_TEXT, *(DOCUMENT_SUFFIXES if documents else ()))
        self.files: dict[str, Entry] = {}
        self.problems: dict[str, str] = {}

    async def add(self, name: str) -> None:
        """Take in a folder or a file that the settings name."""
        host = self._host
        path, written = await host.resolve(name), host.workspace / name
        looks_inside = written.is_relative_to(host.workspace) and ".." not in written.parts and name[:1] != "~"
        if looks_inside and not path.is_relative_to(host.workspace):  # a cloned folder may bring such a link along
            self.problems[str(written)] = "A link leads out of the workspace. To search there, name the real path."
        elif (entry := await host.stat(path)) is None:
            self.problems[str(path)] = "It does not exist. Check `knowledge: {paths}` in the settings."
        elif entry.kind == "folder":
            await self._add_folder(path)
        elif not is_secret(path):
            self.files[str(path)] = entry

    async def _add_folder(self, folder: PurePath) -> None:
        if folder in self._home or folder.name == ".ssh":
            return
        try:
            entries = await self._host.entries(folder)
        except ConnectionError:
            raise
        except OSError as error:
            self.problems[str(folder)] = error.strerror or str(error)
            return
        for entry in entries:
            name = entry.path.name
            if name.startswith((".", "~$")) or name == "node_modules":  # Office's lock files start with ~$
                continue
            if entry.kind == "folder":
                await self._add_folder(entry.path)
            elif entry.kind == "file" and name.lower().endswith(self._suffixes) and not is_secret_name(name):
                if (path := str(entry.path)).encode(errors="replace").decode() == path:
                    self.files[path] = entry
                else:
                    self.problems[printable(path)] = "Its name is not valid UTF-8. Rename it."

    async def read(self, entry: Entry) -> Document:
        document = Document(str(entry.path), stamp_of(entry), entry.modified)
        try:
            if entry.size > (largest := _LARGEST_TEXT if entry.path.suffix.lower() in _TEXT else LARGEST_DOCUMENT):
                raise ToolError(f"It is larger than {units.size(largest)}.")
            data = await self._host.read(entry.path, limit=largest)
            text = await self._text_of(document, entry.path, data)
            await call_function(_fill, document, entry.path, data, text)
        except ConnectionError:
            raise
        except OSError as error:  # mending a permission changes no date, so with no stamp it is tried again
            document.problem, document.stamp = error.strerror or str(error), ""
        except ToolError as error:
            document.problem = str(error)
        return document

    async def _text_of(self, document: Document, path: PurePath, data: bytes) -> str | None:
        """Return a document's text, or None if it is none.

        A sheet comes plain, since each passage repeats its first row."""
        if not (self._documents and self._documents.recognises(path.name, data[:HEAD])):
            return None
        view = View(plain=path.suffix.lower() in SHEET_SUFFIXES, quick=True)
        reading = await self._documents.read_with_gaps(path.name, data, view)
        document.problem = reading.shortfall
        return reading.text


def _fill(document: Document, path: PurePath, data: bytes, text: str | None) -> None:
    suffix = path.suffix.lower()
    if text is None:
        if (decoded := decode(data)) is None:
            raise ToolError("It is not text.")
        text = json_as_text(decoded) if suffix in (".json", ".jsonl") else decoded
    if _PRIVATE_KEY.search(text):
        raise ToolError("It holds a private key.")
    if suffix in (".csv", ".tsv"):
        text = f"## Sheet: {path.name}\n{text}"
    document.hold(path.stem, passages(printable(redact(text.replace("\r", "\n"))), path.stem))
