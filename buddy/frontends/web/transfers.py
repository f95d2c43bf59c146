"""The routes that carry files. The server opens no file: the app stores an upload, and decides what may leave."""

from aiohttp import web

from buddy.common.errors import BuddyError
from buddy.frontends.web.language import browser_language
from buddy.frontends.web.page import too_large
from buddy.frontends.web.terminal import Terminal
from buddy.text.i18n import speaking, tr


class Transfers:
    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal

    async def upload(self, request: web.Request) -> web.Response:
        """Store an upload. The body is the file. Answers with the name that it was given."""
        try:
            data = await request.read()
        except web.HTTPRequestEntityTooLarge:
            with speaking(browser_language(request)):
                return web.Response(status=413, text=too_large())
        except ConnectionError:  # the tab has gone, and half a file is worth nothing
            return web.Response(status=400)
        return await self._reply(request, "upload", data, name=request.query.get("name", ""))

    async def view(self, request: web.Request) -> web.Response:
        """Answer the viewer's request about the file that the app has opened in it."""
        return await self._reply(request, "view", await request.read())

    async def _reply(self, request: web.Request, kind: str, data: bytes, **details: str) -> web.Response:
        app = self._terminal.app
        try:
            if app and (body := await app.ask(kind, data, **details)):
                return web.Response(body=body, headers={"Cache-Control": "no-store"})
        except BuddyError as error:
            return web.Response(status=422, text=str(error))
        with speaking(browser_language(request)):
            return web.Response(status=409, text=tr("Buddy cannot be reached. Reload the page and try again."))

    async def download(self, request: web.Request) -> web.Response:
        """Send a file that the app has offered. Each offer works once."""
        app = self._terminal.app
        if app is None or (data := app.offered.pop(request.match_info["key"], None)) is None:
            with speaking(browser_language(request)):
                return web.Response(status=404, text=tr("Choose it in Results again."))
        headers = {"Content-Disposition": "attachment", "Cache-Control": "no-store"}
        return web.Response(body=data, content_type="application/octet-stream", headers=headers)
