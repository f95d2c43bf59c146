import asyncio
import contextlib

import pytest
from rich.cells import cell_len
from textual import events
from textual._context import visible_screen_stack
from textual._xterm_parser import XTermParser

from buddy.cli.launching import prepare
from buddy.cli.parser import build_parser
from buddy.model.base import MODELS
from buddy.widgets.app import BuddyApp
from buddy.widgets.dialogs.question import Question
from tests.support.folders import Folders


class Tui(Folders):
    """The real app over the real plugin tree, with the scripted model. Press keys, and read the screen."""

    def __init__(self, root):
        super().__init__(root)
        self.configure(model={"plugin": "scripted"})
        self.bells = self._clock = 0

    @contextlib.asynccontextmanager
    async def running(self, *flags, size=(160, 48), ready=True):
        launch = prepare(build_parser().parse_args(["--cwd", str(self.work), *flags]))
        async with contextlib.AsyncExitStack() as resources:
            self.app = BuddyApp(launch, resources)
            self.app.bell = self._ring
            async with self.app.run_test(size=size) as self.pilot:
                if ready:
                    await self.ready()
                yield self
                self._last_session = self.session if self.app.main.actions else None
        if self.app.failure:
            raise self.app.failure

    def _ring(self):
        self.bells += 1

    async def ready(self):
        await self.until(lambda: self.app.main.actions)
        self.model = self.session.workspace.kernel.find(MODELS)

    @property
    def session(self):
        """Behind the service's back, so that a test can check the log. Once the app has gone, it is the last one."""
        return self.app.controller.service._sessions.find(self.app.controller.selection.root) or self._last_session

    @property
    def service(self):
        return self.app.controller.service

    @property
    def parting_message(self):
        return self.app.controller.parting_message

    @property
    def draft(self):
        return self.app.main.composer.text

    @property
    def text(self):
        visible_screen_stack.set(self.app._background_screens)  # or a dialog would cache a blank as its background
        return "\n".join(strip.text.rstrip() for strip in self.app.screen._compositor.render_strips())

    def sent(self, request=-1):
        """All that a request holds after the system prompt."""
        return "\n".join(str(message["content"]) for message in self.model.requests[request].messages[1:])

    async def press(self, *keys):
        """Typed by hand, a tenth of a second apart, at a screen so busy that they all queue up."""
        await self._deliver([events.Key(key, key if len(key) == 1 else None) for key in keys], apart=0.1)

    async def burst(self, text):
        """In one write, as from an input method, or from a paste into a Windows console."""
        await self._deliver(XTermParser().feed(text), apart=0)

    async def _deliver(self, inputs, apart):
        self._clock += 1
        for event in inputs:
            event.time = self._clock = self._clock + apart
            self.app.post_message(event)
        await self.pilot.pause()
        await self.until(lambda: not self.app.keyboard.busy or self.app.return_code is not None)

    async def click(self, text):
        """Click where a text is on the screen."""
        await self.see(text)
        y, line = next((y, line) for y, line in enumerate(self.text.split("\n")) if text in line)
        await self.pilot.click(offset=(cell_len(line[: line.index(text)]), y))

    async def type(self, text):
        await self.press(*text)

    async def paste(self, text):
        await self._deliver([events.Paste(text)], apart=0)

    async def send(self, text):
        await self.press(*text, "enter")

    async def ask(self, text, *replies):
        """Run a turn to its end."""
        self.model.queue += replies
        await self.send(text)
        await self.until(lambda: not self.model.queue and not self.session.running)

    async def until(self, condition):
        for _ in range(1000):
            assert not self.app.failure
            if condition():
                return
            await asyncio.sleep(0.02)
        pytest.fail(f"It did not happen. The screen shows:\n{self.text}")

    async def see(self, *texts):
        await self.until(lambda: all(text in self.text for text in texts))

    async def gone(self, text):
        await self.until(lambda: text not in self.text)

    async def question(self, *texts):
        """Wait for a question that shows these texts and is ready for its answer."""
        await self.until(lambda: isinstance(self.app.screen, Question))
        await self.see(*texts, "Press a letter")


@pytest.fixture
def tui(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("BUDDY_LOCAL_SERVERS", "")
    for name in ("NO_COLOR", "BROWSER", "DISPLAY", "WAYLAND_DISPLAY", "SSH_CONNECTION", "SSH_TTY"):
        monkeypatch.delenv(name, raising=False)
    yield Tui(tmp_path.resolve())
    assert not [record for record in caplog.get_records("call") if record.exc_info]


@pytest.fixture
def gate():
    """`gate.then(reply)` is a reply that the model holds back until `gate.set()`."""

    class Gate(asyncio.Event):
        def then(self, reply):
            async def held(request, progress):
                await self.wait()
                return reply

            return held

    return Gate()
