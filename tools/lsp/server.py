"""A running language server, and the files that it has been shown."""

import asyncio
import importlib
import itertools
import re
from dataclasses import dataclass, field
from pathlib import PurePath, PureWindowsPath
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from buddy.host.base import Host, Spawn
from buddy.text.decoding import decode_text
from buddy.toolkit.tool import ToolError

from .catalog import ServerSettings, language_of

if TYPE_CHECKING:
    from .connection import Connection

Diagnostics = list[dict[str, Any]]

_LARGEST_FILE = 1_000_000
_MOST_OPEN = 12
_CAPABILITIES = {
    "workspace": {"configuration": True, "workspaceFolders": True},
    "textDocument": {
        "publishDiagnostics": {"versionSupport": True},
        "hover": {"contentFormat": ["markdown", "plaintext"]},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
    },
}
_UNHEEDED = ("window/logMessage", "window/showMessage", "client/registerCapability", "window/workDoneProgress/create")


async def source_of(host: Host, path: PurePath) -> str:
    data = await host.read(path, limit=_LARGEST_FILE + 1)
    if len(data) > _LARGEST_FILE:
        raise ToolError(f"{host.shown(path)} is too large for the language server. Use grep.")
    return await asyncio.to_thread(decode_text, data)


def path_of(host: Host, uri: str) -> PurePath:
    path = unquote(urlsplit(uri).path)
    if isinstance(host.workspace, PureWindowsPath):
        path = re.sub(r"^/(?=\w:)", "", path)
    return host.workspace / path


@dataclass
class _Document:
    text: str
    version: int
    diagnostics: Diagnostics = field(default_factory=list)
    checked: asyncio.Event = field(default_factory=asyncio.Event)


class LanguageServer:
    """Use it with `async with`, which starts it if need be and keeps other users out."""

    _connection: "Connection"

    def __init__(self, host: Host, settings: ServerSettings) -> None:
        self.settings, self._host = settings, host
        self.stale = False
        """Files that it has not been shown may have changed."""
        self._documents: dict[PurePath, _Document] = {}
        self._versions = itertools.count(1)
        self._starting: asyncio.Task[None] | None = None
        self._turn = asyncio.Lock()

    async def __aenter__(self) -> None:
        await self._turn.acquire()
        try:
            await self._ready()
            await self._sync_files()
        except BaseException:
            self._turn.release()
            raise

    async def __aexit__(self, *_: object) -> None:
        self._turn.release()

    async def close(self) -> None:
        if starting := self._starting:
            self._starting = None
            starting.cancel()
            await asyncio.wait([starting])
            if not starting.cancelled() and not starting.exception():
                await self._connection.close()

    async def request(self, method: str, params: object) -> Any:
        return await self._connection.request(method, params)

    def show(self, path: PurePath, text: str) -> None:
        """Have the server take this for the file's content."""
        known = self._documents.pop(path, None)
        document = self._documents[path] = (
            known if known and known.text == text else _Document(text, next(self._versions))
        )
        name = {"uri": path.as_uri(), "version": document.version}
        if known is None:
            opened = name | {"languageId": language_of(path), "text": text}
            self._connection.notify("textDocument/didOpen", {"textDocument": opened})
        elif known is not document:
            change = {"textDocument": name, "contentChanges": [{"text": text}]}
            self._connection.notify("textDocument/didChange", change)
        if len(self._documents) > _MOST_OPEN:
            self._hide(next(iter(self._documents)))

    async def check(self, path: PurePath, text: str) -> Diagnostics:
        self.show(path, text)
        document = self._documents[path]
        await self._connection.until(asyncio.create_task(document.checked.wait()))
        return document.diagnostics

    def _hide(self, path: PurePath) -> None:
        del self._documents[path]
        self._connection.notify("textDocument/didClose", {"textDocument": {"uri": path.as_uri()}})

    async def _ready(self) -> None:
        starting = self._starting
        if starting and starting.done() and (starting.exception() or not self._connection.open):
            await self.close()
        self._starting = self._starting or asyncio.create_task(self._start())
        await asyncio.shield(self._starting)  # a caller that runs out of time leaves it starting for the next

    async def _start(self) -> None:
        await asyncio.to_thread(importlib.import_module, ".connection", __package__)
        from .connection import Connection

        self._documents, self.stale = {}, False
        folders = [{"uri": self._host.workspace.as_uri(), "name": self._host.workspace.name}]
        handlers = {
            **dict.fromkeys(_UNHEEDED, lambda _: None),
            "textDocument/publishDiagnostics": self._note_diagnostics,
            "workspace/configuration": lambda asked: [self._section(item.get("section")) for item in asked["items"]],
            "workspace/workspaceFolders": lambda _: folders,
        }
        process = await self._host.spawn(Spawn(self.settings.command, stdin=True, stderr=False))
        self._connection = Connection(process, handlers)
        greeting = {"processId": None, "rootUri": folders[0]["uri"], "workspaceFolders": folders}
        try:
            await self.request("initialize", greeting | {"capabilities": _CAPABILITIES})
        except BaseException:
            await self._connection.close()
            raise
        self._connection.notify("initialized", {})
        self._announce_settings()

    async def _sync_files(self) -> None:
        """Show the server the files that have changed. Anything may have changed the files since the last call."""
        if self.stale:
            self.stale = False
            self._announce_settings()  # the one portable way to make a server look at the disk again
        for path in list(self._documents):
            try:
                self.show(path, await source_of(self._host, path))
            except (OSError, ToolError):
                self._hide(path)

    def _announce_settings(self) -> None:
        self._connection.notify("workspace/didChangeConfiguration", {"settings": self.settings.settings})

    def _section(self, name: str | None) -> Any:
        section: Any = self.settings.settings
        for part in name.split(".") if name else ():
            section = section.get(part) if isinstance(section, dict) else None
        return section

    def _note_diagnostics(self, published: dict[str, Any]) -> None:
        document = self._documents.get(path_of(self._host, published["uri"]))
        if document and published.get("version") in (None, document.version):
            document.diagnostics = published["diagnostics"]
            document.checked.set()
