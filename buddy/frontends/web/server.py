"""The HTTP server: one page, textual-serve's terminal script, and the websocket between them and the app."""

import asyncio
import contextlib
import os
import socket
from collections.abc import Callable
from pathlib import Path

import textual_serve
from aiohttp import WSMsgType, web

from buddy.common.errors import UsageError
from buddy.common.network import is_loopback
from buddy.common.signals import on_signals
from buddy.frontends.console import answer, tell
from buddy.frontends.web.guard import Guard
from buddy.frontends.web.language import browser_language
from buddy.frontends.web.page import render
from buddy.frontends.web.terminal import Terminal
from buddy.frontends.web.transfers import Transfers
from buddy.office.viewer import files as viewer_files
from buddy.service.launch import Launch
from buddy.service.uploads import LARGEST_UPLOAD
from buddy.text.i18n import speaking, tr

_OUR_STATIC = Path(__file__).parent / "static"
_STATIC = Path(textual_serve.__file__).parent / "static"
_LARGEST_SIDE = 1000


async def serve(launch: Launch) -> None:
    """Serve until a signal comes."""
    bind, port = launch.flags["bind"] or "127.0.0.1", launch.flags["port"]  # an empty one would mean every address
    guard, terminal, stopping = Guard(bind), Terminal(launch), asyncio.Event()
    application = guarded_application(guard)
    add_terminal(application, launch, guard, terminal)
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=2)
    await runner.setup()
    try:
        with on_signals(stopping.set):
            port = await _listen(runner, bind, port)
            if not is_loopback(bind):
                warning = tr(
                    "Warning: other computers can reach this page. Whoever has the link's token can run commands with "
                    "your rights, and the traffic is not encrypted. An SSH tunnel is safer."
                )
                tell(warning)
            tell(tr("Open this link, and keep it to yourself. Ctrl+C stops Buddy."))
            name = socket.gethostname() if bind in ("0.0.0.0", "::") else f"[{bind}]" if ":" in bind else bind
            answer(f"http://{name}:{port}/?token={guard.token}")
            await stopping.wait()
    finally:
        await terminal.close()
        await runner.cleanup()


async def _listen(runner: web.AppRunner, bind: str, port: int) -> int:
    try:
        await web.TCPSite(runner, bind, port).start()
    except (OSError, OverflowError, UnicodeError) as error:
        number = getattr(error, "errno", None) or 0
        reason = os.strerror(number) if number > 0 else error
        message = tr(
            "Cannot listen on {address}: {reason}. Choose another --port or --bind.",
            address=f"{bind}:{port}",
            reason=reason,
        )
        raise UsageError(message) from None
    return int(runner.addresses[0][1])


def guarded_application(guard: Guard) -> web.Application:
    """Return an application that has the page's scripts and styles, and checks every request."""
    application = web.Application(middlewares=[guard.check], client_max_size=LARGEST_UPLOAD + 1)
    application.on_response_prepare.append(guard.add_headers)
    application.router.add_static("/page", _OUR_STATIC)
    return application


def add_terminal(
    application: web.Application,
    launch: Launch,
    guard: Guard,
    terminal: Terminal,
    controls: Callable[[str], str] = lambda nonce: "",
) -> None:
    """Add the page and its routes. `controls` returns more HTML for the page, given the nonce for its scripts."""

    async def page(request: web.Request) -> web.Response:
        with speaking(browser_language(request)):
            text = render(launch.config.folder.name, guard.nonce, controls(guard.nonce))
        return web.Response(text=text, content_type="text/html", headers={"Cache-Control": "no-store"})

    async def connect(request: web.Request) -> web.WebSocketResponse:
        tab = web.WebSocketResponse(heartbeat=30, timeout=1)
        await tab.prepare(request)
        try:
            width, height = _side(request.query.get("width"), 80), _side(request.query.get("height"), 24)
            await terminal.attach(tab, width, height, browser_language(request))
            async for message in tab:
                if message.type == WSMsgType.TEXT:
                    with contextlib.suppress(ValueError):
                        await _obey(terminal, tab, message.json())
        finally:
            terminal.detach(tab)
        return tab

    transfers = Transfers(terminal)
    application.add_routes(
        [
            web.get("/", page),
            web.get("/ws/{token}", connect),
            web.post("/upload/{token}", transfers.upload),
            web.post("/download/{token}/{key}", transfers.download),
            web.post("/view/{token}", transfers.view),
            web.get("/viewer/{path:.+}", _viewer_file),
            web.static("/static", _STATIC),
        ]
    )


async def _viewer_file(request: web.Request) -> web.FileResponse:
    if not (found := await asyncio.to_thread(viewer_files.find, request.match_info["path"])):
        raise web.HTTPNotFound
    return web.FileResponse(found[0], headers={**viewer_files.HEADERS, "Content-Type": found[1]})


async def _obey(terminal: Terminal, tab: web.WebSocketResponse, message: object) -> None:
    if (app := terminal.app_of(tab)) is None:
        return
    match message:
        case ["stdin", "\x03"]:  # to anyone in a browser, Ctrl+C means copy and nothing else
            await app.send_meta({"type": "copy"})
        case ["stdin", str(keys)]:
            await app.send_bytes(keys.encode(errors="replace"))
        case ["resize", {"width": width, "height": height}]:
            await app.set_terminal_size(_side(width, 80), _side(height, 24))
        case ["action", str(name)]:
            await app.send_meta({"type": "action", "name": name})
        case ["touch", bool(touch)]:
            await app.send_meta({"type": "touch", "touch": touch})
        case ["zone", str(name)]:
            await app.send_meta({"type": "zone", "name": name})
        case ["focus"]:
            await app.focus()
        case ["blur"]:
            await app.blur()


def _side(given: object, usual: int) -> int:
    return min(max(int(str(given)), 2), _LARGEST_SIDE) if str(given).isdecimal() else usual
