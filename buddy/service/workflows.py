"""Running a workflow in an open session. The engine loads on first use."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from buddy.events.sessions import TurnEnd
from buddy.safety.approvals import operator
from buddy.service.session_pool import SessionPool
from buddy.workflow import DRIVER

if TYPE_CHECKING:
    from buddy.workflow.graph import Workflow


class Workflows:
    def __init__(self, sessions: SessionPool) -> None:
        self._sessions = sessions

    async def find(self, name: str, folders: Sequence[Path]) -> Path:
        """Return the file of a workflow: a path from one of `folders`, or the name of a saved one."""
        from buddy.workflow.loading import find_workflow

        return await asyncio.to_thread(find_workflow, name, self._sessions.config, list(folders))

    async def load(self, session: str, path: Path) -> "Workflow":
        """Read a workflow, and refuse it if the session lacks one of its tools or models."""
        from buddy.workflow.runs import load_for

        return await load_for(self._sessions.get(session), path)

    async def start(self, session: str, workflow: "Workflow", text: str, source: Path) -> None:
        from buddy.workflow.runs import start_run

        await start_run(self._sessions.writable(session), workflow, text, source)

    async def start_from_program(self, session: str, workflow: "Workflow", text: str) -> None:
        """Run a workflow that has no file. The session keeps its title, and a missing tool fails the turn."""
        definition = workflow.model_dump(mode="json", exclude_defaults=True)
        await self._sessions.writable(session).start(DRIVER, text, workflow=definition, input=text)

    async def answer(self, session: str, words: str) -> None:
        """Answer the question that a parked run waits on. `resume` then goes on with it."""
        from buddy.workflow.runs import answer_question

        await answer_question(self._sessions.writable(session), words, operator(self._sessions.client_of(session).name))

    async def resume(self, session: str) -> TurnEnd | None:
        """Go on with the session's latest run, however it stopped. If it is done, gives its end and runs nothing."""
        from buddy.workflow.runs import resume_run

        return await resume_run(self._sessions.writable(session))
