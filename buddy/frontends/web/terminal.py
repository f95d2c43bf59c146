"""The one TUI process behind the page. It outlives a tab, so a turn goes on and a question waits."""

import asyncio
import contextlib
import re

from aiohttp import web

from buddy.frontends.web.app_process import AppProcess
from buddy.safety.trust import locate
from buddy.service.launch import Launch

# The alternate screen, the cursor, the mouse and bracketed paste: what a tab that comes later must be told again.
_MODE = re.compile(rb"\x1b\[\?(\d+)[hl]")
_PATIENCE = 10


class Terminal:
    """It shows in the tab that connected last."""

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self.app: AppProcess | None = None
        self.failed = False
        """Whether the latest app ended with an error."""
        self._life: asyncio.Task[None] | None = None
        self._tab: web.WebSocketResponse | None = None
        self._modes: dict[bytes, bytes] = {}
        self._attaching = asyncio.Lock()

    def app_of(self, tab: web.WebSocketResponse) -> AppProcess | None:
        return self.app if tab is self._tab else None

    async def attach(self, tab: web.WebSocketResponse, width: int, height: int, language: str) -> None:
        async with self._attaching:
            await self._dismiss_tab()
            if self.app and self._life and self.app.leaving:
                await asyncio.wait([self._life])  # it holds its sessions until it has gone
            self._tab = tab
            if self.app is None:
                self._modes = {}
                arguments = await asyncio.to_thread(_arguments, self._launch)
                self.app = AppProcess(arguments, language, self.show, self.tell_page)
                await self.app.start(width, height)
                self._life = asyncio.create_task(self._see_off(self.app))
            else:
                await self.show(b"".join(self._modes.values()))
                await self.app.redraw(width, height)
            if self.app:
                await self.app.send_meta({"type": "tab", "language": language})
                await self.app.focus()

    def detach(self, tab: web.WebSocketResponse) -> None:
        if tab is self._tab:
            self._tab = None

    async def show(self, output: bytes) -> None:
        self._modes |= {found[1]: found[0] for found in _MODE.finditer(output)}
        if self._tab is not None:
            with contextlib.suppress(ConnectionError):
                await self._tab.send_bytes(output)

    async def tell_page(self, message: str) -> None:
        if self._tab is not None:
            with contextlib.suppress(ConnectionError):
                await self._tab.send_str(message)

    async def close(self) -> None:
        async with self._attaching:
            await self._dismiss_tab()
            if self.app and self._life:
                app = self.app
                await app.send_meta({"type": "quit"})
                if not (await asyncio.wait([self._life], timeout=_PATIENCE))[0]:
                    app.process.kill()
                    await self._life

    async def _see_off(self, app: AppProcess) -> None:
        await app.ended()
        self.app, self.failed = None, app.process.returncode != 0
        await self._dismiss_tab()

    async def _dismiss_tab(self) -> None:
        tab, self._tab = self._tab, None
        if tab is not None:
            await tab.close()


def _arguments(launch: Launch) -> list[str]:
    """Return the flags of this run that concern the app."""
    config, flags = launch.config, launch.flags
    values = {"cwd": config.folder, "profile": config.composition.profile, "resume": flags["resume"]}
    values |= {"local": flags["local"], **launch.options}
    repeated = [("allow", rule) for rule in values.pop("allow", ())] + [
        ("patch", p) for p in config.composition.patches
    ]
    pairs = [(name, value) for name, value in (*values.items(), *repeated) if value is not None]
    # --trust was given for the folder as it was then, and the app may start much later.
    trusted = (
        flags["trust"] and config.folder.is_dir() and locate(config.folder, config.home, config.composition).trusted
    )
    switches = {"--continue": flags["latest"], "--demo": flags["demo"], "--trust": trusted}
    return [f"--{name.replace('_', '-')}={value}" for name, value in pairs] + [f for f, on in switches.items() if on]
