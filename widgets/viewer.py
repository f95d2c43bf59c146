"""Opens the viewer: beside the conversation in a browser, and otherwise in the person's own browser."""

import asyncio
import contextlib
import tempfile
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any

from textual.app import App

from buddy.common.desktop import open_in_browser
from buddy.common.private_address import private_address
from buddy.office.viewer.server import ViewerServer
from buddy.text.i18n import tr

from .browser_driver import browser_of


async def open_viewer(app: App[Any], answer: Callable[[bytes], Coroutine[Any, Any, bytes]]) -> str:
    """Show the one file that `answer` tells of. Return a sentence for the user."""
    if browser := browser_of(app):
        browser.open_viewer(answer)
        return ""
    loop = asyncio.get_running_loop()
    server = ViewerServer(lambda _, request: asyncio.run_coroutine_threadsafe(answer(request), loop).result())
    folder = tempfile.TemporaryDirectory(prefix="buddy-viewer-")
    app.run_worker(_keep_until_exit(server, folder), description="")
    address = server.address_of("viewer.html")
    if await open_in_browser(await asyncio.to_thread(private_address, address, Path(folder.name))):
        # A browser that was installed as a snap cannot read the private page.
        return tr("Opened it in your browser. If it does not show, open {address}", address=address)
    return tr("No browser opens from here. On this computer, open {address}", address=address)


async def _keep_until_exit(server: ViewerServer, folder: tempfile.TemporaryDirectory[str]) -> None:
    with contextlib.closing(server), folder:
        await asyncio.Event().wait()
