"""Runs Buddy in the test's own process."""

import asyncio
import contextlib
import json

from buddy.config.home import Home
from buddy.config.workspace_config import Composition
from buddy.events.calls import ApprovalDecided
from buddy.kernel.kernel import Kernel
from buddy.model.base import MODELS, ModelCall, Reply
from buddy.safety.trust import locate
from buddy.service.client import Client
from buddy.service.sessions import SessionService
from buddy.store.base import STORE
from tests.support.folders import Folders


def say(text, **more):
    return Reply(text, **more)


def calls(*wanted, **more):
    """A reply with several calls, each a name and its arguments; a string is sent as it is."""
    return Reply(calls=[ModelCall(n, a if isinstance(a, str) else json.dumps(a)) for n, a in wanted], **more)


def call(tool, /, **arguments):
    return calls((tool, arguments))


async def until(condition, timeout=45):
    async with asyncio.timeout(timeout):
        while not condition():
            await asyncio.sleep(0.01)


def assert_well_formed(messages):
    """The history is one that a strict provider accepts."""
    owed = []
    for message in messages:
        if message["role"] == "tool":
            assert message["tool_call_id"] == owed.pop(0)
            continue
        assert not owed
        assert message["content"] or message.get("tool_calls") or message["role"] == "system"
        owed = [item["id"] for item in message.get("tool_calls", [])]
        assert len(set(owed)) == len(owed)
        assert all(
            isinstance(json.loads(item["function"]["arguments"]), dict) for item in message.get("tool_calls", [])
        )
    assert not owed


class Rig(Folders):
    """Write files and `configure`, then `start` (or just `use`). `restart` stands for a new process.

    It acts through the SessionService, as a front end does. `session` and `workspace` are there to be inspected."""

    def __init__(self, root):
        super().__init__(root)
        self.service = self.model = None
        self._open = contextlib.AsyncExitStack()
        self.events = []
        self.configure(model={"plugin": "scripted"})

    async def start(self, *, attended=False, profile="default", trust=False, **options):
        """Start the service and a new session. `options` are RunOptions."""
        workspace_config = locate(self.work, Home.at(self.home), Composition(profile), trust=trust)
        self.kernel = Kernel()
        self.kernel.bus.on("*", self.events.append)
        service = SessionService(workspace_config, options, client=Client("test", attended), kernel=self.kernel)
        self.service = await self._open.enter_async_context(service)
        self.store = self.kernel.get(STORE)
        await self._open.enter_async_context(service.hold())
        self.workspace = (await self.new_session()).workspace
        self.model = self.workspace.kernel.find(MODELS)
        return self.session

    def live(self, session):
        """Return the open Session that has this id. This is the rig's only look behind the service."""
        return self.service._sessions.get(session)

    async def new_session(self):
        self.session = self.live(await self.service.new())
        return self.session

    async def open(self, session, **how):
        self.session = self.live(await self.service.open(session, **how))
        return self.session

    async def restart(self, **options):
        session = self.session.id
        await self.aclose()
        await self.start(**options)
        return await self.open(session, as_started=True)

    async def reopen(self, session):
        """Open a stored session as a front end does for a person."""
        return self.live(await self.service.reopen(session))

    async def turn(self, *replies, text="do the job"):
        """Run a turn in which the model gives these replies. None if it is parked."""
        if self.service is None:
            await self.start()
        self.model.queue[:] = replies
        await self.service.submit(self.session.id, text)
        return await self.service.wait(self.session.id)

    async def use(self, tool, /, **arguments):
        """A turn with one call: its result, or the approval that it is parked on."""
        end = await self.turn(call(tool, **arguments), say("finished"))
        return self.of("tool/result" if end else "approval/asked")[-1]

    async def decide(self, asked, decision="approved", **more):
        """Answer an approval and finish the turn."""
        decided = ApprovalDecided(approval=asked.approval, decision=decision, operator="test", **more)
        await self.service.decide(self.session.id, decided)
        self.service.resume(self.session.id)
        return await self.service.wait(self.session.id)

    def of(self, kind):
        return [event for event in self.events if event.type == kind]

    def sent(self, request=-1):
        return json.dumps(self.model.requests[request].messages, ensure_ascii=False)

    def offered(self, request=-1):
        return [tool["function"]["name"] for tool in self.model.requests[request].tools]

    async def aclose(self):
        if self.service:
            self.service = None
            await self._open.aclose()
            for request in getattr(self.model, "requests", []):
                assert_well_formed(request.messages)

    async def command(self, line):
        """Run a slash command to its end, and give what it shows."""
        shown = await self.service.submit(self.session.id, "/" + line.removeprefix("/"))
        await self.session.wait()
        return shown
