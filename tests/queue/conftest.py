import asyncio
import contextlib
from dataclasses import replace

import pytest

from buddy.config.home import Home
from buddy.config.settings import load_settings
from buddy.config.workspace_config import Composition
from buddy.kernel.scope import Source
from buddy.queue import runner, worker
from buddy.queue.announcements import CHANNELS
from buddy.queue.job import Job
from buddy.queue.location import require_queue
from buddy.queue.queue import Queue
from buddy.safety.trust import locate
from buddy.service.client import Client
from buddy.service.sessions import SessionService
from tests.support.folders import Folders
from tests.support.rig import until


class Office(Folders):
    """A home with a real queue, and a worker in the test's own process. `told` is what its channel has been sent."""

    def __init__(self, root):
        super().__init__(root)
        self.told, self.warnings = [], []
        self.channels = {"recorder": self._record}
        self.script()

    async def _record(self, announcement):
        self.told.append(announcement)

    def script(self, *replies, **options):
        replies = [{"text": reply} if isinstance(reply, str) else reply for reply in replies]
        self.configure(model={"plugin": "scripted", "replies": replies, **options})

    def open(self, url=""):
        """With `url`, the queue is in that PostgreSQL database."""
        self.config = locate(self.work, Home.at(self.home), Composition())
        self.queue = Queue(replace(require_queue(self.config, load_settings(self.config)), url=url))

    def job(self, text="go", folder=None, **options):
        return Job(str(folder or self.work), text, text, options=options)

    def add(self, text="go", folder=None, **options):
        return self.queue.runs.add(self.job(text, folder, **options).expand())[0]

    def status(self, run):
        return self.queue.runs.get(run).status

    def service(self):
        return SessionService(self.config, client=Client("test"))

    async def events(self, run, kind):
        async with self.service() as service:
            return await service.records.history(run, types=[kind])

    @contextlib.asynccontextmanager
    async def working(self, concurrency=4, *, drain=False):
        queue = Queue(self.queue.database.location)
        async with self.service() as service:
            for name, send in self.channels.items():
                service._sessions.kernel.registries[CHANNELS, Source.USER][name] = send
            self.worker = worker.Worker(service, queue, concurrency, lambda line: None, self.warnings.append)
            task = asyncio.create_task(self.worker.run(drain=drain))
            try:
                yield task
            finally:
                self.worker.stop()
                await task
                queue.close()

    async def drain(self, concurrency=4):
        async with self.working(concurrency, drain=True) as task:
            await until(task.done, 60)


@pytest.fixture
def office(tmp_path, monkeypatch):
    monkeypatch.setattr(worker, "_ROUND_SECONDS", 0.05)
    monkeypatch.setattr(runner, "_LINGER_SECONDS", 0.1)
    office = Office(tmp_path.resolve())
    office.open()
    yield office
    office.queue.close()
