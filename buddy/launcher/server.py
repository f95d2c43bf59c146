"""The launcher's server, which outlives a launch.

Each folder is a `buddy web` of its own, with its own port and token. So changing folder stops no work, and a tab never
turns into another folder's. One more site has only the dialog that asks for a folder."""

import asyncio
import contextlib
import io
import sys
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web

from buddy.cli.launching import prepare
from buddy.cli.parser import build_parser
from buddy.common.errors import BuddyError
from buddy.common.signals import on_signals
from buddy.config.home import Home, log_to_file, write_private
from buddy.frontends.web.guard import Guard
from buddy.frontends.web.language import browser_language
from buddy.frontends.web.server import add_terminal, guarded_application
from buddy.frontends.web.terminal import Terminal
from buddy.launcher import folders, page
from buddy.launcher.instance import Instance
from buddy.text.i18n import set_language, tr
from buddy.text.secrets import redact

_ADDRESS = "127.0.0.1"
# A browser keeps a cookie for each port and sends them all, so the same few ports are used again. 0 is any other.
_PORTS = (*range(3081, 3120), 0)


@dataclass
class _Site:
    runner: web.AppRunner
    link: str
    terminal: Terminal | None


class Server:
    def __init__(self, home: Home) -> None:
        self._home, self._instance = home, Instance(home)
        self._sites: dict[Path | None, _Site] = {}
        """By folder. The one that was asked for last comes last."""
        self._opening, self.stopping = asyncio.Lock(), asyncio.Event()

    async def run(self) -> None:
        """Serve until `stopping` is set."""
        with self._instance.serving:
            try:
                site = self._sites[None] = await self._serve(None)
                await asyncio.to_thread(write_private, self._instance.link, site.link)
                await self.stopping.wait()
            finally:
                async with self._opening:
                    await asyncio.gather(*(site.terminal.close() for site in self._sites.values() if site.terminal))
                    await asyncio.gather(*(site.runner.cleanup() for site in self._sites.values()))

    async def _open(self, typed: str) -> _Site:
        folder = await asyncio.to_thread(folders.find, typed)
        async with self._opening:
            site = self._sites.pop(folder) if folder in self._sites else await self._serve(folder)
            self._sites[folder] = site
            await asyncio.to_thread(folders.remember, self._home, folder)
        return site

    async def _serve(self, folder: Path | None) -> _Site:
        guard, terminal = Guard(_ADDRESS), None
        application = guarded_application(guard)
        if folder:
            launch = await asyncio.to_thread(prepare, build_parser().parse_args([f"--cwd={folder}", "web"]))
            terminal = Terminal(launch)
            add_terminal(application, launch, guard, terminal, page.controls)
        else:
            page.add_start_page(application, guard)

        async def command(request: web.Request) -> web.Response:
            try:
                return web.json_response(await self._obey(request, terminal))
            except BuddyError as error:
                return web.Response(status=422, text=redact(str(error)))

        application.add_routes([web.post("/launcher/{token}", command), web.static("/launching", page.STATIC)])
        runner = web.AppRunner(application, access_log=None, shutdown_timeout=2)
        await runner.setup()
        for port in _PORTS:
            with contextlib.suppress(OSError):
                await web.TCPSite(runner, _ADDRESS, port).start()
                break
        return _Site(runner, f"http://{_ADDRESS}:{runner.addresses[0][1]}/?token={guard.token}", terminal)

    async def _obey(self, request: web.Request, terminal: Terminal | None) -> object:
        set_language(browser_language(request))  # for good, since errors arise in threads and every tab is one person's
        match await request.json():
            case {"do": "show"}:
                return {"link": [*self._sites.values()][-1].link}
            case {"do": "open", "folder": str(typed)}:
                return {"link": (await self._open(typed)).link}
            case {"do": "places"}:
                recent, places = await asyncio.to_thread(lambda: (folders.recent(self._home), folders.places()))
                named = [(tr(name), path) for name, path in places]
                return {"recent": [(Path(path).name or path, path) for path in recent], "places": named}
            case {"do": "list", "folder": str(typed)}:
                folder = await asyncio.to_thread(folders.find, typed)
                inside = await asyncio.to_thread(folders.subfolders, folder)
                return {"folder": str(folder), "parent": str(folder.parent), "inside": inside}
            case {"do": "explain"} if terminal and terminal.failed:
                reason, path = await asyncio.to_thread(self._instance.last_output), self._instance.output
                fault = tr("Buddy stopped: {reason}\nThe details are in {path}.", reason=reason, path=path)
                return {"fault": redact(fault)}
            case {"do": "explain"}:
                return {}
            case {"do": "quit"}:
                self.stopping.set()
                return {}
        raise web.HTTPBadRequest


async def _main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    set_language()
    log_to_file(home := Home.find())
    server = Server(home)
    with on_signals(server.stopping.set):
        await server.run()


if __name__ == "__main__":
    asyncio.run(_main())
